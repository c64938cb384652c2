"""Where jobs run: in this process, in worker processes or on a Dask cluster."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from vaxdes.core.errors import InputError, RunStopped, import_extra
from vaxdes.studies.loop import block
from vaxdes.studies.replicate import Done, Job, collected, run_replicate

_LIVES = 3  # a job that outlives this many workers is what kills them
_ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def work(job: Job) -> Done:
    """What a worker does. It shares no folder with the study, so its tables travel whole."""
    done = block(run_replicate(job))
    tables = {
        arm: {name: collected(rows) for name, rows in each.items()}
        for arm, each in done.tables.items()
    }
    return Done(dict(tables), done.notes)  # type: ignore[arg-type]


class Pool:
    """Runs jobs on an executor, which `connect` renews after a worker dies."""

    def __init__(self, connect: Callable[[], Executor], size: int, lost: type[Exception]) -> None:
        self._connect, self.size, self._lost = connect, size, lost

    async def run(self, job: Job) -> Done:
        for _ in range(_LIVES):
            try:
                return await asyncio.wrap_future(self._connect().submit(work, job))
            except self._lost:
                continue
        raise RunStopped(
            f"Workers died {_LIVES} times while replicate {job.replicate} was due. "
            "They may be short of memory: try fewer."
        )


@contextmanager
def local_pool(workers: int) -> Iterator[Pool]:
    """Worker processes. They stay for a while afterward, so that the next study starts at once."""
    from loky import get_reusable_executor

    def connect() -> Executor:
        executor: Executor = get_reusable_executor(workers, env=_ONE_THREAD)
        return executor

    try:
        yield Pool(connect, workers, BrokenExecutor)
    except BaseException:
        connect().shutdown(kill_workers=True)  # type: ignore[call-arg]
        raise


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    """The workers of a Dask scheduler, which itself gives a dead worker's jobs to the others."""
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, set_as_default=False, timeout=15)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        executor = client.get_executor(pure=False)
        size = max(sum(client.nthreads().values()), 2)
        yield Pool(lambda: executor, size, distributed.KilledWorker)
