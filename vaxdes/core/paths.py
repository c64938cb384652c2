"""Paths as an analyst gives them."""

import os
from pathlib import Path

File = str | os.PathLike[str]


def user_path(path: File) -> Path:
    """A path in which `~` is the home folder."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises for an unknown user)
