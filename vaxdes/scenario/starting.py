"""Writes a first scenario."""

from importlib.resources import files
from pathlib import Path

from vaxdes.core.errors import InputError
from vaxdes.core.paths import user_path


def init(folder: str | Path) -> Path:
    """Write an example as scenario.yaml in `folder`, and return its path. Never overwrites."""
    path = user_path(folder) / "scenario.yaml"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(files("vaxdes.scenario").joinpath("example.yaml").read_bytes())
    except FileExistsError as error:
        raise InputError(f"{error.filename} already exists. Choose another folder.") from error
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    return path
