"""People who have something to say take their chances to say it."""

from collections.abc import Collection, Mapping

from vaxdes.core.futures import Future, start
from vaxdes.engine.attentive_talk import AttentiveConversation
from vaxdes.engine.conversation import Conversation, Ties, finish
from vaxdes.engine.diary import Slot
from vaxdes.engine.meetings import length_of, partners_at
from vaxdes.engine.minds import Outcome
from vaxdes.engine.urges import Urges, ceiling
from vaxdes.engine.world import World
from vaxdes.society.mind import Mind
from vaxdes.thinking.question import Occasion, Participant, Scene
from vaxdes.thinking.speech import Speak

_STRANGER = 0.5  # the trust between members of a group who have no tie


class WordOfMouth:
    """Holds a conversation at each chance that someone is keen enough to take."""

    def __init__(self, world: World) -> None:
        self._world = world
        per_day = world.scenario.conversation.chances_per_day
        Urges(world, world.diary(world.luck.draws("diary"), per_day), self._take)

    def _take(self, slot: Slot, needed: float, most: float) -> None:
        world, clock = self._world, self._world.clock
        partners = partners_at(world, slot)
        if not partners:
            return
        needed /= 0.5 + 0.5 * max(partners.values())
        # A chance that cannot be taken is dropped here, so that no one waits on it.
        if needed >= most:
            return
        end = slot.tick + length_of(world, slot.draws)
        if end > clock.end:
            return
        minds = {person: world.minds.read(person) for person in (slot.person, *partners)}
        outcome = clock.plan(self._talk(slot, needed, minds, end))
        finish(world, outcome, tuple(minds), end, slot.key)

    async def _talk(
        self, slot: Slot, needed: float, futures: Mapping[int, Future[Mind]], end: int
    ) -> Outcome:
        world = self._world
        day, releases = world.clock.day, world.releases
        # The partners wait on this, so it lapses as soon as no later change could save it.
        changes = world.minds.unsettled(slot.person)
        for settled, change in enumerate(changes[1:], start=1):
            known = await change.before
            if ceiling(world, slot.person, known, changes[settled:], day, releases) <= needed:
                return {}
        mind = await futures[slot.person]
        urge, held = world.psychology.urge(world.people.bent(slot.person), mind, day)
        if held is None or urge <= needed:
            return {}
        occasion, ties = Occasion(slot.name, slot.key, day), self._ties(futures)

        def seated(person: int, mind: Mind) -> Participant:
            trust = sum([mind.trust.get(*tie) for tie in ties[person]]) / len(ties[person])
            return world.participant(person, mind, held.story, trust, day)

        opening = None
        if world.thinker.opens_alone and not all(future.done for future in futures.values()):
            # The first message needs only the others' names, so it does not wait for their minds.
            hearers = [seated(person, Mind(0.0)) for person in futures if person != slot.person]
            scene = Scene(held.story, (seated(slot.person, mind), *hearers))
            opening = start(world.thinker.ask(Speak(occasion, scene)))
        minds = {}
        for person, future in futures.items():
            minds[person] = await future
        talk = (world, occasion, end, held, list(map(seated, minds, minds.values())), ties)
        attentive = world.scenario.attention
        conversation = AttentiveConversation(*talk, minds) if attentive else Conversation(*talk)
        conversation.opening = opening
        return await conversation.hold()

    def _ties(self, people: Collection[int]) -> Ties:
        weight = self._world.network.weight
        return {
            one: tuple(
                [(other, weight(one, other) or _STRANGER) for other in people if other != one]
            )
            for one in people
        }
