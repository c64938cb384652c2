"""OpenAI's and Anthropic's batch APIs, over httpx."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import httpx
import orjson

from vaxdes.gateway.faults import Fault, decode, fault_in
from vaxdes.gateway.providers import Anthropic, Json, OpenAI, Provider

_ANTHROPIC_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
}


class Ending(NamedTuple):
    """A job that is over. Calls missing from `responses` were not run, and not billed."""

    responses: dict[str, tuple[int, Any]]  # each key's status and body
    problem: str | None = None  # why the job as a whole did not run to its end


class Jobs:
    """The steps of a job. Each raises Fault, and only `create` costs money."""

    def __init__(self, provider: Provider, client: httpx.AsyncClient, url: str) -> None:
        self._provider, self._client, self._url = provider, client, url

    async def prepare(self, bodies: Mapping[str, bytes]) -> Json:
        """The order for a job of these calls, by key."""
        raise NotImplementedError

    async def create(self, order: Json) -> str:
        """Start a job, and return its id."""
        headers = {"Content-Type": "application/json"}
        job = await self._object("POST", "/batches", content=orjson.dumps(order), headers=headers)
        return str(job["id"])

    async def ending(self, job: str) -> Ending | None:
        """How the job ended, if it has."""
        raise NotImplementedError

    async def _object(self, method: str, path: str, **options: Any) -> Json:
        data = decode(await self._send(method, path, **options))
        if not isinstance(data, dict) or "id" not in data:
            raise fault_in(self._provider.address, 200, data, {})
        return data

    async def _lines(self, path: str) -> list[Json]:
        lines = [decode(line) for line in (await self._send("GET", path)).splitlines() if line]
        if not all(isinstance(line, dict) and "custom_id" in line for line in lines):
            raise Fault("a job's results came garbled")
        return lines

    async def _send(self, method: str, path: str, **options: Any) -> bytes:
        try:
            response = await self._client.request(method, self._url + path, **options)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise Fault(type(error).__name__, billed=False, connected=False) from None
        except httpx.RequestError as error:
            raise Fault(f"the connection broke: {type(error).__name__}") from None
        if not response.is_success:
            data = decode(response.content)
            raise fault_in(self._provider.address, response.status_code, data, response.headers)
        return response.content


class OpenAIJobs(Jobs):
    _ROUTE = "/v1/chat/completions"

    async def prepare(self, bodies: Mapping[str, bytes]) -> Json:
        call = {"method": "POST", "url": self._ROUTE}
        lines = b"".join(
            orjson.dumps({"custom_id": key, **call, "body": orjson.Fragment(body)}) + b"\n"
            for key, body in bodies.items()
        )
        upload = {"file": ("vaxdes.jsonl", lines, "application/jsonl")}
        file = await self._object("POST", "/files", data={"purpose": "batch"}, files=upload)
        return {"input_file_id": file["id"], "endpoint": self._ROUTE, "completion_window": "24h"}

    async def ending(self, job: str) -> Ending | None:
        state = await self._object("GET", f"/batches/{job}")
        if state["status"] not in ("completed", "failed", "expired", "cancelled"):
            return None
        responses = {}
        for file in filter(None, (state.get("output_file_id"), state.get("error_file_id"))):
            for line in await self._lines(f"/files/{file}/content"):
                if response := line.get("response"):
                    responses[line["custom_id"]] = (response["status_code"], response.get("body"))
        if state["status"] == "failed":
            first = ((state.get("errors") or {}).get("data") or [{}])[0]
            return Ending(responses, f"failed: {first.get('message')} ({first.get('code')})")
        return Ending(responses, "was canceled" if state["status"] == "cancelled" else None)


class AnthropicJobs(Jobs):
    async def prepare(self, bodies: Mapping[str, bytes]) -> Json:
        lines = [
            {"custom_id": key, "params": orjson.Fragment(body)} for key, body in bodies.items()
        ]
        return {"requests": lines}

    async def ending(self, job: str) -> Ending | None:
        state = await self._object("GET", f"/batches/{job}")
        if state["processing_status"] != "ended":
            return None
        responses = {}
        # Not `results_url`: the key goes only to the address that it was named for.
        for line in await self._lines(f"/batches/{job}/results"):
            result = line["result"]
            if result["type"] == "succeeded":
                responses[line["custom_id"]] = (200, result["message"])
            elif result["type"] == "errored":  # never billed, like a 529
                status = _ANTHROPIC_STATUSES.get(result["error"]["error"]["type"], 529)
                responses[line["custom_id"]] = (status, result["error"])
        return Ending(responses, "was canceled" if state.get("cancel_initiated_at") else None)


def jobs_for(provider: Provider, client: httpx.AsyncClient) -> Jobs:
    """The batch API that goes with a wire format."""
    if isinstance(provider, Anthropic):
        return AnthropicJobs(provider, client, provider.url())
    assert isinstance(provider, OpenAI)
    return OpenAIJobs(provider, client, provider.root())
