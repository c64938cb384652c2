"""Writing a results folder: one writer at a time, and nothing lost or left looking finished."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from vaxdes.core.errors import InputError, RunStopped
from vaxdes.core.hints import listing
from vaxdes.results.manifest import INPUTS, MANIFEST, REPORT, Design, Manifest, versions

_WORK, _LOCK = ".vaxdes-work", ".vaxdes-lock"
_COPIES = "[0-9a-f]" * 16  # each copied input is in a folder named by its hash


def table_path(folder: Path, name: str) -> Path:
    """Where a folder keeps a table."""
    return folder / f"{Path(name).name}.parquet"


class Folder:
    """New files are made in `work`. Earlier tables stay until all the new ones are written."""

    def __init__(self, path: Path) -> None:
        self.path, self.work = path, path / _WORK
        self.earlier = Manifest.read(path) if (path / MANIFEST).exists() else None
        if self.earlier is None:
            taken = [*path.glob("*.parquet"), path / REPORT, path / INPUTS]
            self._refuse_foreign([each for each in taken if each.exists()])
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir()

    def _refuse_foreign(self, paths: list[Path]) -> None:
        if paths:
            raise InputError(
                f"{self.path} holds {listing(sorted(path.name for path in paths))}, which vaxdes "
                "did not write and will not replace. Choose another folder."
            )

    def require_extension(self, design: Design) -> None:
        """Refuse a study that would not give back everything that the folder holds."""
        if self.earlier is None or (held := self.earlier.holds) is None:
            return
        lost = [
            f"{part} {'has changed' if part in design.parts else 'is missing'}"
            for part, fingerprint in held.parts.items()
            if design.parts.get(part) != fingerprint
        ]
        if held.replicates > design.replicates:
            lost.append(f"it has {held.replicates} replicates, not {design.replicates}")
        if (then := self.earlier.versions.get("vaxdes")) != versions()["vaxdes"]:
            lost.append(f"vaxdes {then} wrote it")  # whose rules and prompts may have differed
        if lost:
            raise InputError(
                f"{self.path} holds other results ({listing(lost, 3)}). "
                "Choose another folder, or replace them with --overwrite."
            )

    def begin(self, manifest: Manifest) -> None:
        if self.earlier:
            manifest.tables, manifest.holds = self.earlier.tables, self.earlier.holds
        self.write(manifest)
        with suppress(FileNotFoundError):
            (self.path / REPORT).replace(self.work / REPORT)

    def stop(self, manifest: Manifest, error: BaseException) -> None:
        """Record a stop. A mistake in the input leaves finished results as they were."""
        earlier = self.earlier
        intact = earlier and earlier.status == "complete" and manifest.holds is earlier.holds
        if earlier and intact and isinstance(error, InputError):
            with suppress(FileNotFoundError):
                (self.work / REPORT).replace(self.path / REPORT)
            manifest = earlier
        self.write(manifest)

    def write(self, manifest: Manifest) -> None:
        (self.work / MANIFEST).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
        (self.work / MANIFEST).replace(self.path / MANIFEST)

    def commit(
        self, manifest: Manifest, design: Design, tables: Mapping[str, pl.LazyFrame]
    ) -> None:
        """Put the tables and the copied inputs in place. The manifest still says `running`."""
        new = [table_path(self.path, name) for name in tables if name not in manifest.tables]
        self._refuse_foreign([path for path in new if path.exists()])
        for name, rows in tables.items():
            rows.sink_parquet(table_path(self.work, name))
        stale = set(manifest.tables) - set(tables)
        manifest.tables, manifest.holds = sorted({*stale, *tables}), design
        self.write(manifest)
        for name in tables:
            table_path(self.work, name).replace(table_path(self.path, name))
        for name in stale:
            table_path(self.path, name).unlink(missing_ok=True)
        manifest.tables = sorted(tables)
        for copy in (self.path / INPUTS).glob(_COPIES):  # a user may have put files beside them
            shutil.rmtree(copy)
        for copy in (self.work / INPUTS).glob(_COPIES):
            (self.path / INPUTS).mkdir(exist_ok=True)
            copy.replace(self.path / INPUTS / copy.name)


@contextmanager
def writing(path: Path) -> Iterator[Folder]:
    """Hold a folder against other writers. A lock dies with its process."""
    lock = FileLock(path / _LOCK, blocking=False)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another vaxdes is writing to {path}.") from None
    except OSError as error:
        raise InputError(f"Cannot write results to {path}: {error.strerror}.") from None
    try:
        yield Folder(path)
    except (OSError, pl.exceptions.ComputeError) as error:
        if not isinstance(error, OSError) and "os error" not in str(error):
            raise
        raise RunStopped(
            f"Cannot write results to {path}: {error}. The same command goes on from here."
        ) from error
    finally:
        shutil.rmtree(path / _WORK, ignore_errors=True)
        with suppress(OSError):
            lock.release()
