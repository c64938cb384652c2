"""Each feature through the command line and through Python, small and ten times larger.

Every measurement is a process of its own. Python's leaves out the first imports. Seeds are fresh
each time. Edge lists named in VAXDES_BENCH_NETWORKS (separated like PATH) are timed as well.
"""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple


class Size(NamedTuple):
    people: int = 400
    days: int = 8
    replicates: int = 2


FEEDS = ("chronological", "reddit_hot", "twitter_ranking", "random", "mf")
REACH = "events.rumor.reach"
# A command, and the same through Python. They run in order, and later ones read `paid`.
FEATURES = {
    "loading": ("check files.yaml", lambda v, n: v.check("files.yaml")),
    "run": ("run talk.yaml --out run", lambda v, n: v.run("talk.yaml", "run")),
    "compare": (
        "compare talk.yaml --out rules --replicates {n}",
        lambda v, n: v.compare("talk.yaml", "rules", replicates=n),
    ),
    "sweep": (
        f"sweep talk.yaml --over {REACH}=0.02,0.04 --out sweep --replicates {{n}}",
        lambda v, n: v.sweep("talk.yaml", {REACH: [0.02, 0.04]}, "sweep", replicates=n),
    ),
    "estimate": (
        "estimate paid.yaml --replicates {n}",
        lambda v, n: v.estimate("paid.yaml", replicates=n),
    ),
    **dict.fromkeys(
        ("compare_with_calls", "resume"),
        (
            "compare paid.yaml --out paid --replicates {n}",
            lambda v, n: v.compare("paid.yaml", "paid", replicates=n),
        ),
    ),
    "replay": ("replay paid --out again", lambda v, n: v.replay("paid", "again")),
    "report": ("report paid", lambda v, n: v.open("paid").report("report.html")),
    "export": ("export paid --out csv", lambda v, n: v.open("paid").export("csv")),
    "distill": (
        "distill paid --replicates 0 --out fit",
        lambda v, n: v.distill("paid", replicates=0),
    ),
    "calibrate": (
        f"calibrate quiet.yaml --data polls.csv --fit {REACH}=0:0.2 --trials 8 --replicates {{n}}",
        lambda v, n: v.calibrate(
            "quiet.yaml", "polls.csv", {REACH: (0, 0.2)}, trials=8, replicates=n
        ),
    ),
    **{
        name: (
            f"run {name}.yaml --out {name} --replicates {{n}}",
            lambda v, n, name=name: v.run(f"{name}.yaml", name, replicates=n),
        )
        for name in (*FEEDS, "helpline")
    },
}


def write_inputs(folder, size, seed, base_url):
    chance = random.Random(seed)
    # The rumor repeats, so that ten times the days is ten times the work.
    rumor = {"name": "rumor", "kind": "rumor", "reach": 0.03, "text": "It harms fertility."}
    rumor["repeat"] = {"every": 8, "fatigue": 0}
    visits = {"name": "visits", "kind": "outreach", "day": 2, "reach": 0.03, "text": "A doctor."}
    quiet = {"seed": seed, "days": size.days, "population": {"size": size.people}}
    quiet["events"] = [rumor]
    talk = quiet | {"arms": {"doctors": {"events": [visits]}}}
    posted = [rumor | {"channel": "social"}]
    scenarios = {
        "talk": talk,
        "quiet": quiet | {"conversation": {"chances_per_day": 0}},
        "paid": talk | {"model": {"name": "openai/standin", "base_url": base_url}},
        "files": talk | {"population": {"file": "people.csv"}, "network": {"file": "ties.csv"}},
        "helpline": quiet | {"events": [rumor, {"name": "line", "kind": "helpline"}]},
        **{feed: quiet | {"social": {"feed": feed}, "events": posted} for feed in FEEDS},
    }
    everyone = range(size.people)
    tables = {
        "people": ["id,opinion", *(f"{n},{chance.uniform(-1, 1):.2f}" for n in everyone)],
        "ties": ["source,target", *(f"{n},{chance.choice(everyone)}" for n in [*everyone] * 4)],
        "polls": ["day,mean_opinion", *(f"{d},{0.06 - d / 1e4:.4f}" for d in range(size.days))],
    }
    for name, scenario in scenarios.items():
        (folder / f"{name}.yaml").write_text(json.dumps(scenario))
    for name, rows in tables.items():
        (folder / f"{name}.csv").write_text("\n".join(rows))


def process(folder, *arguments):
    """The seconds, peak memory and output of a Python process."""
    paths = {"PYTHONPATH": str(Path(__file__).parents[1]), "VAXDES_REPLIES": str(folder / "kept")}
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        env=os.environ | paths,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed:\n{output}")
    return time.perf_counter() - began, usage.ru_maxrss, output


def costs(way, size, seed, base_url, features):
    """Each feature's seconds and peak memory."""
    found = {}
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder, size, seed, base_url)
        for feature in features:
            if way == "cli":
                command = FEATURES[feature][0].format(n=size.replicates).split()
                found[feature] = process(folder, "-m", "vaxdes", *command)[:2]
            else:
                _, memory, output = process(folder, "-m", __spec__.name, feature, size.replicates)
                found[feature] = float(output.split()[-1]), memory
    return found


def start_up():
    here = Path.cwd()
    rounds = [
        (process(here, "-m", "vaxdes", "--help")[0], process(here, "-c", "import typer")[0])
        for _ in range(7)
    ]
    ours, typer = map(min, zip(*rounds, strict=True))
    return {"help_seconds": ours, "help_over_importing_typer": ours / typer}


def real_networks(seed):
    figures = {}
    for path in filter(None, os.environ.get("VAXDES_BENCH_NETWORKS", "").split(os.pathsep)):
        with TemporaryDirectory() as name:
            rumor = {"name": "rumor", "kind": "rumor", "text": "It harms fertility."}
            scenario = {"seed": seed, "network": {"file": str(Path(path).absolute())}}
            Path(name, "real.yaml").write_text(json.dumps(scenario | {"events": [rumor]}))
            seconds = process(Path(name), "-m", "vaxdes", "run", "real.yaml", "--out", "out")[0]
        figures[f"run_cli_seconds_{Path(path).stem}"] = seconds
    return figures


def measure(short: bool) -> dict[str, float]:
    from benchmarks.standin import in_process

    figures, seed, small = start_up(), random.randrange(2**31), Size()
    if short:
        return figures
    with in_process() as base_url:
        for way, axes in (("cli", ["people"]), ("python", Size._fields)):
            base = costs(way, small, seed, base_url, FEATURES)
            figures |= {f"{feature}_{way}_seconds": cost[0] for feature, cost in base.items()}
            for axis in axes:
                large = small._replace(**{axis: 10 * getattr(small, axis)})
                for feature, cost in costs(way, large, seed, base_url, FEATURES).items():
                    for unit, many, few in zip(
                        ("time", "memory"), cost, base[feature], strict=True
                    ):
                        figures[f"{feature}_{way}_{axis}_{unit}_growth"] = many / few
    return figures | real_networks(seed)


if __name__ == "__main__" and len(sys.argv) > 1:
    import vaxdes.api

    began = time.perf_counter()
    FEATURES[sys.argv[1]][1](vaxdes, int(sys.argv[2]))
    print(time.perf_counter() - began)
elif __name__ == "__main__":
    print(measure(short=False))
