"""What every way of reading a folder does with paths and damaged files."""

import shutil

import pytest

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
