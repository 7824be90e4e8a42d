"""The JSON Schema of a result, and the same shape as an Arrow schema."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from shelfread.results import VERSION, Failure, Reading

if TYPE_CHECKING:
    import pyarrow

ROW_GROUP = 200
# Arrow takes only Unicode, so the escape of a lone surrogate is kept as text. An escaped backslash starts none.
BACKSLASH = re.compile(r"\\\\|\\(?=ud)")


def json_schema() -> dict[str, Any]:
    choices, parts = msgspec.json.schema_components([Reading, Failure])
    for name in ("Reading", "Failure"):
        parts[name]["properties"] = {"version": {"const": VERSION}} | parts[name]["properties"]
        parts[name]["required"] = ["version", *parts[name]["required"]]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "shelfread result",
        "anyOf": list(choices),
        "$defs": parts,
    }


def arrow_type(kind: msgspec.inspect.Type) -> pyarrow.DataType:
    import pyarrow

    match kind:
        case msgspec.inspect.DataclassType():
            return pyarrow.struct([(field.name, arrow_type(field.type)) for field in kind.fields])
        case msgspec.inspect.UnionType():
            return arrow_type(kind.types[0])
        case msgspec.inspect.VarTupleType():
            return pyarrow.list_(arrow_type(kind.item_type))
        case msgspec.inspect.TupleType():
            return pyarrow.list_(arrow_type(kind.item_types[0]))
        case msgspec.inspect.IntType():
            return pyarrow.int64()
        case msgspec.inspect.FloatType():
            return pyarrow.float64()
    return pyarrow.string()


def write_parquet(results: Iterable[Reading | Failure], file: BinaryIO) -> None:
    """A row for each result, with the fields of its JSON form."""
    import pyarrow.json
    import pyarrow.parquet

    schema = pyarrow.schema([("version", pyarrow.int64()), *arrow_type(msgspec.inspect.type_info(Reading))])
    lines = (BACKSLASH.sub(r"\\\\", result.to_json()).encode() for result in results)
    parsing = pyarrow.json.ParseOptions(explicit_schema=schema)
    with pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        while group := b"\n".join(islice(lines, ROW_GROUP)):
            # Arrow parses JSON faster than it converts Python's objects, for which it would also import pandas.
            one_block = pyarrow.json.ReadOptions(use_threads=False, block_size=len(group) + 1)
            writer.write_table(pyarrow.json.read_json(pyarrow.BufferReader(group), one_block, parsing))
