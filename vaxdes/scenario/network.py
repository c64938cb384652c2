"""Network settings."""

from vaxdes.core.settings import Settings


class Network(Settings):
    """The network of a scenario."""
