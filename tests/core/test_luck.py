import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from vaxdes.core.luck import Luck

EVERYONE = np.arange(20_000)


@given(st.integers(), st.text(), st.lists(st.integers(0, 2**62), min_size=1))
def test_a_draw_is_the_same_alone_or_in_any_array(seed, purpose, people):
    draws = Luck(seed, 0).draws(purpose)
    together = draws.uniforms(np.array(people)).tolist()
    assert together == [draws.uniform(person) for person in people]
    assert all(0 < draw < 1 for draw in together)


def test_draws_follow_their_distributions():
    draws = Luck(1, 0).draws("reach")
    assert stats.kstest(draws.uniforms(EVERYONE), "uniform").pvalue > 0.001
    assert stats.kstest(draws.normals(EVERYONE), "norm").pvalue > 0.001


def test_each_part_of_the_key_gives_independent_draws():
    streams = [
        Luck(1, 0).draws("reach"),
        Luck(2, 0).draws("reach"),
        Luck(1, 1).draws("reach"),
        Luck(1, 0).draws("diary"),
        Luck(1, 0).draws("reach", "rumor"),
        Luck(1, 0).draws("reach").of(0),
        Luck(1, 0).draws("reach").of(1),
    ]
    correlations = np.corrcoef([draws.uniforms(EVERYONE) for draws in streams])
    assert np.abs(correlations - np.eye(len(streams))).max() < 0.03


def test_draws_are_those_that_stored_results_were_made_with():
    assert Luck(1, 0).draws("x").uniform(5) == 0.7636107490853438
