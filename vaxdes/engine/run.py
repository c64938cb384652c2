"""One run: one arm of one replicate."""

from collections.abc import Callable, Sequence

from vaxdes.core.luck import Luck
from vaxdes.engine.campaign import Campaign
from vaxdes.engine.channel import Channel
from vaxdes.engine.word_of_mouth import WordOfMouth
from vaxdes.engine.world import World
from vaxdes.results import layouts
from vaxdes.results.log import Log
from vaxdes.scenario.scenario import Scenario
from vaxdes.society.society import Society
from vaxdes.thinking.thinker import Thinker


async def simulate(
    scenario: Scenario,
    society: Society,
    luck: Luck,
    thinker: Thinker,
    log: Log,
    channels: Sequence[Channel] = (),
    progress: Callable[[float], None] | None = None,
) -> None:
    """Fill `log` with what happens. `progress` gets the day up to which all work is finished."""
    world = World(scenario, society, luck, thinker, log)
    for layout in (layouts.CONVERSATIONS, layouts.MESSAGES, layouts.EVENTS, layouts.CONTACTS):
        log.table(layout)
    WordOfMouth(world)
    async with world.resources:
        await world.interests.open(world.resources)
        for channel in channels:
            await channel.start(world)
        for event in scenario.events:
            world.clock.process(Campaign(world, event, channels).process())
        await world.clock.run(thinker.advancing, progress)
