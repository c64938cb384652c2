from benchmarks.targets import regressions

BEFORE = {"counts.calls_sent": 100, "counts.cache_hits": 50, "overhead.cpu_over_mesa": 0.4}


def test_more_calls_or_fewer_cache_hits_are_regressions():
    now = BEFORE | {"counts.calls_sent": 103, "counts.cache_hits": 45}
    assert regressions(now, BEFORE, counts_only=True) == [
        "counts.calls_sent: 103, from 100",
        "counts.cache_hits: 45, from 50",
    ]
    assert regressions(BEFORE, now, counts_only=True) == []


def test_a_slower_ratio_counts_unless_only_counts_do():
    now = BEFORE | {"overhead.cpu_over_mesa": 0.6}
    assert regressions(now, BEFORE, counts_only=True) == []
    assert regressions(now, BEFORE, counts_only=False) == ["overhead.cpu_over_mesa: 0.6, from 0.4"]


def test_a_figure_that_went_missing_is_a_regression():
    now = {"counts.calls_sent": 100}
    assert regressions(now, BEFORE, counts_only=False) == ["counts.cache_hits: missing"]
