"""Other ways a story travels."""

from vaxdes.engine.channel import Channel
from vaxdes.scenario.scenario import Scenario


def channels_for(scenario: Scenario) -> list[Channel]:
    """Fresh channels for one run of a resolved arm."""
    return []
