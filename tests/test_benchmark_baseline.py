import json

import pytest
import typer
from typer.testing import CliRunner

from benchmarks.__main__ import main
from benchmarks.targets import comparable, regressions

BEFORE = {"counts.calls_sent": 100, "counts.cache_hits": 50, "overhead.cpu_over_mesa": 0.4}


def worse(now, before=BEFORE, counts_only=False):
    return regressions(now, before, comparable(before, ("counts", "overhead"), counts_only))


def bench(*arguments):
    app = typer.Typer(rich_markup_mode=None)
    app.command()(main)
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_more_calls_or_fewer_cache_hits_are_regressions():
    now = BEFORE | {"counts.calls_sent": 103, "counts.cache_hits": 45}
    assert worse(now) == ["counts.calls_sent: 103, from 100", "counts.cache_hits: 45, from 50"]
    assert worse(BEFORE, now) == []


def test_a_slower_ratio_counts_unless_only_counts_do():
    now = BEFORE | {"overhead.cpu_over_mesa": 0.6}
    assert worse(now, counts_only=True) == []
    assert worse(now) == ["overhead.cpu_over_mesa: 0.6, from 0.4"]


def test_a_figure_that_is_missing_or_not_a_number_is_a_regression():
    now = {"counts.calls_sent": 100, "overhead.cpu_over_mesa": float("nan")}
    assert worse(now) == ["counts.cache_hits: missing", "overhead.cpu_over_mesa: nan, from 0.4"]


def test_a_regression_fails_the_command_and_the_figures_are_still_written(tmp_path):
    baseline, out = tmp_path / "baseline.json", tmp_path / "now.json"
    baseline.write_text(json.dumps({"short": True, "figures": {"counts.calls_sent": 1}}))
    result = bench("counts", "--short", "--baseline", baseline, "--out", out)
    assert result.exit_code == 1
    sent = json.loads(out.read_text())["figures"]["counts.calls_sent"]
    assert f"counts.calls_sent: {sent:g}, from 1" in result.output


@pytest.mark.parametrize(
    ("name", "stored", "cause"),
    [
        ("count", None, "no benchmark is named count"),
        ("counts", None, "cannot read"),
        ("counts", "{}", "not a file that --out wrote"),
        ("counts", '{"short": false, "figures": {}}', "must both be --short"),
        ("counts", '{"short": true, "figures": {"clock.calls_200": 1}}', "holds no figure"),
        ("counts gate", '{"short": true, "figures": {"counts.calls_sent": 1}}', "no run of gate"),
    ],
)
def test_a_comparison_that_could_not_fail_is_refused(tmp_path, name, stored, cause):
    if stored:
        (tmp_path / "baseline.json").write_text(stored)
    result = bench(*name.split(), "--short", "--baseline", tmp_path / "baseline.json")
    assert result.exit_code == 2
    assert cause in result.output
