import pytest

from vaxdes.core.futures import Future, ready, start


async def plus_one(future):
    return await future + 1


def test_work_whose_inputs_are_ready_is_done_at_once():
    assert start(plus_one(ready(1))).result() == 2


def test_a_long_chain_resolves_without_recursion():
    first = last = Future()
    for _ in range(20_000):
        last = start(plus_one(last))
    assert not last.done
    first.resolve(0)
    assert last.result() == 20_000


async def test_an_error_reaches_all_who_wait():
    first = Future()
    last = start(plus_one(start(plus_one(first))))
    first.fail(KeyError("lost"))
    with pytest.raises(KeyError, match="lost"):
        await last.wait()
