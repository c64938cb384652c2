"""What every way of reading a folder does with paths and damaged files."""

import shutil

import pytest
from platformdirs import user_cache_path

import vaxdes
from tests.support import RUMOR, model_at, scenario
from vaxdes.cli import main


@pytest.mark.parametrize(
    "command", [["report"], ["report", "--against=doctors"], ["export"], ["interview", "Why?"]]
)
def test_a_torn_table_is_named_with_its_remedy(compared, tmp_path, capsys, command):
    folder = shutil.copytree(compared.folder, tmp_path / "out")
    table = folder / "updates.parquet"
    table.write_bytes(table.read_bytes()[:-100])
    whom = ["--person=1"] if "interview" in command else []
    assert main([command[0], folder, *command[1:], *whom]) == 2
    shown = capsys.readouterr().err
    assert "Cannot read the table 'updates'" in shown and "vaxdes replay --overwrite" in shown


def test_a_path_may_start_at_the_home_folder(server, tmp_path, monkeypatch):
    home = tmp_path / "home"
    monkeypatch.setenv("XDG_CACHE_HOME", str(user_cache_path()))  # keeps the bundled Vega
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(tmp_path)
    settings = scenario(RUMOR, {"name": "h", "kind": "helpline"}, size=20, days=3)
    vaxdes.run(settings, "~/out")
    study, model = vaxdes.open("~/out"), model_at(server)
    study.report("~/page.html")
    study.export("~/csv", tables=["runs"])
    study.save_charts("~/charts", names=["polarization"])
    study.interview(
        "Why?", person=1, model=model["name"], base_url=server.base_url, cache="~/asked.sqlite"
    )
    vaxdes.sample_transcripts(study, "~/sample.csv")
    vaxdes.helpline_ledger("~/out", "~/ledger.xlsx")
    vaxdes.helpline_example("~/example")
    vaxdes.ask_helpline(vaxdes.override(settings, {"model": model}), "Hi", cache="~/line.sqlite")
    written = {"page", "csv", "charts", "asked", "sample", "ledger", "example", "line"}
    assert written <= {path.stem for path in home.iterdir()}
    assert list(tmp_path.iterdir()) == [home]
