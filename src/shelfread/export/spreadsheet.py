"""CSV that a spreadsheet opens without running or reshaping any of its text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from shelfread.export.rows import Row

# Both are also used by the report's script, so they keep to what JavaScript's patterns share with Python's.
FORMULA = re.compile(r"^[\s]*[=+\-@]|^[\t\r]")
RESHAPED = re.compile(r"^(0[0-9]+|[0-9]{12,}|[0-9]+[eE][0-9]+|[0-9]{1,2}[/-][0-9]{1,4})$")


def cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    return f'="{value}"' if RESHAPED.fullmatch(value) else f"'{value}" if FORMULA.match(value) else value


def as_csv(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    """Line by line. Without the byte order mark, Excel would not take it for UTF-8."""
    yield "\ufeff" + ",".join(columns) + "\r\n"
    for row in rows:
        csv.writer(line := io.StringIO()).writerow(cell(row[column]) for column in columns)
        yield line.getvalue()
