"""Lists and tables as people save them: text, CSV, TSV, spreadsheets and Parquet."""

import csv
import io
import itertools
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from shelfread.errors import ShelfreadError

MAX_BYTES, MAX_ROWS, MAX_CELLS = 500_000_000, 5_000_000, 50_000_000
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
        check_bytes(path.stat().st_size)
        suffix = path.suffix.lower()
        reader = spreadsheet_rows if suffix in SPREADSHEETS else parquet_rows if suffix == ".parquet" else text_rows
        rows, width = [], 1
        for row in reader(path):
            rows.append(row)
            check_shape(len(rows), width := max(width, len(row)))
    except (OSError, ValueError, csv.Error) as error:
        raise ShelfreadError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    for row in rows:
        row += [""] * (width - len(row))
    return Table(path, rows, reader is text_rows and width == 1 and suffix not in (".csv", ".tsv"))


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"larger than the limit of {MAX_BYTES // 10**6} MB")


def check_shape(height: int, width: int) -> None:
    """A small file can unpack to a huge table."""
    if height > MAX_ROWS or height * width > MAX_CELLS:
        raise ValueError(
            f"it reaches row {height:,} and column {width:,}; the limit is {MAX_ROWS:,} rows and {MAX_CELLS:,} cells"
        )


def text_rows(path: Path) -> Iterator[list[str]]:
    import charset_normalizer

    with path.open("rb") as file:
        check_bytes(len(data := file.read(MAX_BYTES + 1)))  # a pipe has no size to ask for
    decoded = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0).best()
    text = str(decoded).lstrip("\ufeff\x00").rstrip("\x00\x1a")
    if decoded is None or "\x00" in text:
        raise ValueError("not a text file")
    tabular = path.suffix.lower() in (".csv", ".tsv")
    separator = max(SEPARATORS, key=lambda separator: regularity(text[:65536], separator, tabular))
    if not regularity(text[:65536], separator, tabular):
        if not tabular:
            return ([cell_text(line)] for line in text.splitlines())
        separator = "\t"
    return (list(map(cell_text, row)) for row in split(text, separator))


def split(text: str, separator: str) -> csv._reader:  # type: ignore[name-defined]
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


def spreadsheet_rows(path: Path) -> Iterator[list[str]]:
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_path(path)
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        sheet = max(sheets, key=lambda sheet: sheet.height)
        check_shape(*(last + 1 for last in sheet.end or (0, 0)))
        return (list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False))
    except BaseException as error:  # a panic in Rust is no Exception, and its class cannot be imported
        if isinstance(error, python_calamine.CalamineError) or type(error).__name__ == "PanicException":
            raise ValueError(f"cannot be read as a spreadsheet: {error}") from error
        raise


def parquet_rows(path: Path) -> Iterator[list[str]]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise ValueError("Parquet needs the extra: pip install 'shelfread[parquet]'") from None
    dataset = pyarrow.parquet.ParquetDataset(path)
    check_shape(sum(part.count_rows() for part in dataset.fragments), len(dataset.schema))
    table = dataset.read()
    yield list(table.column_names)
    yield from map(list, zip(*(map(cell_text, column.to_pylist()) for column in table.columns), strict=True))


def number_in(cell: str) -> Decimal:
    """A number with a decimal point or comma, and any grouping of thousands. Raises ValueError if it is none.

    One separator before three digits, as in 1.299, counts as grouping.
    """
    if not NUMBER.fullmatch(cell):
        raise ValueError(cell)
    digits = re.sub(r"[' \u00a0\u202f]", "", cell)
    grouped = re.fullmatch(r"([-+]?[1-9]\d{0,2}([.,])\d{3}(?:\2\d{3})*)((?!\2)[.,]\d*)?", digits)
    digits = digits if grouped is None else grouped[1].replace(grouped[2], "") + (grouped[3] or "")
    with suppress(ArithmeticError):
        if math.isfinite(number := Decimal(digits.replace(",", "."))):
            return number
    raise ValueError(cell)
