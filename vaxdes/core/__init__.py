"""Keyed draws, ticks, futures and errors."""
