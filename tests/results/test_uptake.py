import math

import polars as pl
import pytest

import vaxdes
from tests.support import scenario

SILENT = {"conversation": {"chances_per_day": 0, "learning_rate": 0}, "days": 30}
CROWD = {"file": pl.DataFrame({"opinion": [0.5] * 3000})}
PAY = {"name": "pay", "kind": "incentive", "day": 10, "amount": 48, "text": "You are paid."}
MANDATE = {"name": "rule", "kind": "mandate", "day": 2, "enforced_day": 10, "text": "You must."}
ACCESS = {"name": "near", "kind": "access", "day": 10, "ease": 0.5, "text": "It is nearby."}


@pytest.mark.parametrize(
    ("event", "later_hazard"),
    [(PAY, 3 * math.e), (ACCESS, 3 * math.e), (MANDATE, math.e + 5)],
    ids=["incentive", "access", "mandate"],
)
def test_uptake_follows_the_stated_hazard(event, later_hazard):
    uptake = {"daily_rate": 0.005, "opinion_effect": 2}
    uptake |= {"payment_effect": 1, "access_effect": 4, "mandate_effect": 5}
    study = vaxdes.run(scenario(event, population=CROWD, uptake=uptake, **SILENT))
    for day, share in enumerate(study.metrics["uptake"]):
        hazard = 0.005 * (math.e * min(day, 10) + later_hazard * max(day - 10, 0))
        assert share == pytest.approx(1 - math.exp(-hazard), abs=0.025)


def test_an_incentive_only_brings_doses_forward_and_pays_for_each_one_after_its_offer():
    offer = PAY | {"cost": {"fixed": 100, "per_contact": 1}}
    keys = {"arms": {"paid": {"events": [offer]}}, "real_population": 20_000, **SILENT}
    study = vaxdes.compare(scenario(size=200, **keys), replicates=1)
    days = study["people"].pivot("arm", index="person", values="vaccinated_day").fill_null(99)
    assert (days["paid"] <= days["baseline"]).all()
    assert (days["paid"] < days["baseline"]).any()
    end = study.metrics.filter(arm="paid").row(30, named=True)
    assert end["cost"] == 100 + 200 + 48 * days["paid"].is_between(10, 30).sum()
    assert (end["real_cost"], end["real_doses"]) == pytest.approx(
        (100 * end["cost"], 100 * end["doses"])
    )


def test_who_starts_vaccinated_and_who_may_be():
    uptake = {"already": 0.25, "eligible": {"age": {"min": 50}}, "from_day": 5, "daily_rate": 0.1}
    study = vaxdes.run(scenario(size=1000, uptake=uptake))
    people, day = study["people"], pl.col("vaccinated_day")
    assert study.metrics["uptake"][:6].to_list() == [0.25] * 6
    assert people.filter(day == -1)["initial_opinion"].mean() > people["initial_opinion"].mean()
    assert people.filter(day >= 0)["age"].min() == 50
    assert study.metrics["doses"][-1] == len(people.filter(day >= 5))


def test_a_mandate_can_raise_uptake_while_it_lowers_opinion():
    keys = {"arms": {"rule": {"events": [MANDATE]}}, "conversation": {"chances_per_day": 0}}
    study = vaxdes.compare(scenario(size=300, days=30, **keys), replicates=12)
    verdicts = dict(study.effects.filter(day=30).select("metric", "verdict").iter_rows())
    assert (verdicts["uptake"], verdicts["mean_opinion"]) == ("higher", "lower")
