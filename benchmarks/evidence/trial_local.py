"""`local` on a few of the trial's respondents, with nothing fitted to it.

    python -m benchmarks.evidence.trial_local orb_uk.csv RESPONDENTS...

Each replicate is one respondent, drawn from the file, who sees both sets of posts. Replies
are cached, so each larger count pays only for its new respondents.
"""

import sys

import polars as pl
from scipy import stats

import vaxdes
from benchmarks.evidence import SCENARIOS


def show(data: str, respondents: int) -> None:
    changes = {"population.file": data, "population.size": 1, "model.name": "local"}
    scenario = vaxdes.load(SCENARIOS / "misinformation_trial.yaml", changes)
    study = vaxdes.compare(scenario, replicates=respondents)
    print(f"\n{respondents} respondents: {study.manifest.calls}")
    counts = study["updates"].group_by("arm", "impact").len().sort("arm", "impact")
    print("arm, impact, posts:", *counts.rows())
    last = study.metrics.filter(pl.col("day") == scenario.days)
    for metric in ("mean_opinion", "definitely_rate"):
        misled, informed = (last.filter(arm=arm)[metric] for arm in ("misinformation", "baseline"))
        each = (misled - informed).to_numpy()
        half = stats.t.ppf(0.975, respondents - 1) * stats.sem(each)
        print(
            f"{metric}: {each.mean():+.3f} +/- {half:.3f}, {(each != 0).sum()} changed", flush=True
        )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for count in sys.argv[2:]:
        show(sys.argv[1], int(count))
