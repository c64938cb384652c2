"""The report's sections. Each module here is one, with the template `templates/sections/NAME.html`.

A module has `TITLE`, `ORDER`, the `TABLES` without which it is left out, and `build(view)`, which
returns the template's variables, or None if there is nothing to show. Those under `charts`, a
dict by name, are also the charts that Python users get and that are saved as files.
"""

import importlib
import pkgutil
from collections.abc import Iterator
from typing import Any, NamedTuple

from vaxdes.report.view import View

Content = dict[str, Any]


class Section(NamedTuple):
    name: str
    title: str
    content: Content


def build_sections(view: View) -> Iterator[Section]:
    """Each section that these results have something for, in order."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    modules = {name: importlib.import_module(f"{__name__}.{name}") for name in names}
    for name, module in sorted(modules.items(), key=lambda item: item[1].ORDER):
        if set(module.TABLES) <= set(view.results.names) and (content := module.build(view)):
            yield Section(name, module.TITLE, content)
