import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaxdes import InputError, Range

KINDS = ["small_world", "scale_free", "random", "communities"]


def as_graph(network):
    graph = nx.empty_graph(network.size)
    graph.add_edges_from(network.ties.select("source", "target").rows())
    return graph


def ends(built, column):
    values, ties = built.people.frame[column], built.network.ties
    return values.gather(ties["source"]), values.gather(ties["target"])


def test_default_personas(society):
    frame = society(population={"size": 40_000}, network={"mean_degree": 0}).people.frame
    assert (frame["age"].min(), frame["age"].max()) == (20, 70)
    assert frame["education"].n_unique() == frame["personality"].n_unique() == 4
    assert 0.3 <= frame["trust_doctors"].min() < 0.31 and 0.89 < frame["trust_doctors"].max() <= 0.9
    assert frame["conflict"].count() / 40_000 == pytest.approx(0.15, abs=0.01)
    groups = frame.group_by(old=pl.col("age") > 60, top=pl.col("education") == "postgraduate")
    opinion = pl.col("initial_opinion")
    for old, top, mean, deviation in groups.agg(mean=opinion.mean(), sd=opinion.std()).rows():
        assert mean == pytest.approx(0.2 * old + 0.15 * top, abs=0.025)
        assert deviation == pytest.approx(0.3, abs=0.02)


def test_distributions_are_settings(society):
    population = {
        "age": {"min": 30, "max": 30},
        "personality": {"bold": 1},
        "interests": {"liberty": 1},
        "trust_in": {"media": {"min": 0.1, "max": 0.1}},
        "groups": {"region": {"north": 1, "south": 1}},
        "opinion": {"deviation": 0, "shifts": {"n": {"where": {"region": "north"}, "by": -0.5}}},
        "prompt": {"region": "Lives in"},
    }
    people = society(population=population).people
    assert set(people.frame.select("region", "initial_opinion").rows()) == {
        ("north", -0.5),
        ("south", 0),
    }
    one = people.persona(7)
    assert (one.age, one.personality, one.interests) == (30, "bold", ("liberty",))
    assert one.trust["media"] == 0.1
    assert one.details == (("Lives in", people.frame["region"][7]),)


def test_a_person_is_the_same_whatever_the_size_and_a_replicate_redraws(society):
    def frame(size, replicate=0):
        return society(replicate, population={"size": size, "household_size": 3}).people.frame

    assert frame(30).equals(frame(300).head(30))
    assert not frame(30).equals(frame(30, 1))
    assert not society(0).network.ties.equals(society(1).network.ties)


def test_a_poll_is_met_exactly(society):
    poll = {"yes": {"share": 60, "opinion": 0.6}, "no": {"share": 40, "opinion": -0.6}}
    frame = society(population={"size": 200, "poll": poll, "spread": 0.1}).people.frame
    yes = frame.filter(answer="yes")["initial_opinion"]
    assert len(yes) == yes.n_unique() == 120
    assert yes.is_between(0.5, 0.7).all()


@given(st.sampled_from(KINDS), st.integers(1, 40), st.floats(0, 45), st.sampled_from([0, 0.5, 1]))
def test_ties_are_simple_symmetric_and_sorted(society, kind, size, degree, mix):
    network = society(
        population={"size": size},
        network={"kind": kind, "mean_degree": degree, "mix": {"personality": mix}},
    ).network
    for person in range(size):
        others = network.neighbors[network.starts[person] : network.starts[person + 1]].tolist()
        assert others == sorted(set(others) - {person})
        assert all(0 < network.weight(person, o) == network.weight(o, person) <= 1 for o in others)
    assert network.weight(0, 0) is None


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("degree", [1, 5, 12])
def test_mean_degree(society, kind, degree):
    built = society(population={"size": 4000}, network={"kind": kind, "mean_degree": degree})
    assert built.network.degrees.mean() == pytest.approx(degree, rel=0.05)


def test_each_kind_has_its_shape(society):
    networks = {k: society(population={"size": 3000}, network={"kind": k}).network for k in KINDS}
    assert networks["small_world"].clustering == pytest.approx(9 / 14 * 0.9**3, abs=0.02)
    assert networks["random"].clustering < 0.01
    assert networks["random"].degrees.var() == pytest.approx(8, rel=0.15)
    assert networks["scale_free"].degrees.max() > 100


@pytest.mark.parametrize("homophily", [0, 0.5, 1])
def test_homophily_sets_assortativity(society, homophily):
    network = {"kind": "communities", "homophily": homophily}
    a, b = ends(society(population={"size": 4000}, network=network), "initial_opinion")
    assert np.corrcoef(a, b)[0, 1] == pytest.approx(0.9 * homophily, abs=0.05)


@pytest.mark.parametrize("kind", KINDS)
def test_mixing_by_a_column(society, kind):
    population = {"size": 3000, "groups": {"region": dict.fromkeys("abcd", 1)}}
    built = society(population=population, network={"kind": kind, "mix": {"region": 0.6}})
    a, b = ends(built, "region")
    assert (a == b).mean() == pytest.approx(0.6 + 0.4 / 4, abs=0.03)


def test_small_households_are_tied_in_full(society):
    built = society(population={"household_size": 2}, network={"mix": {"household": 0.6}})
    homes = built.people.frame.group_by("household").agg("person")["person"].to_list()
    assert all(built.network.weight(h[0], h[-1]) for h in homes if 1 < len(h) <= 5)
    assert built.network.degrees.mean() == pytest.approx(8, rel=0.05)


@pytest.mark.parametrize("kind", KINDS)
def test_clustering_and_bridging_match_networkx(society, kind):
    network = society(population={"size": 80}, network={"kind": kind}).network
    graph = as_graph(network)
    assert network.clustering == pytest.approx(nx.average_clustering(graph))
    sizes = nx.effective_size(graph)
    assert network.bridging == pytest.approx(np.nan_to_num([sizes[p] for p in range(80)]))


def test_sampled_clustering_is_near_the_exact_one(society, monkeypatch):
    exact = society(network={"kind": "communities", "mean_degree": 4}).network.clustering
    monkeypatch.setattr("vaxdes.society.network._EXACT_PAIRS", 0)
    sampled = society(network={"kind": "communities", "mean_degree": 4}).network.clustering
    assert 0 < abs(sampled - exact) < 0.004


def test_filters(society):
    people = society().people
    frame = people.frame
    chosen = people.matching({"Age": Range(above=60), "education": ["PRIMARY", "secondary"]})
    wanted = (frame["age"] > 60) & frame["education"].is_in(["primary", "secondary"])
    assert chosen.tolist() == wanted.to_list()
    caring = frame["interests"].str.contains("safety")
    assert people.matching({"interests": "safety"}).tolist() == caring.to_list()
    assert people.matching({"opinion": Range(below=0)}, np.full(500, -1.0)).all()


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"educaton": "primary"}, "Did you mean education"),
        ({"education": "postgrad"}, "Did you mean postgraduate"),
        ({"age": Range(min=80)}, "runs from 20 to 70"),
        ({"personality": Range(min=1)}, "a range cannot apply"),
        ({"opinion": "against"}, "below"),
    ],
)
def test_a_filter_that_can_never_hold_is_refused(society, filters, message):
    with pytest.raises(InputError, match=message):
        society().people.matching(filters)


def test_a_value_that_chance_left_out_is_no_fault(society):
    people = society(population={"size": 1}).people
    assert sum(people.matching({"age": age}).sum() for age in range(20, 71)) == 1


def test_too_many_ties_are_refused(society):
    with pytest.raises(InputError, match="limit of 50,000,000"):
        society(population={"size": 60_000}, network={"mean_degree": 2000})
