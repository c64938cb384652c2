"""What an analyst writes."""
