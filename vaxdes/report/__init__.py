"""Charts and one HTML page, from results."""
