import csv
import zipfile

import fastexcel
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vaxdes
from tests.support import scenario
from vaxdes.cli import main
from vaxdes.core.errors import InputError
from vaxdes.results import spreadsheet
from vaxdes.results.spreadsheet import write_csv, write_xlsx


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_csv_has_every_table_and_replaces_nothing_unasked(compared, tmp_path, capsys):
    command = ["export", compared.folder, "--out", tmp_path]
    assert main(command) == 0
    assert {path.stem for path in tmp_path.iterdir()} == {"about", *compared.names}
    assert pl.read_csv(tmp_path / "effects.csv").equals(compared.effects)
    assert ["model", "rules"] in read_csv(tmp_path / "about.csv")
    assert main(command) == 2
    assert main([*command, "--overwrite"]) == 0
    assert main([*command, "--overwrite", "--no-respondents"]) == 2
    assert "from an earlier export" in capsys.readouterr().err


def test_the_form_to_share_has_no_respondent_and_no_small_group(compared, tmp_path):
    files = compared.export(tmp_path, respondents=False)
    text = "".join(path.read_text("utf-8") for path in files)
    assert "region: Plains" in text
    assert not any(secret in text for secret in ("resp-0", "upus", "Tiny Isle", "Hills", "person"))
    with pytest.raises(InputError, match="'people' has respondents' rows"):
        compared.export(tmp_path / "b.xlsx", respondents=False, tables=["people"])


def test_a_workbook_keeps_a_models_text_as_text(marked_up, tmp_path):
    path = tmp_path / "study.xlsx"
    assert main(["export", marked_up.folder, "--out", path, "--table", "updates"]) == 0
    reasons = fastexcel.read_excel(path).load_sheet("updates").to_polars()["reason"]
    assert reasons.to_list() == marked_up["updates"]["reason"].to_list()
    assert reasons[0].startswith("=")
    assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet2.xml")


@given(st.lists(st.text("=+-@\t\r\n ;,\"'1a\x00\uff1d", min_size=1), min_size=1, max_size=5))
def test_no_csv_cell_starts_a_formula(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    write_csv(pl.DataFrame({texts[0]: texts}), path)
    for (cell,), text in zip(read_csv(path), [texts[0], *texts], strict=True):
        assert not cell.lstrip().startswith(tuple("=+-@\uff1d")) or cell[1:].isdecimal()
        assert text.replace("\x00", "\ufffd") in (cell, cell[1:])


def test_a_workbook_stays_within_excels_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheet, "SHEET_ROWS", 3)
    texts = ["<r><t>x</t></r>", "a\x07b", "_x0041_", "\N{GRINNING FACE}" * 20_000]
    frame = pl.DataFrame({"text": texts, "id": [1, 2, 3, 10**17 + 1], "x": [float("inf")] * 4})
    write_xlsx({"a/b": frame}, tmp_path / "a.xlsx")
    book = fastexcel.read_excel(tmp_path / "a.xlsx")
    first, second = (book.load_sheet(name).to_polars() for name in ("a_b", "a_b 2"))
    assert first["text"].to_list() == ["<r><t>x</t></r>", "a\ufffdb", "_x0041_"]
    assert len(second["text"][0].encode("utf-16-le")) <= 2 * 32_767
    assert second["text"][0].endswith("[cut to fit a cell]")
    assert second["id"][0] == "100000000000000001"
    monkeypatch.setattr(spreadsheet, "MAX_CELLS", 11)
    with pytest.raises(InputError, match="12 cells"):
        write_xlsx({"a": frame}, tmp_path / "b.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["a.xlsx"]


def test_the_form_to_share_has_the_metrics_of_variants(tmp_path):
    keys = {"arms": {"same": {}}, "vary": {"slow": {"set": {"conversation.learning_rate": 0.05}}}}
    study = vaxdes.compare(scenario(size=10, days=1, **keys), replicates=1)
    assert tmp_path / "variant_metrics.csv" in study.export(tmp_path, respondents=False)
