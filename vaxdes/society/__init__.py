"""People, minds, networks and the opinion rule."""
