"""A million people: a small rumor among them, and a million conversations.

Each case runs in a process of its own, so that its peak memory is its own.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time

import polars as pl

import vaxdes
from vaxdes.core.luck import Luck
from vaxdes.society.society import build_society


def rumor(size, first_hearers):
    event = vaxdes.Rumor(name="rumor", day=2, count=first_hearers, text="It harms fertility.")
    return vaxdes.Scenario(population={"size": size}, events=[event], seed=4171)


def simulation_alone(size, first_hearers):
    from benchmarks.hourly import simulated, timed  # here, to keep Mesa out of peak memory

    scenario = rumor(size, first_hearers)
    began = time.perf_counter()
    society = build_society(scenario, Luck(scenario.seed, 0))
    set_up = time.perf_counter() - began
    runs = [timed(simulated, scenario, society) for _ in range(3)]
    seconds, tables = min(runs, key=lambda run: run[0])
    return {"set_up": set_up, "seconds": seconds, "touched": tables["hearings"].height}


def whole_run(size, first_hearers):
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        study = vaxdes.run(rumor(size, first_hearers), out=f"{folder}/out", progress=False)
        seconds = time.perf_counter() - began
        talks = study.scan("conversations").select(pl.len()).collect().item()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / 1e9 if sys.platform == "darwin" else peak * 1024 / 1e9
    return {"seconds": seconds, "conversations": talks, "gigabytes": gigabytes}


def networkx_graph(size):
    import networkx

    began = time.perf_counter()
    networkx.watts_strogatz_graph(size, 8, 0.1, seed=1)
    return {"seconds": time.perf_counter() - began}


def apart(case, *arguments):
    command = [sys.executable, "-m", "benchmarks.scale", case.__name__, *map(str, arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def measure(short: bool) -> dict[str, float]:
    if short:
        return {"small_rumor_people_touched": simulation_alone(50_000, 40)["touched"]}
    few, many = apart(simulation_alone, 10_000, 360), apart(simulation_alone, 10**6, 360)
    quiet = apart(whole_run, 10**6, 360)
    town, city, busy = (apart(whole_run, size, size * 2 // 5) for size in (10**4, 10**5, 10**6))
    return {
        "small_rumor_people_touched": many["touched"],
        "small_rumor_time_ratio": many["seconds"] / few["seconds"],
        "small_rumor_whole_run_seconds": quiet["seconds"],
        "small_rumor_gigabytes": quiet["gigabytes"],
        "set_up_over_networkx": many["set_up"] / apart(networkx_graph, 10**6)["seconds"],
        **{f"busy_{name}": value for name, value in busy.items()},
        "time_growth_to_100000": city["seconds"] / town["seconds"],
        "time_growth_to_1000000": busy["seconds"] / city["seconds"],
        "memory_growth_to_1000000": busy["gigabytes"] / city["gigabytes"],
    }


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(globals()[sys.argv[1]](*map(int, sys.argv[2:]))))
    else:
        print(measure(short=False))
