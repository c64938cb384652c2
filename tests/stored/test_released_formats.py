"""What a released version stored opens whole, and gives the same results. See README.md."""

import shutil
from pathlib import Path

import fastexcel
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import vaxdes
from vaxdes.cli import main

# The stored knowledge folder has a file that is not read, as a user's may.
pytestmark = pytest.mark.filterwarnings("ignore:.*leaves out clinics.csv")

STORED = Path(__file__).with_name("v1")
ROWS = {
    "rules": {
        **{"calls": 0, "contacts": 48, "conversations": 110, "effects": 112, "events": 6},
        **{"failure_rates": 12, "failures": 0, "hearings": 90, "messages": 467, "metrics": 28},
        **{"outcomes": 2, "people": 120, "polls": 240, "runs": 4, "subgroup_effects": 210},
        **{"subgroups": 140, "ties": 236, "transitions": 64, "updates": 238},
        **{"variant_metrics": 28, "variation": 4},
    },
    "model": {
        **{"actions": 39, "calls": 115, "cases": 2, "consultations": 6, "contacts": 13},
        **{"conversations": 9, "effects": 82, "events": 5, "failure_rates": 6, "failures": 0},
        **{"hearings": 16, "messages": 108, "metrics": 8, "outcomes": 2, "people": 12},
        **{"posts": 7, "runs": 2, "staffing": 1, "subgroup_effects": 100, "subgroups": 40},
        **{"ties": 14, "updates": 29},
    },
    "sweep": {"sweep": 64},
}
# No server is at the stored address, and with this cap none is tried.
NO_CALLS = {"model.max_calls": 0}


@pytest.fixture
def v1(tmp_path):
    """A copy, since opening a cache or replaying a folder writes to it."""
    return shutil.copytree(STORED, tmp_path / "v1")


def stored(folder, name):
    return pl.read_parquet(STORED / folder / f"{name}.parquet")


def assert_holds(table, expected):
    """A later release may add columns, and another processor may round the last digit."""
    assert_frame_equal(table.select(expected.columns), expected, rel_tol=1e-9, abs_tol=1e-12)


@pytest.mark.parametrize("folder", ROWS)
def test_a_folder_opens_with_every_table_and_row(v1, folder):
    study = vaxdes.open(v1 / folder)
    assert {name: study[name].height for name in study.names} == ROWS[folder]
    for name in study.names:
        assert_holds(study[name], stored(folder, name))
    assert study.scenario.name.startswith("A stored") and study.problems == []


@pytest.mark.parametrize("folder", ROWS)
def test_a_folder_exports_every_row(v1, folder):
    assert main(["export", v1 / folder]) == 0
    assert main(["export", v1 / folder, "--format", "xlsx"]) == 0
    book = fastexcel.read_excel(v1 / f"{folder}.xlsx")
    for name, rows in ROWS[folder].items():
        assert pl.read_csv(v1 / f"{folder}-csv/{name}.csv", infer_schema=False).height == rows
        assert book.load_sheet(name).height == rows


@pytest.mark.parametrize(
    ("folder", "shown"),
    [
        ("rules", ['id="polls"', 'id="conversations"', "Across 2 models and wordings"]),
        ("model", ['id="platform"', 'id="helpline"', "This model failed its check-up"]),
    ],
)
def test_a_folder_reports(v1, folder, shown):
    assert main(["report", v1 / folder]) == 0
    page = (v1 / folder / "report.html").read_text(encoding="utf-8")
    assert [words for words in shown if words not in page] == []


@pytest.mark.parametrize("folder", ROWS)
def test_a_folder_replays_to_the_same_tables_from_itself_alone(v1, folder):
    shutil.rmtree(v1 / "scenarios")
    for table in (v1 / folder).glob("*.parquet"):
        table.unlink()
    assert main(["replay", v1 / folder]) == 0
    study = vaxdes.open(v1 / folder)
    for name in ROWS[folder]:
        assert_holds(study[name], stored(folder, name))


def test_a_long_conversation_is_audited_with_its_summary(v1):
    calls = vaxdes.open(v1 / "model").audit("0-0-1", arm="baseline")
    turns = calls.filter(question="speak")
    summary = calls.filter(question="summarize")["reply"].item()
    assert turns.height == 8 and summary in turns["prompt"][-1][-1]["content"]


def test_a_folders_people_can_be_interviewed(v1):
    study = vaxdes.open(v1 / "model")
    answers = study.interview("Why?", person=range(6), arm="helpline", model="rules")
    expected = stored("model", "people").filter(arm="helpline")["final_opinion"]
    assert answers["opinion"].to_list() == pytest.approx(expected.to_list())


def test_the_rules_scenario_gives_the_stored_tables(v1):
    study = vaxdes.compare(v1 / "scenarios/rules.yaml", replicates=2)
    for name in ROWS["rules"]:
        assert_holds(study[name], stored("rules", name))


def test_a_cache_answers_a_rerun_with_no_call_sent(v1):
    scenario = vaxdes.load(v1 / "scenarios/model.yaml", NO_CALLS)
    study = vaxdes.run(scenario, v1 / "again", cache=v1 / "cache.sqlite")
    assert (study.manifest.calls.sent, study.manifest.calls.cached) == (0, 41)
    for name in ("calls", "messages", "updates", "posts", "actions"):
        assert_holds(study[name], stored("model", name).filter(arm="baseline"))


def test_a_check_up_still_goes_with_its_model(v1, monkeypatch):
    monkeypatch.setenv("VAXDES_VERDICTS", str(v1 / "verdicts"))
    scenario = vaxdes.load(v1 / "scenarios/model.yaml", NO_CALLS)
    checkup = vaxdes.run(scenario, cache=v1 / "cache.sqlite").manifest.checkup
    assert (checkup["verdict"], len(checkup["checks"])) == ("fail", 10)
    assert checkup == vaxdes.open(v1 / "model").manifest.checkup


def test_a_distilled_model_judges_as_it_did(v1):
    model = {"model.name": f"distilled/{v1 / 'distilled/model.json'}"}
    study = vaxdes.run(vaxdes.load(v1 / "scenarios/rules.yaml", model))
    assert_holds(study["updates"], stored("distilled", "updates"))
