"""Typed questions, answered by a language model or by rules."""
