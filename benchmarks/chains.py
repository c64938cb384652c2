"""The longest chain of dependent calls in a run, worked out from its tables alone."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable

from benchmarks.workload import Trial

_FEEDS = -2  # stands for the platform, which visits wait for as they do for a mind


def longest_chain(
    run: Trial,
    seconds: list[float],
    published: Callable[[float], float] | None = None,
    empty_visits: Iterable[tuple[float, str, int]] = (),
) -> float:
    """When the last call would end if each were sent as soon as its inputs existed.

    A call needs the turn before it, and every earlier update of the person who is asked. Given
    `published`, the day on which what is begun on a day reaches feeds, a visit also needs every
    visit and post in its snapshot. `empty_visits` (time, occasion, person) are in no table, but
    it takes the snapshot to know that they change nothing.
    """
    ends = dict(run.tables["conversations"].select("conversation_id", "end").rows())
    occasions = defaultdict(list)
    rows = run.tables["calls"].select("time", "occasion", "person", "question", "turn").rows()
    for (time, occasion, person, question, turn), latency in zip(rows, seconds, strict=True):
        judges = question in ("react", "reflect", "browse")
        occasions[time, occasion].append((judges, turn, person, latency))
    starts = {occasion: time for time, occasion in occasions}
    for end, occasion, person in (*_visits(run), *empty_visits):
        ends[occasion] = end
        # A visit with no call takes no time, but still changes a mind.
        occasions[starts.get(occasion, end), occasion].append((True, 0, person, 0.0))
    known: dict[int, float] = defaultdict(float)  # the wall time at which each mind is
    due: list[tuple[float, int, float]] = []  # simulated time, person, wall time
    longest = 0.0
    for (start, occasion), calls in sorted(occasions.items(), key=lambda one: _order(one[0], ends)):
        while due and due[0][0] <= start:
            _, person, wall = heapq.heappop(due)
            known[person] = max(known[person], wall)
        talk, judged = known[_FEEDS] if occasion.startswith("visit:") else 0.0, {}
        for judges, _, person, latency in sorted(calls):
            ready = max(judged.get(person, talk), known[person]) + latency
            if judges:
                judged[person] = ready
            else:
                talk = ready
        for person, ready in judged.items():
            heapq.heappush(due, (ends.get(occasion, start), person, ready))
        last = max([talk, *judged.values()])
        if published and occasion.startswith(("visit:", "post:")):
            heapq.heappush(due, (published(start), _FEEDS, last))
        longest = max(longest, last)
    return longest


def _order(occasion: tuple[float, str], ends: dict[str, float]) -> tuple[float, bool, str]:
    """An event comes before a conversation at the same time."""
    return occasion[0], occasion[1] in ends, occasion[1]


def _visits(run: Trial) -> list[tuple[float, str, int]]:
    if "actions" not in run.tables:
        return []
    views = run.tables["actions"].filter(action="view_post", step=0)
    return views.select("time", "occasion", "person").rows()
