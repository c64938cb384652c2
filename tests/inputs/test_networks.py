import gzip

import networkx as nx
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaxdes import InputError

PLAIN = [(1, 2, 0.5), (1, 10, 0.5), (2, 10, 0.5)]
WEIGHTED = [(1, 2, 0.25), (1, 10, 1), (2, 10, 0.75)]


def ties(built):
    ids = built.people.frame["id"]
    return [(ids[a], ids[b], weight) for a, b, weight in built.network.ties.rows()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('# "Friends", of a sort\n1 2\n2 10\n10 1\n', PLAIN),
        ("1 2\n2   10\n10 1\n", PLAIN),
        ("# Edges from a survey, 2024\n% more\n1\t2\r\n2\t10 # close\r\n\r\n10\t1\r\n", PLAIN),
        ("# FromNodeId\tToNodeId\n1\t2\n2\t10\n10\t1\n", PLAIN),
        (" user_a,user_b\n1,2\n2,10\n10,1\n", PLAIN),
        ("My friends\n\nwho;whom\n1;2\n2;10\n10;1\n", PLAIN),
        ("1 2\n2 1\n2 10\n10 1\n1 1\n", PLAIN),
        ("1.0e+00 2.0e+00\n2.0e+00 1.0e+01\n1.0e+01 1.0e+00\n", PLAIN),
        ("time,user_a,user_b\n5,1,2\n6,2,10\n7,10,1\n", PLAIN),
        ("1 2 {}\n2 10 {}\n10 1 {}\n", PLAIN),
        ("1 2 0.25\n2 10 0.75\n10 1 1\n", WEIGHTED),
        ("Weight;Target;Source\n0,25;1;2\n0,75;2;10\n1;10;1\n", WEIGHTED),
        ("# source target weight\n1 2 0.25\n2 10 0.75\n10 1 1\n", WEIGHTED),
        ("1 2 {'a': 1, 'weight': 0.25}\n2 10 {'weight': 0.75}\n10 1 {'weight': 1}\n", WEIGHTED),
        ("1,2,0.5\n2,1,0.25\n2,10,0\n", [(1, 2, 0.375)]),
        ("1 2 1\n2 10 3\n10 1 9\n", [(1, 2, 0.25), (1, 10, 0.75), (2, 10, 0.5)]),
        ("1 2\n" + "2 10\n" * 3 + "10 1\n" * 9, [(1, 2, 0.25), (1, 10, 0.75), (2, 10, 0.5)]),
        ("Ann Lee,Bo\nBo,Cy\n", [("Ann Lee", "Bo", 0.5), ("Bo", "Cy", 0.5)]),
        ("node1,node2\nAnn,Bo\n", [("Ann", "Bo", 0.5)]),
        ("007 008\n", [("007", "008", 0.5)]),
    ],
)
def test_edge_lists(society, write, text, expected):
    assert ties(society(network={"file": write("ties.txt", text)})) == expected


def test_gzip_and_chosen_columns(society, write):
    file = write("contacts.dat.gz", gzip.compress(b"20 1 2 x\n40 2 10 x\n60 10 1 y\n"))
    assert ties(society(network={"file": file, "columns": {"source": 2, "target": 3}})) == PLAIN
    file = write("t.csv", "me,you,close,count\n1,2,.25,4\n2,10,.75,5\n10,1,1,6\n")
    columns = {"source": "Me", "target": "you"}
    assert ties(society(network={"file": file, "columns": columns | {"weight": 3}})) == WEIGHTED
    assert ties(society(network={"file": file, "columns": columns | {"weight": None}})) == PLAIN


def test_notes_say_what_was_merged_and_dropped(society, write):
    built = society(network={"file": write("t.csv", "1,2,1\n2,1,1\n3,3,1\n2,4,0\n")})
    assert built.notes == (
        "t.csv: dropped 1 self-loop; dropped 1 row of weight 0; merged 1 repeated or reversed row.",
        "t.csv has no tie for 2 of the ids: 3, 4.",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ann,Bo\nCy,Di\n", "row 1: 'Ann, Bo' could be a header or a tie"),
        ("1,2\n3,\n2,4\n", "row 2: column 2 is blank"),
        ("1,2\n#N/A,3\n2,4\n", "row 2: column 1 is #N/A"),
        ("1,2,0.5\n2,3,-1\n", "row 2: the weight is -1"),
        ("1 2 1700000000\n", "row 1: 1700000000 looks like a time"),
        ("0,1,0,1\n1,0,1,0\n", "which of"),
        ("from,to\nAnn,Bo\nbo,Cy\n", "differ only in spelling: Bo, bo"),
        ("1,2\n2,3\n3,4\n4,5O\n", "numbers, but for 5O"),
        ("source,target\n", "has no ties"),
        ("".join(f"{20 * t + 99} {t % 7} {t % 5}\n" for t in range(200)), "which of"),
    ],
)
def test_what_is_unclear_is_refused(society, write, text, message):
    with pytest.raises(InputError, match=rf"ties\.csv.*{message}"):
        society(network={"file": write("ties.csv", text)})


def test_header_settles_a_doubt(society, write):
    file = write("t.csv", "Ann,Bo\nCy,Di\n")
    sizes = [society(network={"file": file, "header": h}).people.size for h in (True, False)]
    assert sizes == [2, 4]


def test_people_and_ties_meet_by_id(society, write):
    people = {"file": write("people.csv", "id,opinion\nc,0.3\nb,0.2\na,0.1\n")}
    built = society(population=people, network={"file": write("t.csv", "from,to\nc,a\n")})
    assert ties(built) == [("a", "c", 0.5)]
    assert built.people.opinions.tolist() == [0.1, 0.2, 0.3]
    assert "t.csv has no tie for 1 of the ids: b." in built.notes
    with pytest.raises(InputError, match=r"u\.csv, row 3: the id z is not in people\.csv"):
        society(population=people, network={"file": write("u.csv", "from,to\nc,a\na,z\n")})
    with pytest.raises(InputError, match="cannot be sampled"):
        society(population={"size": 9}, network={"file": write("t.csv", "1,2\n")})


def test_a_replicate_keeps_read_ties_and_redraws_their_people(society, write):
    first, second = (society(r, network={"file": write("t.csv", "1,2\n")}) for r in (0, 1))
    assert first.network.ties.equals(second.network.ties)
    assert first.people.opinions.tolist() != second.people.opinions.tolist()


@pytest.mark.parametrize("kind", ["graphml", "gml", "gexf", "graphml.gz", "python"])
def test_graphs_bring_their_attributes(society, tmp_path, kind):
    source = graph = nx.Graph()
    for name, opinion in (("Cy", 0.5), ("Ann", -0.5), ("Bo", 0.0)):
        graph.add_node(name, opinion=opinion, region=f"{name}'s")
    graph.add_edge("Cy", "Ann", weight=0.25)
    if kind != "python":
        source = tmp_path / f"g.{kind}"
        getattr(nx, f"write_{kind.removesuffix('.gz')}")(graph, source)
    built = society(network={"file": source})
    assert ties(built) == [("Ann", "Cy", 0.25)]
    assert built.people.frame.select("id", "initial_opinion", "region").rows() == [
        ("Ann", -0.5, "Ann's"),
        ("Bo", 0, "Bo's"),
        ("Cy", 0.5, "Cy's"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.graphml", '<graphml><graph><node id="a"/><node id="a"/></graph></graphml>', "the id a"),
        ("g.gexf", '<gexf><node id="a"/><edge source="a" target="b"/></gexf>', "edges name b"),
        ("g.graphml", "<graphml><graph>", "Cannot read"),
        ("g.gml", "graph [ node [", "Cannot read"),
    ],
)
def test_a_broken_graph_file(society, write, name, text, message):
    with pytest.raises(InputError, match=message):
        society(network={"file": write(name, text)})


def test_a_graph_with_no_edges(society):
    built = society(network={"file": nx.empty_graph(3)})
    assert (built.people.size, ties(built), built.network.clustering) == (3, [], 0)


contact = st.tuples(st.integers(0, 6), st.integers(0, 6), st.sampled_from([0, 0.1, 0.7, 1.0, 30]))


@given(st.lists(contact, min_size=1, max_size=20), st.randoms())
def test_any_rows_make_the_simple_graph_in_any_order(society, rows, random):
    def read(rows):
        schema = {"source": pl.Int64, "target": pl.Int64, "weight": pl.Float64}
        return ties(society(network={"file": pl.DataFrame(rows, schema, orient="row")}))

    found = read(rows)
    assert {t[:2] for t in found} == {(min(a, b), max(a, b)) for a, b, w in rows if w and a != b}
    assert all(0 < weight <= 1 for *_, weight in found)
    assert found == read(random.sample(rows, len(rows)))


def test_a_matrix_is_not_taken_for_a_list_of_ties(write, society):
    matrix = write("ties.csv", ",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n")
    with pytest.raises(InputError, match="looks like a matrix"):
        society(network={"file": matrix})
