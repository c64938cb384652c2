"""Two worker processes against one process, on `rules`, through the command line."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import vaxdes
from benchmarks.workload import show

SCENARIO = Path(__file__).parents[1] / "scenarios" / "rumor.yaml"


def _seconds(out: Path, workers: int, size: int, replicates: int) -> float:
    options = {"out": out, "workers": workers, "replicates": replicates}
    options["set"] = f"population.size={size}"
    command = [sys.executable, "-m", "vaxdes", "compare", SCENARIO, "--quiet"]
    began = time.perf_counter()
    flags = [f"--{name}={value}" for name, value in options.items()]
    subprocess.run([*command, *flags], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def measure(short: bool) -> dict[str, float]:
    with TemporaryDirectory() as name:
        folders = {workers: Path(name, str(workers)) for workers in (1, 2)}
        size = (50, 2) if short else (3000, 30)
        one, two = (_seconds(folder, workers, *size) for workers, folder in folders.items())
        first, second = map(vaxdes.open, folders.values())
        different = sum(not first[table].equals(second[table]) for table in first.names)
    return {
        "two_workers_speedup": one / two,
        "one_worker_seconds": one,
        "tables_that_differ": different,
    }


if __name__ == "__main__":
    show(measure(short=False))
