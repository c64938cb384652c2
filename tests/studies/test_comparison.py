import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

import vaxdes
from tests.support import POLICY, RUMOR, VISITS, assert_same, model_at, scenario
from vaxdes.results.intervals import paired, replicates_for

PAID = {"name": "pay", "kind": "incentive", "day": 0, "amount": 200, "text": "You are paid."}
ARMS = {"doctors": {"events": [VISITS]}, "paid": {"events": [PAID]}, "same": {}}
SMALL = {"size": 30, "days": 5, "conversation": {"chances_per_day": 0.5}}


def tables_of(study):
    return {name: study[name] for name in study.names}


@pytest.fixture(scope="module")
def study():
    keys = {"outcome": {"worthwhile": 0.001}, "uptake": {"daily_rate": 0.05}}
    return vaxdes.compare(scenario(RUMOR, arms=ARMS, **SMALL, **keys), replicates=16)


def at_end(study, arm, metric):
    return study.metrics.filter(arm=arm, day=5)[metric].to_numpy()


@pytest.mark.parametrize("against", ["baseline", "paid"])
def test_an_effect_is_the_paired_t_interval(study, against):
    test = stats.ttest_rel(*(at_end(study, arm, "mean_opinion") for arm in ("doctors", against)))
    effects = study.against(against).effects
    row = effects.filter(arm="doctors", metric="mean_opinion", day=5).row(0, named=True)
    assert (row["low"], row["high"]) == pytest.approx(tuple(test.confidence_interval()))
    assert row["effect"] == pytest.approx((row["low"] + row["high"]) / 2)
    assert set(effects["arm"]) == {"baseline", *ARMS} - {against}


def test_verdicts(study):
    def of(arm, *conditions, **where):
        return study.effects.filter(*conditions, arm=arm, **where)

    for rows in (of("same"), of("doctors", pl.col("day") <= VISITS["day"])):
        assert rows.select("effect", "low", "high", "verdict").unique().rows() == [
            (0, 0, 0, "identical")
        ]
    rare = of("doctors", pl.col("changes") < 10, day=5)
    assert rare.select("low", "high", "verdict").unique().rows() == [
        (None, None, "too few changes to estimate")
    ]
    unclear = study.effects.filter(pl.col("low") < 0, pl.col("high") > 0)
    assert set(unclear["verdict"]) == {"cannot be told apart"}
    assert study.outcomes.filter(arm="doctors").select("verdict", "worth").row(0) == (
        "higher",
        "worthwhile",
    )


def test_those_reached_and_the_rest_make_up_the_whole_effect(study):
    where = {"arm": "doctors", "metric": "mean_opinion", "day": 5}
    parts = study["subgroup_effects"].filter(
        pl.col("group").is_in(["reached directly", "the rest"]), **where
    )
    assert parts["people"].to_list() == [6, 24]
    assert parts["effect"][0] > parts["effect"][1]
    whole = study.effects.filter(**where)["effect"][0]
    assert (parts["effect"] * parts["people"]).sum() / 30 == pytest.approx(whole)


def test_best_shares_and_the_cost_of_an_extra_dose(study):
    rows = {row["arm"]: row for row in study.outcomes.to_dicts()}
    assert study.outcomes["best_share"].sum() == pytest.approx(1)
    assert (
        rows["same"]["best_share"] == rows["baseline"]["best_share"] < rows["doctors"]["best_share"]
    )
    cost = at_end(study, "paid", "cost")
    doses = at_end(study, "paid", "doses") - at_end(study, "baseline", "doses")
    assert rows["paid"]["cost_per_dose"] == pytest.approx(cost.sum() / doses.sum())
    for end in ("cost_per_dose_low", "cost_per_dose_high"):  # Fieller's ends are just rejected
        assert stats.ttest_1samp(cost - rows["paid"][end] * doses, 0).pvalue == pytest.approx(0.05)
    assert rows["doctors"]["cost_per_dose"] is None


def test_an_arm_that_changes_nothing_has_no_effect_and_sends_no_call(server, tmp_path):
    keys = {"model": model_at(server), **SMALL}
    vaxdes.run(scenario(RUMOR, **keys), tmp_path, replicates=2)
    paid = len(server.requests)
    arms = {"same": {}, "nobody": {"events": [VISITS | {"reach": 0}]}}
    study = vaxdes.compare(scenario(RUMOR, arms=arms, **keys), tmp_path, replicates=2)
    assert (study.manifest.calls.sent, len(server.requests)) == (0, paid)
    assert study.effects.select("effect", "low", "high").unique().rows() == [(0, 0, 0)]


def test_more_replicates_pay_only_for_themselves_and_share_no_reply(server, tmp_path):
    people = {"file": pl.DataFrame({"opinion": [0.1] * 12})}
    keys = SMALL | {"population": people, "model": model_at(server)}
    fixed = scenario(RUMOR | {"reach": 1}, arms={"doctors": {"events": [VISITS]}}, **keys)
    vaxdes.compare(fixed, tmp_path, replicates=1)
    study = vaxdes.compare(fixed, tmp_path, replicates=2)
    first, second = (set(study["calls"].filter(replicate=each)["key"]) for each in (0, 1))
    assert not first & second
    assert study.manifest.calls.sent == len(second)
    early = study["updates"].filter(pl.col("time") < VISITS["day"])
    assert early.filter(arm="doctors").drop("arm").equals(early.filter(arm="baseline").drop("arm"))


def test_the_order_of_events_and_arms_changes_nothing():
    one = scenario(RUMOR, POLICY, arms=ARMS, **SMALL)
    two = scenario(POLICY, RUMOR, arms=dict(reversed(ARMS.items())), **SMALL)
    assert_same(*(tables_of(vaxdes.compare(each, replicates=1)) for each in (one, two)))


def test_precision_sizes_the_study_once_from_its_pilot():
    keys = {"size": 20, "days": 3, "conversation": {"chances_per_day": 0}}
    tiny = scenario(arms={"free": {"events": [POLICY | {"day": 0, "reach": 1}]}}, **keys)
    study = vaxdes.compare(tiny, replicates=2, precision=0.001)
    ends = study.metrics.filter(day=3).pivot("arm", index="replicate", values="mean_opinion")
    pilot = (ends["free"] - ends["baseline"])[:30]
    needed = np.ceil((stats.t.ppf(0.975, 29) * pilot.std() / 0.001) ** 2)
    assert 30 < needed == study.manifest.replicates == len(ends)


def test_a_pilot_with_few_changes_asks_for_enough_replicates_to_see_more():
    pilot = np.array([0.01] * 3 + [0.0] * 27)
    assert np.isnan(paired(pilot).low)
    assert replicates_for(pilot, precision=1) == 200


@pytest.mark.parametrize("chance", [0.15, 0.25, 0.4, 0.8])
def test_the_intervals_that_a_rare_effect_does_get_hold_it(chance):
    found = paired(-1.0 * (np.random.default_rng(1).random((20_000, 30)) < chance))
    holds = (found.low <= -chance) & (-chance <= found.high)
    assert holds[~np.isnan(found.low)].mean() > 0.93
    assert np.nanmax(found.high) < 0


def test_variants_are_reported_apart_from_the_main_interval(server, tmp_path):
    vary = {"gullible": {"set": {"rules.talk_sway": 1}}, "model": {"model": model_at(server)}}
    keys = {"arms": {"doctors": ARMS["doctors"]}, **SMALL}
    plain = vaxdes.compare(scenario(**keys), replicates=2)
    study = vaxdes.compare(scenario(vary=vary, **keys), replicates=2)
    assert study.effects.equals(plain.effects)
    spread = study["variation"].filter(arm="doctors")
    assert spread.select("variant", "model").rows() == [
        ("main", "rules"),
        ("gullible", "rules"),
        ("model", "openai/standin"),
    ]
    assert spread["effect"].n_unique() == 3
    assert study.manifest.calls.sent == len(server.requests) > 0


@pytest.mark.parametrize(
    ("expectation", "code"),
    [
        ({"metric": "support_rate", "min": 0, "max": 1}, 0),
        ({"metric": "support_rate", "min": 0.99}, 1),
        ({"arm": "same", "effect": "none"}, 0),
        ({"arm": "same", "effect": "positive"}, 1),
        ({"arm": "doctors", "effect": "none"}, 1),  # too few changes show nothing
        ({"metric": "suport", "min": 0}, 2),
    ],
)
def test_expectations_set_the_exit_code(command, expectation, code):
    arms = {"same": {}, "doctors": ARMS["doctors"]}
    study = scenario(arms=arms, expect=[expectation], **SMALL)
    assert command("compare", study, "--replicates", "1")[0] == code


def test_json_output(command):
    study = scenario(arms={"doctors": ARMS["doctors"]}, expect=[{"min": -1}], **SMALL)
    code, printed = command("compare", study, "--replicates", "2", "--json")
    data = json.loads(printed)
    assert (code, data["model"], data["checks"][0]["passed"]) == (0, "rules", True)
    assert [row["arm"] for row in data["outcomes"]] == ["baseline", "doctors"]
