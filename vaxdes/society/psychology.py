"""The arithmetic of a mind: the opinion rule, trust, belief, interest and fading."""

from collections.abc import Iterable, Mapping, Sequence

from vaxdes.scenario.behavior import Conversation, Stories
from vaxdes.society.mind import Held, Impression, Mind, Note
from vaxdes.society.persona import Bent, Persona
from vaxdes.society.story import Story

STALE = 1 / 16  # a story less fresh than this is never raised
_BELIEF_RATE = 0.15  # belief gained with each point of impact in the story's direction
_LIKE_MINDED = 0.5  # a gap in position that people still feel as agreement


def _clip(value: float, low: float) -> float:
    return low if value < low else 1.0 if value > 1 else value


def position_of(opinion: float, held: Held | None) -> float:
    """What a person voices: the story as far as they believe it, and their own view otherwise."""
    # Believing a mild story does not soften a stronger view on the same side.
    if held is None or (held.story.stance - opinion) * held.story.stance <= 0:
        return opinion
    return opinion + held.belief * (held.story.stance - opinion)


class Psychology:
    """Pure functions of minds, under one scenario's settings."""

    def __init__(self, conversation: Conversation, stories: Stories) -> None:
        self._conversation = conversation
        self._stories = stories

    def opinion(self, mind: Mind, initial: float, day: float) -> float:
        """The opinion on a day, after any fading."""
        half_life = self._stories.persuasion_half_life
        if half_life is None:
            return mind.opinion
        kept: float = 0.5 ** ((day - mind.changed) / half_life)
        return initial + (mind.opinion - initial) * kept

    def freshness(self, heard: float, released: float, day: float) -> float:
        """From 1 down to 0: late hearers start lower, and everyone tires of a story."""
        stories = self._stories
        fresh: float = 0.5 ** (
            (day - heard) / stories.interest_half_life + (heard - released) / stories.news_half_life
        )
        return fresh if fresh >= STALE else 0.0

    def interest_left(self, days: float) -> float:
        """The share of any wish to talk that is left after some days."""
        left: float = 0.5 ** (days / self._stories.interest_half_life)
        return left

    @property
    def faintest(self) -> float:
        """An urge is at least this, or 0."""
        return STALE * (self._stories.off_interest or 1) / 2

    def freshest(self, released: float, day: float, heard_by: float | None = None) -> float:
        """The most that a story can be fresh to anyone who heard it by a day, or at any time."""
        latest = day if heard_by is None else heard_by
        return max(self.freshness(released, released, day), self.freshness(latest, released, day))

    def relevance(self, persona: Bent | Persona, story: Story) -> float:
        return 1.0 if story.concern in persona.interests else self._stories.off_interest

    def urge(self, persona: Bent | Persona, mind: Mind, day: float) -> tuple[float, Held | None]:
        """How much a person wishes to talk, from 0 to 1, and their most salient story."""
        salience, held = self._most_salient(persona, mind, day)
        feeling = abs(self.opinion(mind, persona.initial_opinion, day))
        return salience * (0.5 + 0.5 * feeling), held

    def keenest(
        self,
        persona: Bent | Persona,
        mind: Mind,
        day: float,
        changes: Sequence[float],
        releases: Iterable[tuple[Story, float]],
    ) -> float:
        """The most that `urge` can be after one unknown impression on each day in `changes`.

        On a later day it is at most this, times the `interest_left`.
        """
        salience, _ = self._most_salient(persona, mind, day)
        for story, released in releases if changes else ():
            held = mind.stories.get(story.name)
            if held is None or held.released < released:
                fresh = self.freshest(min(released, changes[-1]), day, changes[-1])
                salience = max(salience, fresh * self.relevance(persona, story))
        feeling = abs(mind.opinion)
        if self._stories.persuasion_half_life:
            feeling = max(feeling, abs(persona.initial_opinion))
        feeling += len(changes) * self._conversation.learning_rate
        return salience * (0.5 + 0.5 * min(1.0, feeling))

    def _most_salient(
        self, persona: Bent | Persona, mind: Mind, day: float
    ) -> tuple[float, Held | None]:
        best, chosen = 0.0, None
        for held in mind.stories.values():
            fresh = self.freshness(held.heard, held.released, day)
            if fresh > best and (salience := fresh * self.relevance(persona, held.story)) > best:
                best, chosen = salience, held
        return best, chosen

    def impressed(self, mind: Mind, before: float, day: float, impression: Impression) -> Mind:
        """The mind after an impression. `before` is its opinion on that day."""
        settings = self._conversation
        change = settings.learning_rate * impression.impact / 2 * impression.trust
        memory = (*mind.memory, Note(impression.partner, impression.story, impression.reason))
        stories, guards = _hear(mind, before, day, impression)
        return Mind(
            _clip(before + change, -1.0),
            day,
            mind.steps + 1,
            memory[max(0, len(memory) - settings.memory) :],
            stories,
            self._trust_after(mind, before, impression),
            guards,
            mind.habits,
        )

    def _trust_after(self, mind: Mind, opinion: float, talk: Impression) -> Mapping[int, float]:
        if not talk.others:
            return mind.trust
        gap = talk.position - opinion
        went_well = talk.impact * gap > 0 or abs(gap) < _LIKE_MINDED
        shift = self._conversation.trust_rate * (1 if went_well else -1)
        trust = dict(mind.trust)
        for other, start in talk.others:
            trust[other] = _clip(trust.get(other, start) + shift, 0.0)
        return trust


def picked_up(mind: Mind, story: Story, opinion: float, day: float, released: float) -> Held:
    """A story as it first strikes someone: credible if it suits their opinion and no one warned."""
    belief = (0.5 + 0.5 * story.side * opinion) * (1 - mind.guards.get(story.name, 0.0))
    return Held(story, day, released, belief)


def _hear(
    mind: Mind, opinion: float, day: float, impression: Impression
) -> tuple[Mapping[str, Held], Mapping[str, float]]:
    story = impression.story
    known = mind.stories.get(story.name)
    held = known or picked_up(mind, story, opinion, day, impression.released)
    belief = _clip(held.belief + _BELIEF_RATE * story.side * impression.impact, 0.0)
    # Only a new release renews a story. If retelling did, no story would ever die out.
    is_news = known is None or impression.released > known.released
    heard, released = (day, impression.released) if is_news else (held.heard, held.released)
    stories = {**mind.stories, story.name: Held(story, heard, released, belief)}
    rumor = story.corrects
    if rumor is None or not is_news:
        return stories, mind.guards
    kept = 1 - story.strength * impression.trust * belief
    if not story.debunks:
        guard = 1 - (1 - mind.guards.get(rumor.name, 0.0)) * kept
        return stories, {**mind.guards, rumor.name: guard}
    if believed := stories.get(rumor.name):
        stories[rumor.name] = believed._replace(belief=believed.belief * kept)
    return stories, mind.guards
