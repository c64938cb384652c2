"""How another way for stories to travel plugs into a run."""

from typing import NamedTuple, Protocol

from vaxdes.core.luck import key_of
from vaxdes.engine.world import World
from vaxdes.scenario.events import BaseEvent
from vaxdes.society.story import Story


class Release(NamedTuple):
    """One time that an event happens."""

    event: BaseEvent
    occurrence: int  # from 1
    day: float
    story: Story | None
    people: list[int]  # chosen, paid for and paying attention; empty if it has no audience

    @property
    def name(self) -> str:
        """Names the occasion."""
        return self.event.name if self.occurrence == 1 else f"{self.event.name}#{self.occurrence}"

    @property
    def key(self) -> int:
        return key_of(self.name)


class Channel(Protocol):
    """The engine times each event, chooses its people and records its cost; a channel delivers."""

    async def start(self, world: World) -> None:
        """Declare tables, and start processes and listeners, before the clock runs.

        What must be closed afterward goes on `world.resources`.
        """

    def claims(self, event: BaseEvent) -> bool:
        """Whether this channel delivers the event, in place of first-hand hearing."""

    def deliver(self, release: Release) -> None:
        """Act on a claimed event, in the event phase of its tick."""
