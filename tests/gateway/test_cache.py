import asyncio
import sqlite3
from contextlib import closing

import pytest

from vaxdes.core.endpoint import Endpoint
from vaxdes.core.errors import InputError, RunStopped
from vaxdes.gateway import local
from vaxdes.gateway.cache import exchanges
from vaxdes.gateway.gateway import Gateway


async def test_a_rerun_and_a_duplicate_send_nothing(desk, server):
    first = await desk.ask([desk.request(1), desk.request(2), desk.request(1)])
    assert (desk.stats.sent, desk.stats.cached, first[0]) == (2, 1, first[2])
    again = await desk.ask([desk.request(1, time=9.0)], concurrency=3, timeout_seconds=5)
    assert (again, len(server.requests)) == (first[:1], 2)


async def test_all_that_affects_an_answer_is_in_the_key(desk):
    changes = [{}, {"sample": "1/1"}, {"max_tokens": 61}, {"logprobs": True}, {"schema": True}]
    replies = await desk.ask([desk.request(**change) for change in changes])
    for settings in ({"temperature": 0}, {"name": "openai/b"}, {"reasoning_effort": "low"}):
        replies += await desk.ask(**settings)
    assert len({reply.key for reply in replies}) == 8


async def test_a_named_identity_survives_a_change_of_address(desk, server):
    first = await desk.ask(identity="llama")
    assert await desk.ask(identity="llama", base_url=f"{server.url}/moved") == first
    assert len(server.requests) == 1


async def test_the_first_stored_reply_wins(desk, server, in_turn):
    in_turn("one", "two")
    server.latency, server.sigma = 0.05, 0.0
    first, second = await asyncio.gather(desk.ask(), desk.ask())
    assert (len(server.requests), first) == (2, second)


async def test_the_folder_gets_every_reply_used_and_no_other(desk, tmp_path):
    shared = tmp_path / "shared.sqlite"
    async with Gateway({"dialogue": desk.endpoint()}, shared) as gateway:
        _, unused = [await gateway.submit(desk.request(number)).wait() for number in (0, 7)]
    replies = await desk.ask(2, cache=shared)
    assert (desk.stats.sent, desk.stats.cached) == (1, 1)
    shared.unlink()
    assert await desk.ask(2, offline=True) == replies
    found = exchanges(desk.file, [reply.key for reply in (*replies, unused)])
    assert set(found) == {reply.key for reply in replies}
    exchange = found[replies[1].key]
    assert (exchange.messages, exchange.reply) == (list(desk.request(1).messages), replies[1])


async def test_replay_needs_no_weights_and_sends_nothing(desk, server, monkeypatch):
    replies = await desk.ask(identity="local 1234")
    monkeypatch.setattr(local, "identity", lambda name: "1234")
    monkeypatch.delattr(local, "serve")
    endpoints = {"dialogue": Endpoint(name="local")}
    async with Gateway(endpoints, desk.file) as gateway:
        assert [await gateway.submit(desk.request()).wait()] == replies
    monkeypatch.delattr(local, "identity")
    before = desk.file.read_bytes()
    async with Gateway(endpoints, desk.file, offline=True) as gateway:
        assert [await gateway.submit(desk.request()).wait()] == replies
        with pytest.raises(RunStopped, match="has no reply"):
            await gateway.submit(desk.request(1)).wait()
    assert (len(server.requests), desk.file.read_bytes()) == (1, before)


@pytest.mark.parametrize(
    ("sql", "message"),
    [("PRAGMA user_version = 99", "newer vaxdes"), ("PRAGMA application_id = 0", "not a vaxdes")],
)
async def test_a_newer_or_foreign_file_is_refused_untouched(desk, sql, message):
    await desk.ask()
    with closing(sqlite3.connect(desk.file)) as db:
        db.execute(sql)
    before = desk.file.read_bytes()
    with pytest.raises(InputError, match=message):
        await desk.ask()
    assert desk.file.read_bytes() == before


async def test_a_file_of_another_kind_is_refused(desk):
    desk.file.write_text("name: a scenario given by mistake\n" * 9)
    with pytest.raises(InputError, match="not a vaxdes cache"):
        await desk.ask()
