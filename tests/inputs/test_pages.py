"""The examples in the docs on scenarios, people, networks and events."""

import re
from pathlib import Path

import pytest

import vaxdes

DOCS = Path(__file__).parents[2] / "docs"
PAGES = ("scenarios", "people", "networks", "events")


def examples(page, language):
    text = (DOCS / f"{page}.md").read_text(encoding="utf-8")
    return re.findall(rf"(?s)```{language}\n(.*?)```", text)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(text, id=f"{page} {at}")
        for page in PAGES
        for at, text in enumerate(examples(page, "yaml"))
    ],
)
def test_a_scenario_in_the_docs_is_valid(write, text):
    write("ties.csv", "1,2\n2,3\n")
    write("orb_uk.csv", "Vaccine Intent for self (Pre),Age,Gender,Education\n1,2,1,3\n4,6,2,1\n")
    seen = vaxdes.check(write("s.yaml", text + "events: []" * ("events:" not in text)))
    assert seen.societies["ties"].min() > 0


def test_the_intervention_in_python_tells_people():
    (code,) = examples("events", "python")
    exec(code.replace("replicates=10", "replicates=2"), names := {})
    assert names["study"]["contacts"].filter(arm="ring", event="ring").height > 0
