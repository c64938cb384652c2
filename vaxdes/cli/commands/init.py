"""`vaxdes init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from vaxdes.cli.output import say


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put it.")]) -> None:
    """Write an example scenario."""
    from vaxdes.scenario import starting

    path = starting.init(folder)
    words = ["vaxdes", "compare", path.as_posix(), "--out", (path.parent / "study").as_posix()]
    say(f"Wrote {path}. Next:\n  {shlex.join(words)}")
