"""Structured logs of model calls: silent until someone asks for them."""

import logging
import sys
from typing import Any

_NAME = "vaxdes"


def log(level: int, event: str, **facts: Any) -> None:
    """Emit an event on the standard logger `vaxdes`, if it has a handler."""
    logger = logging.getLogger(_NAME)
    if logger.hasHandlers() and logger.isEnabledFor(level):
        logger.log(level, "%s %s", event, facts, extra={"event": event, "facts": facts})


def show_logs(*, json: bool = False, level: int = logging.INFO) -> None:
    """Write events to standard error through structlog, as text or as a JSON object per line."""
    import structlog

    def unpack(_: Any, __: str, entry: Any) -> Any:
        record = entry["_record"]
        return (
            entry | getattr(record, "facts", {}) | {"event": vars(record).get("event", record.msg)}
        )

    text = structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty())
    render = structlog.processors.JSONRenderer() if json else text
    stamps: list[Any] = [structlog.stdlib.add_log_level, structlog.processors.TimeStamper("iso")]
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(render, foreign_pre_chain=[unpack, *stamps])
    )
    logger = logging.getLogger(_NAME)
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(level)
