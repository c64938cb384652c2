"""Building a society and reading an edge list, against networkx and a tenth of the size."""

import tempfile
import time
from pathlib import Path

import networkx

import vaxdes
from vaxdes.core.luck import Luck
from vaxdes.society.society import build_society

PEERS = {
    "small_world": lambda size: networkx.watts_strogatz_graph(size, 8, 0.1, seed=1),
    "scale_free": lambda size: networkx.barabasi_albert_graph(size, 4, seed=1),
    "random": lambda size: networkx.fast_gnp_random_graph(size, 8 / size, seed=1),
}


def cpu_seconds(work, *arguments):
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def society(size=None, replicate=0, **network):
    scenario = vaxdes.Scenario(events=[], population={"size": size}, network=network)
    return build_society(scenario, Luck(8803, replicate))


def measure(short: bool) -> dict[str, float]:
    size = 20_000 if short else 300_000
    network = society(size).network
    small, large = (min(cpu_seconds(society, n) for _ in range(3)) for n in (size // 10, size))
    figures = {
        "ties": network.ties.height,
        "milliseconds_for_500_people": 10
        * cpu_seconds(lambda: [society(500, r) for r in range(100)]),
        "ten_times_the_people": large / small,
    }
    for kind, peer in PEERS.items():
        ours = cpu_seconds(lambda kind=kind: society(size, kind=kind))
        figures[f"{kind}_over_networkx"] = ours / cpu_seconds(peer, size)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "ties.txt"
        network.ties.write_csv(path, separator=" ", include_header=False, float_precision=2)
        ours = cpu_seconds(lambda: society(file=path))
        figures["edge_list_over_networkx"] = ours / cpu_seconds(
            networkx.read_weighted_edgelist, path
        )
    return figures


if __name__ == "__main__":
    print(measure(short=False))
