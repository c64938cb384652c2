"""What the parts of one run share."""

from contextlib import AsyncExitStack
from functools import cached_property, lru_cache, partial

import polars as pl

from vaxdes.core.luck import Draws, Floats, Luck, key_of
from vaxdes.engine.attention import Gate
from vaxdes.engine.clock import Clock
from vaxdes.engine.diary import Diary
from vaxdes.engine.minds import Edit, Minds, Snapshot
from vaxdes.results import layouts
from vaxdes.results.log import Layout, Log
from vaxdes.scenario.events import BaseEvent
from vaxdes.scenario.scenario import Scenario
from vaxdes.society.mind import Held, Impression, Mind
from vaxdes.society.psychology import Psychology, picked_up, position_of
from vaxdes.society.society import Society
from vaxdes.society.story import Story, stories_of
from vaxdes.thinking.interests import Interests
from vaxdes.thinking.question import Participant, Unanswered
from vaxdes.thinking.thinker import Thinker
from vaxdes.thinking.wording import Wording


class World:
    """The people, the clock and the log of one run."""

    def __init__(
        self, scenario: Scenario, society: Society, luck: Luck, thinker: Thinker, log: Log
    ) -> None:
        self.scenario = scenario
        self.people, self.network = society.people, society.network
        self.luck, self.thinker, self.log = luck, thinker, log
        run_ahead = scenario.clock.run_ahead
        self.clock = Clock(
            scenario.days,
            scenario.clock.ticks_per_day,
            thinker.run_ahead if run_ahead is None else run_ahead,
        )
        self.minds = Minds(self.clock, self.people.opinions)
        self.psychology = Psychology(scenario.conversation, scenario.stories)
        self.stories = stories_of(scenario.events)
        self.persona = lru_cache(maxsize=2**14)(self.people.persona)
        self.gate = Gate(scenario.attention)
        self.interests = Interests(self.gate.settings, thinker)
        self.resources = AsyncExitStack()  # closed when the run ends
        self.releases: dict[str, tuple[Story, float]] = {}  # each story's latest
        self._updates = log.table(_updates_layout(scenario))
        self._hearings = log.table(layouts.HEARINGS)
        self._failures = log.table(layouts.FAILURES)
        self._picks_up = luck.draws("picks up rumor")

    @cached_property
    def wording(self) -> Wording:
        """For people's names, by which messages mention them."""
        return Wording(self.scenario)

    def diary(self, draws: Draws, per_day: float) -> Diary:
        return Diary(draws, per_day, self.scenario.days, self.clock.ticks_per_day)

    def release(self, event: BaseEvent) -> None:
        """Note that an event's story, and any that it refers to, may be news from now on."""
        day = self.clock.day
        names = [name for name in (event.name, *event.refers_to) if name in self.stories]
        # A new mapping, since work that is planned already keeps the old one.
        self.releases = self.releases | {name: (self.stories[name], day) for name in names}

    def participant(
        self, person: int, mind: Mind, story: Story, trust: float, day: float
    ) -> Participant:
        """A person as a question about a story sees them."""
        persona = self.persona(person)
        opinion = self.psychology.opinion(mind, persona.initial_opinion, day)
        held = mind.stories.get(story.name)
        return Participant(
            person,
            persona,
            opinion,
            position_of(opinion, held),
            trust,
            mind.memory,
            held.belief if held else None,
            mind.guards.get(story.name, 0.0),
        )

    def opinions(self, snapshot: Snapshot) -> Floats:
        """Everyone's opinion in a snapshot."""
        opinions = self.people.opinions.copy()
        for person, mind in snapshot.minds.items():
            opinions[person] = self.psychology.opinion(mind, opinions.item(person), snapshot.day)
        return opinions

    def impress(self, person: int, impression: Impression) -> Edit:
        """The edit that applies an impression and records the update."""
        return partial(self._impress, person, impression)

    def hear(self, person: int, mind: Mind, held: Held, teller: int | None) -> Mind:
        """Within an edit: a person picks up a story in passing, and their opinion stays."""
        if held.story.name in mind.stories:
            return mind
        self._hearings.add(held.heard, person, held.story.name, teller)
        return mind._replace(stories={**mind.stories, held.story.name: held})

    def record_failure(
        self, failure: Unanswered, story: Story, conversation_id: str | None, opinion: float
    ) -> None:
        question = failure.question
        time, person = question.occasion.time, question.person
        self._failures.add(
            time, person, conversation_id, story.name, question.name, opinion, failure.cause
        )

    def _impress(self, person: int, impression: Impression, mind: Mind, day: float) -> Mind:
        before = self.psychology.opinion(mind, self.people.opinions.item(person), day)
        story = impression.story
        if story.name not in mind.stories:
            self._hearings.add(day, person, story.name, impression.teller)
        rumor = story.corrects
        if rumor and self._picks_up.of(key_of(story.name)).uniform(person) < story.spreads_rumor:
            held = picked_up(mind, rumor, before, day, impression.released)
            mind = self.hear(person, mind, held, impression.teller)
        mind = self.psychology.impressed(mind, before, day, impression)
        self._updates.add(
            day,
            person,
            impression.conversation_id,
            impression.impact,
            impression.trust,
            before,
            mind.opinion,
            impression.reason,
            story.name,
            story.concern,
            mind.stories[story.name].belief,
            impression.partner,
            impression.position,
            impression.teller is None,
            mind.guards.get(story.name, 0.0),
            mind.steps,
            impression.model,
        )
        return mind


def _updates_layout(scenario: Scenario) -> Layout:
    whole = layouts.UPDATES
    if scenario.model.impact == "sampled":
        return whole
    return Layout(whole.name, {**whole.columns, "impact": pl.Float64}, whole.order)
