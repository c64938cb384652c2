"""Other ways a story travels."""
