"""Wall time over its lower limit on the platform: python -m benchmarks.snapshots

The limit is the larger of total latency / concurrency and the longest chain of dependent calls,
which is given with and without the dependence of each feed on its snapshot.
"""

from benchmarks.chains import longest_chain
from benchmarks.clock import _SIGMA, latencies
from benchmarks.standin import in_process
from benchmarks.workload import rumor, show, trial
from vaxdes.channels import channels_for
from vaxdes.scenario.overrides import override

_CASES = (  # feed, people, concurrency, median latency
    ("chronological", 200, 64, 0.08),
    ("chronological", 2000, 64, 0.08),
    ("chronological", 2000, 256, 0.16),
    ("twitter_ranking", 300, 64, 0.08),
    ("twitter_ranking", 1000, 256, 0.32),
)


def measure(short: bool) -> dict[str, float]:
    figures = {}
    for feed, people, concurrency, median in (
        [("chronological", 100, 64, 0.02)] if short else _CASES
    ):
        with in_process(latency=median, sigma=_SIGMA) as url:
            keys = {"days": 12, "social": {"feed": feed}, "attention": {}}
            scenario = rumor(people, url, concurrency, **keys)
            scenario = override(scenario, {"events.fertility.channel": "social"})
            run = trial(scenario, channels_for(scenario))
        every, lag = scenario.social.snapshot_every, scenario.social.snapshot_lag
        seconds = latencies(run, median)
        chain = longest_chain(run, seconds, lambda day, e=every, g=lag: (day // e + 1) * e + g)
        busy, case = sum(seconds) / concurrency, f"{feed}_{people}_people_{concurrency}_calls"
        figures |= {
            f"calls_{case}": len(seconds),
            f"limit_seconds_{case}": max(chain, busy),
            f"wall_over_limit_{case}": run.timer.wall / max(chain, busy),
            f"without_snapshots_{case}": run.timer.wall / max(longest_chain(run, seconds), busy),
        }
    return figures


if __name__ == "__main__":
    show(measure(short=False))
