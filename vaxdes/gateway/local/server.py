"""Runs llama.cpp's server in a child process, for as long as it is needed."""

import asyncio
import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from vaxdes.core.errors import InputError, RunStopped
from vaxdes.gateway.local.weights import require_extra, weights

SLOTS = 1
"""The most calls served at once. More slots write faster but read no faster, and each has to
read the shared examples for itself, which costs a short run more than it gains."""
CONTEXT = 4096
"""Tokens of prompt and reply in one call."""


class Server(NamedTuple):
    """A running model that speaks OpenAI's chat protocol."""

    base_url: str  # on loopback, ending in /v1
    api_key: str


@asynccontextmanager
async def serve(name: str, slots: int = SLOTS, **tuning: Any) -> AsyncIterator[Server]:
    """Serve `name` to at most `slots` calls at once; further calls queue.

    `tuning` replaces llama.cpp's own settings, for benchmarks.
    """
    path, key = weights(name), secrets.token_urlsafe()
    require_extra()
    settings = _settings(min(slots, SLOTS)) | tuning | {"path": str(path), "api_keys": [key]}
    with tempfile.TemporaryFile() as log, _start(log) as child:
        assert child.stdin and child.stdout
        try:
            # Through the pipe, since other users can read a command line.
            child.stdin.write(json.dumps(settings).encode() + b"\n")
            # A thread, since a notebook's event loop on Windows cannot watch a process.
            address = await asyncio.to_thread(child.stdout.readline)
            if not address:
                raise _failure(path, child.wait(), log)
            yield Server(f"{address.decode().strip()}/v1", key)
        finally:
            child.kill()


def _settings(slots: int) -> dict[str, Any]:
    return {
        "hostnames": ["127.0.0.1"],
        "port": 0,  # any free one
        "n_parallel": slots,
        "n_ctx": slots * CONTEXT,
        "cache_ram_mib": 1536,  # earlier prompts, kept for their prefixes
        "slot_prompt_similarity": 0,  # look among all of those, not only in idle slots
        "flash_attn_type": 0,  # off: on a processor it writes more slowly
        "verbosity": 1,  # errors only
        "ui": False,
        "endpoint_slots": False,
        "warmup": False,
    }


def _start(log: IO[bytes]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", str(Path(__file__).with_name("child.py"))],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        env=os.environ | {"OMP_WAIT_POLICY": "PASSIVE"},  # spinning threads starve the simulation
        # Ctrl-C is for the parent, which lets calls in flight end first.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _failure(path: Path, status: int, log: IO[bytes]) -> Exception:
    log.seek(0)
    said = "\n".join(log.read().decode(errors="replace").splitlines()[:5])
    if status == 1:
        return InputError(f"llama.cpp could not load {path}. It said:\n{said}")
    return RunStopped(
        f"llama.cpp ended with status {status} while loading {path}. "
        f"It may be short of memory, or this processor may lack AVX2.\n{said}"
    )
