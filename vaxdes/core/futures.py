"""Values that a model has yet to supply, and work that waits for them.

`start` runs a coroutine on the spot, and suspends it only at a `Future` that is not done.
Work whose inputs are ready therefore costs no task and no turn of the event loop, and the
same coroutine serves `rules` and a language model. A started coroutine may await other
coroutines and `Future`s, but nothing of asyncio's; asyncio code calls `wait`.
"""

import asyncio
import types
from collections.abc import Callable, Coroutine, Generator
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Future(Generic[T]):
    """A value or an error that is set once."""

    __slots__ = ("_waiters", "_work", "done", "error", "value")

    value: T
    _work: Coroutine[Any, Any, T]

    def __init__(self) -> None:
        self.done = False
        self.error: Exception | None = None
        self._waiters: list[Future[Any] | Callable[[Future[T]], object]] | None = None

    def __await__(self) -> Generator[Any, None, T]:
        if not self.done:
            yield self
        if self.error is not None:
            raise self.error
        return self.value

    @types.coroutine
    def settled(self) -> Generator[Any, None, None]:
        """Await this to wait until the future is done, without raising its error."""
        if not self.done:
            yield self

    def result(self) -> T:
        """The value of a future that is done, or its error raised."""
        if self.error is not None:
            raise self.error
        return self.value

    def resolve(self, value: T) -> None:
        """Set the value, and run all the work that can now advance before returning."""
        self.value = value
        self._finish()

    def fail(self, error: Exception) -> None:
        """Raise `error` in all the work that waits."""
        self.error = error
        self._finish()

    def when_done(self, waiter: "Future[Any] | Callable[[Future[T]], object]") -> None:
        """Call `waiter` with this future, which is not done yet, once it is."""
        if self._waiters is None:
            self._waiters = [waiter]
        else:
            self._waiters.append(waiter)

    async def wait(self) -> T:
        """Await this future from an asyncio task."""
        if not self.done:
            woken = asyncio.Event()
            self.when_done(lambda _: woken.set())
            await woken.wait()
        return self.result()

    def _advance(self) -> bool:
        """Run the work until it has to wait, and say whether it ended."""
        try:
            self._work.send(None).when_done(self)
        except StopIteration as end:
            self.value = end.value
        except Exception as error:
            self.error = error
        else:
            return False
        self.done = True
        del self._work
        return True

    def _finish(self) -> None:
        # A loop and not recursion: chains of minds are thousands of links long.
        self.done = True
        finished: list[Future[Any]] = [self]
        while finished:
            future = finished.pop()
            waiters, future._waiters = future._waiters, None
            for waiter in waiters or ():
                if not isinstance(waiter, Future):
                    waiter(future)
                elif waiter._advance():
                    finished.append(waiter)


def ready(value: T) -> Future[T]:
    """A future that is already done."""
    future: Future[T] = Future()
    future.value, future.done = value, True
    return future


def start(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Run `work` as far as it can go now, and return the future of its result."""
    future: Future[T] = Future()
    future._work = work
    future._advance()
    return future
