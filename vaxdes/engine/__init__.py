"""One run: the clock, diaries, events and conversations."""
