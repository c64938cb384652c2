"""Three countries' monthly series: fit January to July 2021, and forecast August to October.

    python -m benchmarks.evidence.countries willingness_and_vaccinated.csv

They are the three most populous countries with all ten months.
"""

import sys

import vaxdes
from benchmarks.evidence import SCENARIOS, print_figures


def errors(data: str, country: str) -> dict[str, float]:
    scenario = vaxdes.load(SCENARIOS / "rollout.yaml", {"calibration.where.Entity": country})
    held_out = vaxdes.calibrate(scenario, data, replicates=4).errors.filter(part="held out")
    return {
        f"{country}, {row['measure']}, error in points, {rival}": 100 * row[rival]
        for row in held_out.iter_rows(named=True)
        for rival in ("fitted", "no_change", "trend")
    }


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for country in ("Germany", "France", "United Kingdom"):
        print_figures(errors(sys.argv[1], country))
