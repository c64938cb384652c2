"""People who have something to say take their chances to say it."""

from collections.abc import Mapping

from vaxdes.core.futures import Future
from vaxdes.core.ticks import Phase
from vaxdes.engine.clock import Process
from vaxdes.engine.conversation import Conversation, finish
from vaxdes.engine.diary import Diary, Slot, length_of
from vaxdes.engine.minds import Outcome
from vaxdes.engine.world import World
from vaxdes.society.mind import Mind
from vaxdes.thinking.question import Occasion

_STRANGER = 0.5  # the trust between members of a group who have no tie


class WordOfMouth:
    """Walks the diary of each person who may have a story to raise."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._diary = Diary(world)
        self._walking: set[int] = set()
        world.minds.listeners.append(self._wake)

    def is_silent(self, person: int) -> bool:
        """Whether it is known already that a person has nothing to say. Only saves work."""
        world = self._world
        mind, day = world.minds.read(person), world.clock.day
        if not mind.done or mind.error:
            return not world.psychology.freshest(world.last_release, day)
        freshness = world.psychology.freshness
        for held in mind.value.stories.values():
            if freshness(held.heard, held.released, day):
                return False
        return True

    def _wake(self, person: int) -> None:
        if person not in self._walking and not self.is_silent(person):
            self._walking.add(person)
            self._world.clock.process(self._walk(person))

    def _walk(self, person: int) -> Process:
        clock = self._world.clock
        for slot in self._diary.chances(person):
            yield clock.at(slot.tick, Phase.CHANCE, slot.key)
            if self.is_silent(person):
                break
            self._plan(slot)
        self._walking.remove(person)

    def _plan(self, slot: Slot) -> None:
        world, clock = self._world, self._world.clock
        # A chance that no mind could take is dropped here, so that no one waits on it.
        needed = self._diary.urge_needed(slot)
        ceiling = world.psychology.freshest(world.last_release, clock.day)
        if needed >= ceiling:
            return
        partners = self._diary.partners(slot)
        needed /= 0.5 + 0.5 * max(partners.values())
        end = slot.tick + length_of(world, slot.draws)
        if needed >= ceiling or end > clock.end:
            return
        minds = {person: world.minds.read(person) for person in (slot.person, *partners)}
        outcome = clock.plan(self._take(slot, needed, minds, end))
        finish(world, outcome, minds, end, slot.key)

    async def _take(
        self, slot: Slot, needed: float, futures: Mapping[int, Future[Mind]], end: int
    ) -> Outcome:
        world, psychology = self._world, self._world.psychology
        day = slot.tick / world.clock.ticks_per_day
        persona, mind = world.persona(slot.person), await futures[slot.person]
        salience, held = psychology.most_salient(persona, mind, day)
        feeling = 0.5 + 0.5 * abs(psychology.opinion(mind, persona.initial_opinion, day))
        if held is None or salience * feeling <= needed:
            return {}
        present, ties = [], {}
        for person, future in futures.items():
            mind = await future
            ties[person] = tuple(
                (other, world.network.weight(person, other) or _STRANGER)
                for other in futures
                if other != person
            )
            trust = sum(mind.trust.get(*tie) for tie in ties[person]) / len(ties[person])
            present.append(world.participant(person, mind, held.story, trust, day))
        occasion = Occasion(slot.name, slot.key, day)
        return await Conversation(world, occasion, end, held, present, ties).hold()
