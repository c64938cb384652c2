"""Hearing a story first-hand."""

from vaxdes.core.futures import Future
from vaxdes.engine.minds import Outcome
from vaxdes.engine.world import World
from vaxdes.society.mind import Impression, Mind
from vaxdes.society.story import Story
from vaxdes.thinking.judgment import React
from vaxdes.thinking.question import Occasion, Scene, Unanswered


def tell(world: World, person: int, story: Story, occasion: Occasion) -> None:
    """Have a person assess a story from its source, now."""
    outcome = world.clock.plan(_assess(world, person, world.minds.read(person), story, occasion))
    world.minds.apply((person,), outcome)


async def _assess(
    world: World, person: int, mind: Future[Mind], story: Story, occasion: Occasion
) -> Outcome:
    trust = world.persona(person).trust[story.source]
    hearer = world.participant(person, await mind, story, trust, occasion.time)
    thinker = world.thinker.fit_for(story, (hearer,), world.psychology.relevance)
    try:
        impact, reason = await thinker.ask(React(occasion, Scene(story, (hearer,))))
    except Unanswered as failure:
        world.record_failure(failure, story, None, hearer.opinion)
        return {}
    model = thinker.names["reflection"]
    impression = Impression(
        story, occasion.time, impact, reason, trust, story.source, story.stance, model
    )
    return {person: world.impress(person, impression)}
