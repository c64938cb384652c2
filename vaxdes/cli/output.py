"""Printing, in which a user's or a model's text is never read as markup or terminal codes."""

import re
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
_DASHES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}", "--")


def _printable(text: str) -> str:
    return re.sub(_CONTROL, "\ufffd", text.translate(_DASHES))  # a sign must survive any encoding


def say(text: str = "") -> None:
    """Print to standard output."""
    print(_printable(text), flush=True)


def warn(text: str) -> None:
    """Print to standard error."""
    print(_printable(text), file=sys.stderr, flush=True)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "" if value is None else str(value)


def show(frame: "pl.DataFrame") -> None:
    """Print a small table, all of it."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(width=None if sys.stdout.isatty() else 200, highlight=False)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, kind in frame.schema.items():
        title = Text(_printable(name))
        table.add_column(title, justify="right" if kind.is_numeric() else "left", overflow="fold")
    for row in frame.iter_rows():
        table.add_row(*(Text(_printable(_cell(value))) for value in row))
    console.print(table)


def emit_json(data: Any) -> None:
    """Print data as JSON, in which a number that is not finite is null."""
    from pydantic_core import to_json

    print(to_json(data, indent=1, ensure_ascii=True, inf_nan_mode="null", fallback=str).decode())
