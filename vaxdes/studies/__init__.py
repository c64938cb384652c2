"""Wires a run together, and makes many runs."""
