import pytest

from vaxdes.core.endpoint import Endpoint
from vaxdes.gateway.calls import Request
from vaxdes.gateway.gateway import Gateway

SCHEMA = {"type": "object", "properties": {"impact": {"enum": [-1, 0, 1]}}}


class Desk:
    """A stand-in, and gateways to it that share one results folder."""

    def __init__(self, server, folder):
        self.server, self.file = server, folder / "replies.sqlite"

    def endpoint(self, name="openai/standin", **settings):
        url = self.server.base_url if name.startswith("openai") else self.server.url
        return Endpoint(**{"name": name, "base_url": url, **settings})

    def open(self, cache=None, offline=False, **settings):
        endpoints = {"dialogue": self.endpoint(**settings)}
        return Gateway(endpoints, cache or self.file, replies=self.file, offline=offline)

    def request(self, number=0, schema=False, **changes):
        messages = (
            {"role": "system", "content": "You are talking with a neighbor."},
            {"role": "user", "content": f"Question {number}"},
        )
        request = Request("dialogue", messages, 60, "1/0", 0.0, SCHEMA if schema else None)
        return request._replace(**changes)

    async def ask(self, requests=1, **settings):
        """The replies to these requests, or to so many; `stats` is left as the gateway's."""
        if isinstance(requests, int):
            requests = [self.request(number) for number in range(requests)]
        async with self.open(**settings) as gateway:
            self.stats = gateway.stats
            futures = [gateway.submit(request) for request in requests]
            return [await future.wait() for future in futures]


@pytest.fixture
def desk(server, tmp_path):
    return Desk(server, tmp_path)


@pytest.fixture
def in_turn(server):
    """Script the server's next outcomes, after which it answers as usual."""

    def script(*outcomes):
        remaining = iter(outcomes)
        server.script = lambda _: next(remaining, None)

    return script
