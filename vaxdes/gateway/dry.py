"""A gateway that sends nothing: it makes up replies and counts the calls, for an estimate."""

import asyncio
import re
from collections import Counter
from collections.abc import Coroutine, Mapping
from pathlib import Path
from random import Random
from typing import Any

import orjson

from vaxdes.core.endpoint import Endpoint
from vaxdes.core.futures import Future
from vaxdes.gateway.cache import call_for
from vaxdes.gateway.calls import Call, Reply, Request, Tier
from vaxdes.gateway.gateway import Gateway
from vaxdes.gateway.limits import CALM_TURNS

_MARKS = re.compile(r"[^\w ]+")


class DryGateway(Gateway):
    """Plays a terse model, which ends talk early and is never moved, or a wordy one.

    It answers in waves, as batch jobs do, so the waves count the longest chain of calls.
    """

    def __init__(self, endpoints: Mapping[Tier, Endpoint], wordy: bool) -> None:
        super().__init__(endpoints, Path())
        self.wordy = wordy
        self.counts: dict[Tier, Counter[str]] = {tier: Counter() for tier in self.endpoints}
        self.waves = self.jobs = 0
        self._wave: list[Call] = []

    def submit(self, request: Request) -> Future[Reply]:
        call = call_for((), request)
        if call.key not in self._waiting:
            self._waiting[call.key] = Future()
            self._wave.append(call)
        return self._waiting[call.key]

    def _released(self) -> None:
        """`serve` looks at every turn of the loop, and needs no waking."""

    async def serve(self, work: Coroutine[Any, Any, object]) -> None:
        """Answer until `work` is done."""
        task, calm = asyncio.create_task(work), 0
        while not task.done():
            await asyncio.sleep(0)
            calm = calm + 1 if self._wave and not self._holders else 0
            if calm > CALM_TURNS:
                self._answer_wave()
                calm = 0
        task.result()

    def _answer_wave(self) -> None:
        live = [call for call in self._wave if not self.endpoints[call.request.tier].batch]
        pooled = [call for call in self._wave if self.endpoints[call.request.tier].batch]
        wave, self._wave = (live, pooled) if live else (pooled, [])
        self.waves += 1
        self.jobs += not live
        for call in wave:
            request, draw = call.request, Random(int(call.key, 16))
            value = self._make_up(request.schema or {}, request, draw)
            text = orjson.dumps(value).decode() if request.schema else value
            counts = self.counts[request.tier]
            counts["calls"] += 1
            counts["prompt_bytes"] += sum(
                len(each["content"].encode()) for each in request.messages
            )
            counts["schema_bytes"] += len(orjson.dumps(request.schema, default=dict))
            counts["reply_bytes"] += len(text)
            counts["most_tokens"] += request.max_tokens
            self._waiting[call.key].resolve(Reply(call.key, text, "stop"))

    def _make_up(self, schema: Mapping[str, Any], request: Request, draw: Random) -> Any:
        if options := schema.get("enum"):
            return 0 if 0 in options and not self.wordy else draw.choice(options)
        match schema.get("type"):
            case "object":
                parts = schema["properties"].items()
                return {name: self._make_up(part, request, draw) for name, part in parts}
            case "array":
                length = max(request.max_tokens // 120, 2) if self.wordy else 2
                return [self._make_up(schema["items"], request, draw) for _ in range(length)]
            case "integer" | "number":
                return 0
            case "boolean":
                return False
        # Words of the prompt, so that talk is about the story and matches people's interests.
        prompt = request.messages[-1]["content"]
        length = (120 if schema else request.max_tokens * 5 // 2) if self.wordy else 20
        begin = draw.randrange(max(len(prompt) - length, 1))
        words = f"{draw.getrandbits(24):x} {_MARKS.sub(' ', prompt[begin : begin + length])}"
        return words if self.wordy or schema else f"{words} [END]"
