"""People who have something to say take their chances to say it."""

from collections.abc import Iterator, Mapping, Sequence

from vaxdes.core.futures import Future
from vaxdes.core.ticks import Phase
from vaxdes.engine.attentive_talk import AttentiveConversation
from vaxdes.engine.clock import Process
from vaxdes.engine.conversation import Conversation, finish
from vaxdes.engine.diary import Diary, Slot, length_of
from vaxdes.engine.minds import Change, Outcome
from vaxdes.engine.world import World
from vaxdes.society.mind import Mind
from vaxdes.society.story import Story
from vaxdes.thinking.question import Occasion

Releases = Mapping[str, tuple[Story, float]]

_STRANGER = 0.5  # the trust between members of a group who have no tie


class WordOfMouth:
    """Walks the diary of each person who may have a story to raise."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._diary = Diary(world)
        self._walking: set[int] = set()
        world.minds.listeners.append(self._wake)

    def chances(self, person: int) -> Iterator[Slot]:
        """A channel overrides this and `take`, for chances to speak in another way."""
        return self._diary.chances(person)

    def _keenest(self, person: int) -> float:
        """The most that a person can wish to talk, from what is known already. Only saves work."""
        world = self._world
        changes = world.minds.unsettled(person)
        known = changes[0].before if changes else world.minds.read(person)
        return self._ceiling(person, known.result(), changes, world.clock.day, world.releases)

    def _ceiling(
        self, person: int, mind: Mind, changes: Sequence[Change], day: float, releases: Releases
    ) -> float:
        world = self._world
        days = [c.day for c in changes if not c.outcome.done or person in c.outcome.result()]
        return world.psychology.keenest(
            world.people.bent(person), mind, day, days, releases.values()
        )

    def _wake(self, person: int) -> None:
        if person not in self._walking and self._keenest(person):
            self._walking.add(person)
            self._world.clock.process(self._walk(person))

    def _walk(self, person: int) -> Process:
        clock = self._world.clock
        for slot in self.chances(person):
            yield clock.at(slot.tick, Phase.CHANCE, slot.key)
            ceiling = self._keenest(person)
            if not ceiling:
                break
            # A chance that cannot be taken is dropped here, so that no one waits on it.
            needed = self._diary.urge_needed(slot)
            if needed < ceiling:
                self.take(slot, needed, ceiling)
        self._walking.remove(person)

    def take(self, slot: Slot, needed: float, ceiling: float) -> None:
        """Plan a chance that is taken if the urge, at most `ceiling`, is over what is `needed`."""
        world, clock = self._world, self._world.clock
        partners = self._diary.partners(slot)
        needed /= 0.5 + 0.5 * max(partners.values())
        end = slot.tick + length_of(world, slot.draws)
        if needed >= ceiling or end > clock.end:
            return
        minds = {person: world.minds.read(person) for person in (slot.person, *partners)}
        outcome = clock.plan(self._talk(slot, needed, minds, end))
        finish(world, outcome, minds, end, slot.key)

    async def _talk(
        self, slot: Slot, needed: float, futures: Mapping[int, Future[Mind]], end: int
    ) -> Outcome:
        world = self._world
        day, releases = world.clock.day, world.releases
        # The partners wait on this, so it lapses as soon as no later change could save it.
        changes = world.minds.unsettled(slot.person)
        for settled, change in enumerate(changes[1:], start=1):
            known = await change.before
            if self._ceiling(slot.person, known, changes[settled:], day, releases) <= needed:
                return {}
        mind = await futures[slot.person]
        urge, held = world.psychology.urge(world.people.bent(slot.person), mind, day)
        if held is None or urge <= needed:
            return {}
        present, ties, minds = [], {}, {}
        for person, future in futures.items():
            mind = minds[person] = await future
            ties[person] = tuple(
                (other, world.network.weight(person, other) or _STRANGER)
                for other in futures
                if other != person
            )
            trust = sum(mind.trust.get(*tie) for tie in ties[person]) / len(ties[person])
            present.append(world.participant(person, mind, held.story, trust, day))
        occasion = Occasion(slot.name, slot.key, day)
        talk = (world, occasion, end, held, present, ties)
        if world.scenario.attention:
            return await AttentiveConversation(*talk, minds).hold()
        return await Conversation(*talk).hold()
