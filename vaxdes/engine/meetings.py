"""With whom a chance to talk is, and how long it lasts."""

from bisect import bisect
from itertools import accumulate

from vaxdes.core.luck import Draws
from vaxdes.engine.diary import Slot
from vaxdes.engine.world import World

_LENGTH, _GROUP, _SIZE, _PARTNER = range(2, 6)  # a slot's draws, after its time and its urge


def length_of(world: World, draws: Draws) -> int:
    """How many ticks a conversation lasts."""
    minutes = world.scenario.conversation.minutes * (0.5 + draws.uniform(_LENGTH))
    return max(1, world.clock.ticks(minutes / 1440))


def partners_at(world: World, slot: Slot) -> dict[int, float]:
    """Those present, drawn by tie weight, and the weight of each one's tie."""
    network, settings, draw = world.network, world.scenario.conversation, slot.draws.uniform
    first, last = network.starts.item(slot.person), network.starts.item(slot.person + 1)
    weights = network.weights[first:last].tolist()
    totals, wanted = list(accumulate(weights)), 1
    if draw(_GROUP) < settings.group_share:
        wanted = 2 + int(draw(_SIZE) * (settings.group_size - 2))
    partners: dict[int, float] = {}
    # A few spare draws make up for naming someone twice.
    for seat in range(3 * wanted if totals else 0):
        index = bisect(totals, draw(_PARTNER + seat) * totals[-1], hi=len(totals) - 1)
        partners[network.neighbors.item(first + index)] = weights[index]
        if len(partners) == wanted:
            break
    return partners
