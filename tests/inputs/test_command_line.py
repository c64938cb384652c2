import pytest

from vaxdes.cli import main

SCENARIO = """\
days: 3
population: {size: 20}
events:
  - {name: scare, kind: rumor, text: It harms., %s}
"""


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "check",
        "run",
        "sweep --over seed=1,2 --replicates 2",
        "estimate --model openai/gpt-4o",
        "sensitivity",
        "calibrate --data seen.csv --fit rules.talk_sway=0.1:0.6",
    ],
)
def test_a_fault_that_a_run_meets_is_given_its_line(write, capsys, command):
    write("s.yaml", SCENARIO % "audience: {where: {regin: x}}")
    write("seen.csv", "day,support_rate\n0,0.3\n1,0.3\n2,0.3\n3,0.3\n")
    assert main([*command.split(), "s.yaml"]) == 2
    assert "s.yaml, line 4: events.scare.audience.where: " in capsys.readouterr().err
