"""Errors that a user can act on. The command line prints them without a traceback."""

import importlib
from types import ModuleType


class VaxdesError(Exception):
    """The message names the cause and, where there is one, the fix."""

    exit_code = 1


class InputError(VaxdesError):
    """A scenario, file or option is wrong."""

    exit_code = 2


class RunStopped(VaxdesError):
    """The run cannot go on now. The same command resumes it."""

    exit_code = 3


class BudgetSpent(RunStopped):
    """One more call could exceed `max_calls` or `max_cost`."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs {error.name}, from the '{extra}' extra. "
            f'In the vaxdes folder, run: pip install ".[{extra}]"'
        ) from error
