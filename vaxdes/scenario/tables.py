"""Settings that name a table: a file, or from Python a polars frame."""

from collections.abc import Mapping
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import GetPydanticSchema, ValidatorFunctionWrapHandler
from pydantic_core import core_schema

from vaxdes.scenario.references import InputPath

if TYPE_CHECKING:
    import polars as pl


class Frame:
    """A table given from Python. Frames with the same content are equal."""

    def __init__(self, table: "pl.DataFrame") -> None:
        self.table = table.clone()
        self.digest = blake2b(table.write_ndjson().encode(), digest_size=16).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frame) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<frame {self.digest[:12]}>"


def graph_tables(graph: Any) -> dict[str, Any]:
    """A networkx graph as the `file` and `nodes` of a network."""
    ties = [{**data, "source": a, "target": b} for a, b, data in graph.edges(data=True)]
    nodes = [{**data, "id": node} for node, data in graph.nodes(data=True)]
    return {"file": _from_rows(ties, "source", "target"), "nodes": _from_rows(nodes, "id")}


def _from_rows(rows: list[Mapping[Any, Any]], *first: str) -> Frame:
    import polars as pl

    def cell(value: Any) -> str | None:
        if isinstance(value, list | set | frozenset):
            return ", ".join(sorted(map(str, value)))
        return None if value is None else str(value)

    names = dict.fromkeys([*first, *(name for row in rows for name in row)])
    columns = {str(name): [cell(row.get(name)) for row in rows] for name in names}
    return Frame(pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)))


def _path_or_frame(value: Any, as_path: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(value, Frame):
        return value
    return Frame(value) if hasattr(value, "write_ndjson") else as_path(value)


if TYPE_CHECKING:
    TableSource = Path | Frame
else:
    TableSource = Annotated[
        Path | Frame,
        GetPydanticSchema(
            lambda _, handler: core_schema.no_info_wrap_validator_function(
                _path_or_frame,
                handler.generate_schema(InputPath),
                serialization=core_schema.plain_serializer_function_ser_schema(
                    lambda value, info: str(value) if info.mode_is_json() else value, info_arg=True
                ),
            )
        ),
    ]
