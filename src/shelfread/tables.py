"""Lists and tables as people save them: text, CSV, TSV, spreadsheets and Parquet."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from shelfread.errors import ShelfreadError

MAX_BYTES = 500_000_000
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
SEPARATORS = "\t;,|"
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
HEADER_WITHIN = 20  # rows; titles and notes may stand above a header
NUMBER = re.compile(r"[-+]?(\d[\d.,' \u00a0\u202f]*|[.,]\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Table:
    path: Path
    rows: list[list[str]]  # of one width; an empty row stays, so that a row's number is its place in the file
    is_list: bool  # plain lines of text, which have no header

    def header(self, names: Mapping[str, Collection[str]], required: str) -> tuple[int, dict[str, int]]:
        """The first row after the header, and the column of each role. With no header: 0 and nothing.

        `names` gives each role's usual headers in `header_form`, the most telling first.
        """
        best: tuple[int, dict[str, int]] = 0, {}
        for number, row in enumerate([] if self.is_list else self.rows[:HEADER_WITHIN], 1):
            cells = [header_form(cell) for cell in row]
            found = {role: [cells.index(name) for name in usual if name in cells] for role, usual in names.items()}
            columns = {role: places[0] for role, places in found.items() if places}
            if required in columns and len(columns) > len(best[1]):
                best = number, columns
        return best

    def text_columns(self) -> list[int]:
        """The columns that hold more text than numbers."""
        columns = enumerate(zip(*self.rows[:1000], strict=True))
        return [index for index, cells in columns if sum(-1 if NUMBER.fullmatch(c) else 1 for c in cells if c) > 0]

    def error(self, row: int, cause: str) -> ShelfreadError:
        return ShelfreadError(f"{self.path}, row {row + 1}: {cause}")


def header_form(cell: str) -> str:
    """`Price (EUR)` and `product_name` become `price` and `productname`."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", cell[:100].casefold())


def read_table(path: Path) -> Table:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ShelfreadError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB")
        suffix = path.suffix.lower()
        reader = spreadsheet_rows if suffix in SPREADSHEETS else parquet_rows if suffix == ".parquet" else text_rows
        rows = reader(path)
    except (OSError, ValueError, csv.Error) as error:
        raise ShelfreadError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    width = max(max(map(len, rows), default=0), 1)
    if width * len(rows) > MAX_BYTES:
        raise ShelfreadError(f"{path}: {len(rows)} rows of up to {width} cells are more than a table may hold")
    for row in rows:
        row += [""] * (width - len(row))
    return Table(path, rows, reader is text_rows and width == 1 and suffix not in (".csv", ".tsv"))


def text_rows(path: Path) -> list[list[str]]:
    import charset_normalizer

    decoded = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=1.0).best()
    text = str(decoded).lstrip("\ufeff\x00").rstrip("\x00\x1a")
    if decoded is None or "\x00" in text:
        raise ValueError("not a text file")
    tabular = path.suffix.lower() in (".csv", ".tsv")
    separator = max(SEPARATORS, key=lambda separator: regularity(text[:65536], separator, tabular))
    if not regularity(text[:65536], separator, tabular):
        if not tabular:
            return [[cell_text(line)] for line in text.splitlines()]
        separator = "\t"
    return [list(map(cell_text, row)) for row in split(text, separator)]


def split(text: str, separator: str) -> "csv._reader":  # type: ignore[name-defined]
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=separator != "\t")


def regularity(sample: str, separator: str, tabular: bool) -> float:
    """The share of rows that this separator cuts into the usual number of cells; 0 if it separates no columns."""
    if separator == "," and not tabular:
        sample = re.sub(r"(?<=\d),(?=\d)", ".", sample)  # a list of prices or sizes is no table
    counts = Counter(len(row) for row in itertools.islice(split(sample, separator), 200) if any(row))
    share = max((rows for cells, rows in counts.items() if cells > 1), default=0) / max(counts.total(), 1)
    return share if share >= 0.5 or separator == "\t" else 0


def cell_text(value: object) -> str:
    """Spreadsheets keep barcodes and ids as floats."""
    if isinstance(value, float):
        return "" if value != value else format(Decimal(f"{value:.15g}"), "f")
    return "" if value is None else " ".join(str(value).split())


def spreadsheet_rows(path: Path) -> list[list[str]]:
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_path(path)
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        sheet = max(sheets, key=lambda sheet: sheet.height)
    except python_calamine.CalamineError as error:
        raise ValueError(f"not a spreadsheet: {error}") from error
    return [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]


def parquet_rows(path: Path) -> list[list[str]]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise ValueError("Parquet needs the extra: pip install 'shelfread[parquet]'") from None
    table = pyarrow.parquet.read_table(path)
    columns = (map(cell_text, column.to_pylist()) for column in table.columns)
    return [list(table.column_names), *map(list, zip(*columns, strict=True))]


def number_in(cell: str) -> Decimal:
    """A number with a decimal point or comma, and any grouping of thousands. Raises ValueError if it is none.

    One separator before three digits, as in 1.299, counts as grouping.
    """
    if not NUMBER.fullmatch(cell):
        raise ValueError(cell)
    digits = re.sub(r"[' \u00a0\u202f]", "", cell)
    grouped = re.fullmatch(r"([-+]?[1-9]\d{0,2}([.,])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d*)?", digits)
    digits = digits if grouped is None else grouped[1].replace(grouped[2], "") + (grouped[3] or "")
    try:
        return Decimal(digits.replace(",", "."))
    except ArithmeticError:
        raise ValueError(cell) from None
