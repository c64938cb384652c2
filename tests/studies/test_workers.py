import os
import signal
import subprocess
import sys

import psutil
import pytest

import vaxdes
from tests.support import RUMOR, VISITS, assert_same, scenario


def study(fuse):
    """The first worker to find the file `fuse` is killed."""

    def fatal(people):
        try:
            fuse.unlink()
        except FileNotFoundError:
            return 0
        return os.kill(os.getpid(), signal.SIGKILL)

    return scenario(
        RUMOR, size=30, days=4, arms={"doctors": {"events": [VISITS]}}, metrics={"m": fatal}
    )


def tables(scenario, **options):
    results = vaxdes.compare(scenario, replicates=4, **options)
    return {name: results[name] for name in results.names}


def test_workers_give_the_same_tables_though_one_is_killed(tmp_path):
    fuse = tmp_path / "fuse"
    alone = tables(study(fuse))
    fuse.touch()
    assert_same(alone, tables(study(fuse), workers=2))
    assert not fuse.exists()
    with pytest.raises(vaxdes.InputError, match="Did you mean age"):
        vaxdes.run(scenario(subgroups=["agee"]), workers=2)


def test_workers_end_when_the_study_is_killed():
    program = (
        "import time, vaxdes\n"
        "stuck = lambda people: print(flush=True) or time.sleep(600)\n"
        "vaxdes.run(vaxdes.Scenario(events=[], metrics={'m': stuck}), replicates=2, workers=2)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as study:
        study.stdout.readline(), study.stdout.readline()
        children = psutil.Process(study.pid).children()
        study.kill()
        try:
            study.communicate(timeout=60)  # the pipe closes when its last holder ends
        finally:
            for child in psutil.wait_procs(children, timeout=0)[1]:
                child.kill()
    assert len(children) >= 2


def test_a_dask_cluster_gives_the_same_tables_though_a_worker_is_killed(tmp_path):
    from distributed import LocalCluster

    fuse = tmp_path / "fuse"
    alone = tables(study(fuse))
    fuse.touch()
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        assert_same(alone, tables(study(fuse), cluster=cluster.scheduler_address))
    assert not fuse.exists()
