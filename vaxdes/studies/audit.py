"""Every prompt and reply behind a conversation."""

import polars as pl

from vaxdes.core.errors import InputError
from vaxdes.core.hints import suggest
from vaxdes.gateway.cache import exchanges
from vaxdes.results.results import Results

_ROLES = pl.List(pl.Struct({"role": pl.String, "content": pl.String}))


def audit(
    results: Results, conversation: str, arm: str | None = None, replicate: int | None = None
) -> pl.DataFrame:
    """A row for each call, in order. An event's name gives the calls of those who heard it."""
    where = {"arm": arm, "replicate": replicate}
    where = {column: value for column, value in where.items() if value is not None}
    calls = results.scan("calls").filter(occasion=conversation, **where).collect()
    if calls.is_empty():
        raise InputError(_why_none(results, conversation, where))
    if results.replies is None:
        raise InputError("The file of replies, replies.sqlite, is missing from these results.")
    found = exchanges(results.replies, calls["key"])
    if lost := set(calls["key"]) - found.keys():
        raise InputError(f"{results.replies} lacks {len(lost)} of this conversation's replies.")
    talks = [found[key] for key in calls["key"]]
    return calls.with_columns(
        pl.Series("model", [each.model for each in talks]),
        pl.Series("prompt", [each.messages for each in talks], _ROLES),
        pl.Series("reply", [each.reply.text for each in talks], pl.String),
        pl.Series("finish", [each.reply.finish for each in talks]),
    )


def _why_none(results: Results, conversation: str, where: dict[str, str | int | None]) -> str:
    occasions = results.scan("calls").select("occasion").head(5000).collect().to_series()
    if occasions.is_empty():
        return f"These results come from {results.manifest.model}, and no prompt was sent."
    place = "".join(f", {column} {value}" for column, value in where.items())
    hint = "" if conversation in occasions else suggest(conversation, occasions.unique().sort())
    return f"No call was made for '{conversation}'{place}. {hint}".strip()
