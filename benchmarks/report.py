"""The report's size and cost, and the cost of an export, as a study grows tenfold."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import vaxdes
from benchmarks.workload import show


def _study(folder: Path, size: int, replicates: int) -> vaxdes.Study:
    event = {"name": "rumor", "kind": "rumor", "day": 2, "reach": 0.005, "text": "It is unsafe."}
    visits = {"name": "visits", "kind": "outreach", "day": 5, "reach": 0.005, "text": "It is safe."}
    keys = {"population": {"size": size}, "events": [event], "subgroups": ["opinion", "age"]}
    scenario = vaxdes.Scenario.model_validate(keys | {"arms": {"doctors": {"events": [visits]}}})
    return vaxdes.compare(scenario, folder, replicates=replicates, progress=False)


def _cpu(work: Callable[..., object], path: Path, **options: object) -> float:
    began = time.process_time()
    work(path, **options)
    return time.process_time() - began


def measure(short: bool) -> dict[str, float]:
    people, replicates = (200, 1) if short else (10_000, 30)
    pairs = {
        "people": ((people, 2), (10 * people, 2)),
        "replicates": ((400, replicates), (400, 10 * replicates)),
    }
    figures: dict[str, float] = {}
    for grown, sizes in pairs.items():
        costs = []
        for size in sizes:
            with TemporaryDirectory() as name:
                folder = Path(name)
                study = _study(folder / "out", *size)
                page = folder / "page.html"
                costs.append((_cpu(study.report, page), _cpu(study.export, folder / "csv")))
                megabytes = page.stat().st_size / 1e6
        (small_report, small_export), (report, export) = costs
        figures |= {
            f"report_megabytes_with_most_{grown}": megabytes,
            f"report_cpu_seconds_with_most_{grown}": report,
            f"report_cost_of_ten_times_the_{grown}": report / small_report,
            f"export_cost_of_ten_times_the_{grown}": export / small_export,
        }
    return figures


if __name__ == "__main__":
    show(measure(short=False))
