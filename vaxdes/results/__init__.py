"""Tables, metrics and the results folder."""
