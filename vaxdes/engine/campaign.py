"""One event's life: its trigger, its repeats, its budget and the people it approaches."""

import math
from collections import deque
from collections.abc import Generator, Sequence
from typing import Any

import simpy

from vaxdes.core.errors import InputError
from vaxdes.core.futures import Future
from vaxdes.core.luck import key_of
from vaxdes.core.ticks import Phase
from vaxdes.engine.audiences import choose, needs_poll
from vaxdes.engine.channel import Channel, Release
from vaxdes.engine.clock import Process
from vaxdes.engine.hearing import tell
from vaxdes.engine.minds import Snapshot
from vaxdes.engine.outreach import Messenger
from vaxdes.engine.polls import Contact, Poll
from vaxdes.engine.world import World
from vaxdes.results import layouts
from vaxdes.scenario.events import AudienceEvent, BaseEvent, Incentive, Outreach, StoryEvent
from vaxdes.scenario.helpline import Helpline
from vaxdes.scenario.timing import Trigger
from vaxdes.thinking.question import Occasion

_CONTACTS_PER_STEP = 32  # so that the run-ahead bound holds within a large event too


class Campaign:
    """Its `process` makes the event happen, as often as it does."""

    def __init__(self, world: World, event: BaseEvent, channels: Sequence[Channel]) -> None:
        self._world, self._clock, self._event = world, world.clock, event
        self._key = key_of(event.name)
        self._channel = next((channel for channel in channels if channel.claims(event)), None)
        if not self._channel and not (isinstance(event, StoryEvent) and event.channel == "direct"):
            raise InputError(f"Event '{event.name}' needs a channel that this run does not have.")
        self._messenger = Messenger(world, event) if isinstance(event, Outreach) else None
        self._affordable = affordable(event)
        self._attention = world.luck.draws("fatigue", event.name)

    def process(self) -> Process:
        event, clock = self._event, self._clock
        polled = None
        if event.when:
            polled = yield from self._watch(event.when)
            if polled is None:
                return
        ticks = self._ticks(clock.day if polled else self._world.scenario.day_of(event))
        snapshots = deque(self._snapshot_for(tick, polled) for tick in ticks)
        for occurrence, tick in enumerate(ticks, start=1):
            yield self._at(tick)
            snapshot = snapshots.popleft()
            poll = (yield from self._poll(snapshot)) if snapshot else None
            yield from self._happen(occurrence, poll)

    def _at(self, tick: int) -> simpy.Event:
        return self._clock.at(tick, Phase.EVENT, self._key)

    def _poll(self, snapshot: Future[Snapshot]) -> Generator[simpy.Event, Any, Poll]:
        self._clock.hold(snapshot)
        yield self._at(self._clock.now)
        return Poll(self._world, snapshot.result())

    def _watch(self, trigger: Trigger) -> Generator[simpy.Event, Any, Future[Snapshot] | None]:
        """Sleep until the event is due, and return the poll that set it off, if one does."""
        clock, per_day = self._clock, self._clock.ticks_per_day
        polls: deque[Future[Snapshot]] = deque()
        next_poll = 0
        # A poll is read only once its delay is over, so the clock runs ahead meanwhile.
        for due in range(clock.ticks(trigger.delay), clock.end, per_day):
            while next_poll <= due:
                polls.append(self._world.minds.snapshot_at(next_poll))
                next_poll += per_day
            yield self._at(due)
            snapshot = polls.popleft()
            if (yield from self._poll(snapshot)).meets(trigger):
                return snapshot
        return None

    def _ticks(self, first_day: float) -> list[int]:
        repeat = self._event.repeat
        offsets = [k * repeat.every for k in range(repeat.times)] if repeat else [0]
        ticks = (self._clock.ticks(first_day + offset) for offset in offsets)
        return [tick for tick in ticks if tick < self._clock.end]

    def _snapshot_for(self, tick: int, polled: Future[Snapshot] | None) -> Future[Snapshot] | None:
        if not needs_poll(self._event):
            return None
        taken = max(0, tick - self._clock.ticks(self._world.scenario.clock.snapshot_lag))
        if polled and taken <= self._clock.now:
            return polled
        return self._world.minds.snapshot_at(taken)

    def _happen(self, occurrence: int, poll: Poll | None) -> Process:
        world, event, day = self._world, self._event, self._clock.day
        release = Release(event, occurrence, day, world.stories.get(event.name), [])
        chosen = choose(world, event, poll) if isinstance(event, AudienceEvent) else []
        if self._channel and isinstance(event, Helpline):
            # People come to a helpline, so it counts its own contacts and costs.
            self._channel.deliver(release._replace(people=[contact.person for contact in chosen]))
            return
        contacts = 0
        for contact in chosen:
            if contacts >= self._affordable or not self._approach(contact, release):
                break
            contacts += 1
            if contacts % _CONTACTS_PER_STEP == 0:
                yield self._at(self._clock.now)
        self._affordable -= contacts
        cost = contacts * event.cost.per_contact + (event.cost.fixed if occurrence == 1 else 0)
        world.log.table(layouts.EVENTS).add(day, event.name, event.kind, occurrence, contacts, cost)
        if self._channel:
            world.release(event)
            self._channel.deliver(release)

    def _approach(self, contact: Contact, release: Release) -> bool:
        """Reach one person, and say whether there was time left to."""
        world, event, person, day = self._world, self._event, contact.person, release.day
        fatigue = event.repeat.fatigue if event.repeat else 0
        attends = self._attention.uniform(person) < (1 - fatigue) ** (release.occurrence - 1)
        status = "reached" if attends else "ignored"
        if self._messenger:
            visit = self._messenger.book(person, release.name)
            if visit is None:
                return False
            day = visit[0] / self._clock.ticks_per_day
            if self._messenger.is_declined(person):
                status = "declined"
            elif attends:
                self._messenger.visit(person, release.name, *visit)
        elif attends and self._channel:
            release.people.append(person)
        elif attends:
            story = world.stories[event.name]
            if contact.text is not None or contact.stance is not None:
                stance = story.stance if contact.stance is None else contact.stance
                story = story._replace(text=contact.text or story.text, stance=stance)
            world.release(event)
            tell(world, person, story, Occasion(release.name, release.key, day))
        world.log.table(layouts.CONTACTS).add(day, person, event.name, release.occurrence, status)
        return True


def affordable(event: BaseEvent) -> float:
    """How many contacts the budget pays for, with each possible payment set aside."""
    cost = event.cost
    each = cost.per_contact + (event.amount if isinstance(event, Incentive) else 0)
    if cost.budget is None or not each:
        return math.inf
    return math.floor((cost.budget - cost.fixed) / each + 1e-9)
