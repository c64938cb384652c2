import io

import pytest

import vaxdes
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


def test_a_missing_model_file_is_blamed_on_the_option(write, capsys):
    write("s.yaml", SCENARIO % "day: 1")
    assert main(["check", "s.yaml", "--model", "local/gone.gguf"]) == 2
    assert capsys.readouterr().err.startswith("Error: --set model.name: there is no file")


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (["--model", "openai/a"], {"base_url", "identity"}),
        (["--model", "openai/b"], {"base_url"}),
        (["--model", "rules"], set()),
        (["--model", "rules", "--set", "model.identity=new"], {"identity"}),
        (["--model", "rules", "--set", "model={identity: new}"], {"identity"}),
    ],
)
def test_another_model_keeps_only_what_is_meant_for_it(write, server, options, kept):
    """The file is sound only with the longer run."""
    model = f"model: {{name: openai/a, base_url: '{server.base_url}', identity: mine}}"
    write("s.yaml", SCENARIO % "day: 4, reach: 0" + model)
    assert main(["run", "s.yaml", "--out", "out", "--set", "days=5", *options]) == 0
    used = vaxdes.open("out").scenario.model
    assert used.model_dump(include={"base_url", "identity"}, exclude_none=True).keys() == kept


@pytest.mark.parametrize(
    ("where", "message"),
    [
        (["age"], "Write it like --where region=north."),
        (["age={min: 60"], "--where age, line 1: not valid YAML"),
        (["age=30", "age=40"], "--where is given twice for age."),
    ],
)
def test_a_faulty_group_to_interview_names_its_option(capsys, where, message):
    assert main(["interview", "out", "Why?", *(f"--where={each}" for each in where)]) == 2
    assert message in capsys.readouterr().err


def test_a_console_shows_what_it_can_and_no_terminal_code(write, monkeypatch):
    write("s.yaml", SCENARIO % "day: 1" + r'name: "\u22125 \u75ab \e[2J"')
    monkeypatch.setattr("sys.stdout", console := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["check", "s.yaml"]) == 0
    assert console.buffer.getvalue().startswith(b"-5 ? ?[2J: 3 days")
