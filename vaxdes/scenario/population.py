"""Population settings."""

from vaxdes.core.settings import Settings


class Population(Settings):
    """The population of a scenario."""
