"""Each output format, as a writer of results."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence

import typer

from shelfread.cli.delivery import Writer, readings_in, text_writer
from shelfread.cli.job import Result
from shelfread.cli.options import Format, Output
from shelfread.export.rows import COLUMNS, Row
from shelfread.export.spreadsheet import as_csv
from shelfread.results import Reading


def writer(
    output: Output,
    as_text: Callable[[Iterable[Reading]], Iterator[str]],
    kind: str,
    columns: Sequence[str] = (),
    extended: Callable[[Row], Row] = dict,
) -> Writer:
    """`kind` names the rows of the CSV, which `extended` gives the further `columns`."""
    match output.chosen:
        case Format.JSON:
            return text_writer(lambda results: (result.to_json() + "\n" for result in results))
        case Format.CSV:
            return text_writer(functools.partial(csv_lines, kind, columns, extended))
        case Format.COCO:
            from shelfread.export.coco import as_coco

            return text_writer(lambda results: as_coco(readings_in(results)))
        case Format.PARQUET:
            import pyarrow  # noqa: F401 - a missing extra is reported before the work, not after it

            from shelfread.export.schema import write_parquet

            if output.output is None:
                raise typer.BadParameter("Parquet needs -o")
            return write_parquet
    return text_writer(lambda results: as_text(readings_in(results)))


def csv_lines(
    kind: str, columns: Sequence[str], extended: Callable[[Row], Row], results: Iterable[Result]
) -> Iterator[str]:
    rows = (extended(row) for reading in readings_in(results) for row in reading.rows(kind))  # type: ignore[arg-type]
    return as_csv([*COLUMNS[kind], *columns], rows)


def sections(body: Callable[[Reading], str], titled: bool) -> Callable[[Iterable[Reading]], Iterator[str]]:
    """With several sources, each one's text stands under its name."""

    def pieces(readings: Iterable[Reading]) -> Iterator[str]:
        for number, reading in enumerate(readings):
            title = "\n" * bool(number) + f"==> {reading.source} <==\n" if titled else ""
            yield title + (f"{text}\n" if (text := body(reading)) else "")

    return pieces
