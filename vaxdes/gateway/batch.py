"""Calls pooled into the provider's batch jobs, one job at a time."""

import asyncio
import logging
import time
import zlib
from collections.abc import Awaitable, Callable
from itertools import count
from typing import TypeVar

import httpx
import orjson

from vaxdes.core.errors import RunStopped
from vaxdes.gateway.calls import Call, Request, Usage
from vaxdes.gateway.faults import Fault, answer_in
from vaxdes.gateway.jobs import Ending, jobs_for
from vaxdes.gateway.lane import Lane
from vaxdes.gateway.logs import log

T = TypeVar("T")

MOST_CALLS = 50_000
_MOST_BYTES = 150_000_000
_POLL_SECONDS = (0.02, 60.0)  # at first, and at most
_CALM_TURNS = 16


class BatchLane(Lane):
    """A call stays in the queue until it is answered, whichever job answers it."""

    async def _serve(self) -> None:
        client = httpx.AsyncClient(
            headers=self.provider.headers(),
            timeout=httpx.Timeout(self.endpoint.timeout_seconds or 600, connect=10),
            transport=httpx.AsyncHTTPTransport(proxy=self.provider.address.proxy()),
        )
        self._jobs = jobs_for(self.provider, await self.desk.resources.enter_async_context(client))
        self._owner = f"{self.endpoint.name} {self.provider.address.url} {self.accounts[-1].name}"
        self._most = MOST_CALLS
        for job, record in self.desk.ledger.open_jobs(self._owner):
            calls = _unpack(record)
            self.desk.ledger.post(self.accounts, 0, 0.0, len(calls))  # charged when submitted
            self.desk.stats.in_flight += len(calls)
            await self._collect(job, calls)
        for submitted in count():
            await self._calm()
            if submitted >= self.endpoint.max_batch_jobs:
                raise RunStopped(
                    f"The run needs more than {submitted} successive batch jobs. Raise "
                    "max_batch_jobs, or turn batch off, and run the same command to go on."
                )
            await self._collect(*await self._patiently(self._submit))

    async def _calm(self) -> None:
        """Wait until there are calls, and no task can add to them."""
        while True:
            while not (self.queue and self.desk.quiet()):
                await self._sleep()
            waiting = len(self.queue)
            for _ in range(_CALM_TURNS):  # for a clock just woken, or a replicate just started
                await asyncio.sleep(0)
            if len(self.queue) == waiting and self.desk.quiet():
                return

    def _fill(self) -> dict[Call, bytes]:
        """Reserve the earliest calls that fit in a job and in the budget."""
        bodies: dict[Call, bytes] = {}
        room = _MOST_BYTES
        self.queue.sort()
        for _, _, call in self.queue[: self._most]:
            body = self._encode(call)
            room -= len(body)
            if room < 0 or not self._reserve(call):
                break
            bodies[call] = body
        return bodies

    async def _submit(self) -> tuple[str, list[Call]]:
        while not (bodies := self._fill()):
            await self._sleep()
        billed = False
        try:
            order = await self._jobs.prepare({call.key: body for call, body in bodies.items()})
            self.desk.ledger.save()
            billed = True
            job = await self._jobs.create(order)
        except BaseException as error:
            billed = billed and (error.billed if isinstance(error, Fault) else True)
            for call in bodies:
                self._settle(call, None if billed else Usage(0, 0), sent=billed)
            raise
        self.desk.ledger.open_job(job, self._owner, _pack(list(bodies)))
        self.desk.stats.batch_jobs += 1
        log(logging.INFO, "job_submitted", model=self.endpoint.name, job=job, calls=len(bodies))
        return job, list(bodies)

    async def _collect(self, job: str, calls: list[Call]) -> None:
        pause, longest = _POLL_SECONDS
        while (ending := await self._patiently(lambda: self._ending(job, calls))) is None:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, longest)
        answered, errors = set(), []
        for call in calls:
            try:
                if self._take(call, ending):
                    answered.add(call.key)
            except RunStopped as error:  # once the other replies are safe
                errors.append(error)
        self.queue = sorted(entry for entry in self.queue if entry[2].key not in answered)
        self.desk.ledger.close_job(job)
        self.desk.flush()
        log(logging.INFO, "job_collected", job=job, calls=len(calls), answered=len(answered))
        if "token_limit_exceeded" in (ending.problem or "") and len(calls) > 1:
            self._most = len(calls) // 2  # the account may queue only so many tokens
        elif ending.problem:
            problem = self.provider.address.scrub(ending.problem)
            raise RunStopped(f"Batch job {job} {problem}. Run the same command to go on.")
        if errors:
            raise errors[0]

    async def _ending(self, job: str, calls: list[Call]) -> Ending | None:
        try:
            return await self._jobs.ending(job)
        except Fault as fault:
            if fault.status != 404:
                raise
        # A key of another project gives 404 too, so the job is not given up unasked.
        raise RunStopped(
            f"Batch job {job} was not found. Use the key that submitted it. If its results have "
            f"expired, run once with batch off, which sends its {len(calls)} calls again."
        )

    def _take(self, call: Call, ending: Ending) -> bool:
        """Settle one call of a job, and say whether it was answered."""
        if call.key not in ending.responses:
            self._settle(call, Usage(0, 0), sent=False)
            return False
        try:
            answer = answer_in(self.provider, *ending.responses[call.key], {})
        except Fault as fault:
            self._reject(call, fault, 0.0)
            return False
        return self._accept(call, answer)

    async def _patiently(self, step: Callable[[], Awaitable[T]]) -> T:
        began, faults = time.monotonic(), 0
        while True:
            try:
                result = await step()
            except Fault as fault:
                faults += 1
                await asyncio.sleep(self._delay(fault, faults, time.monotonic() - began))
            else:
                self._reached, self.desk.stats.trouble = True, None
                return result


def _pack(calls: list[Call]) -> bytes:
    """All that is needed to store a job's replies, even those that a later run does not ask for."""
    rows = [(c.key, c.frame.decode(), tuple(c.request), c.adapted, c.reserved) for c in calls]
    return zlib.compress(orjson.dumps(rows, default=dict), 1)


def _unpack(record: bytes) -> list[Call]:
    return [
        Call(key, frame.encode(), Request(*request), tuple(adapted), reserved)
        for key, frame, request, adapted, reserved in orjson.loads(zlib.decompress(record))
    ]
