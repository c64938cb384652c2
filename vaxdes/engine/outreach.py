"""A messenger's visits."""

from collections import Counter

from vaxdes.core.futures import Future
from vaxdes.core.luck import key_of
from vaxdes.core.ticks import Phase
from vaxdes.engine.conversation import Conversation, finish
from vaxdes.engine.meetings import length_of
from vaxdes.engine.minds import Outcome
from vaxdes.engine.world import World
from vaxdes.scenario.events import Outreach
from vaxdes.society.mind import Held, Mind
from vaxdes.thinking.question import Occasion, messenger


class Messenger:
    """Books visits, within the daily capacity, and holds them. A messenger never changes."""

    def __init__(self, world: World, event: Outreach) -> None:
        self._world, self._event = world, event
        self._story = world.stories[event.name]
        self._self = messenger(event.messenger, event.stance)
        self._booked: Counter[int] = Counter()
        self._open_day = 0

    def book(self, person: int, occasion: str) -> tuple[int, int] | None:
        """The start and end of the next free visit, or None if the run ends first."""
        clock, capacity = self._world.clock, self._event.capacity
        day = max(self._open_day, clock.now // clock.ticks_per_day)
        if capacity is not None and self._booked[day] >= capacity:
            day += 1
        draws = self._world.luck.draws("visit", occasion).of(person)
        opens = max(clock.now, day * clock.ticks_per_day)
        begin = opens + int(draws.uniform(0) * ((day + 1) * clock.ticks_per_day - opens) / 2)
        end = begin + length_of(self._world, draws)
        if end > clock.end:
            return None
        self._open_day = day
        self._booked[day] += 1
        return begin, end

    def is_declined(self, person: int) -> bool:
        draw = self._world.luck.draws("declines", self._event.name).uniform(person)
        return draw < self._event.declines

    def visit(self, person: int, occasion: str, begin: int, end: int) -> None:
        """Hold a booked visit when its time comes."""
        world, clock = self._world, self._world.clock
        name = f"{occasion}:{person}"
        key = key_of(name)

        def arrive() -> None:
            world.release(self._event)
            talk = self._talk(person, world.minds.read(person), Occasion(name, key, clock.day), end)
            finish(world, clock.plan(talk), (person,), end, key)

        clock.call(begin, Phase.CHANCE, key, arrive)

    async def _talk(self, person: int, mind: Future[Mind], occasion: Occasion, end: int) -> Outcome:
        world, story, day = self._world, self._story, occasion.time
        trust = world.persona(person).trust[story.source]
        present = (self._self, world.participant(person, await mind, story, trust, day))
        return await Conversation(
            world, occasion, end, Held(story, day, day, 1.0), present, {}
        ).hold()
