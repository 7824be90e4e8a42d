"""The command that finds the items of a shopping list."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shelfread.cli.options import Draw, Engine, Format, Known, Origin, Output, Sources, with_shared

if TYPE_CHECKING:
    from shelfread.results import Place, Reading

    Finds = dict[str, list[tuple[str | None, Place]]]

LIST_FILE = re.compile(r".*\.(txt|md|csv|tsv|xlsx|xlsm|xls|ods|parquet)", re.IGNORECASE)
SPOKEN_PLACES = 3
LOOK_EVERY = 0.1  # seconds


@with_shared
def find(
    wanted: Annotated[str, typer.Argument(metavar="LIST", help='A file, or items such as "oat milk, ketchup".')],
    output: Output,
    known: Known,
    engine: Engine,
    origin: Origin,
    sources: Sources = None,
    draw: Draw = None,
) -> None:
    """Where each item of a shopping list is, or that it is missing. With --camera, guides you to them."""
    from shelfread import Guide
    from shelfread.cli.delivery import Delivery, readings_in, text_writer
    from shelfread.cli.job import Job
    from shelfread.cli.read import has_several
    from shelfread.export.drawing import Canvas, draw_finds
    from shelfread.shelf.listings import items_in, read_items
    from shelfread.shelf.search import Search
    from shelfread.video.stream import Stream

    if output.chosen not in (Format.TEXT, Format.JSON, Format.CSV):
        raise typer.BadParameter("find writes text, json or csv")
    is_file = os.path.isfile(wanted) or wanted.startswith("/dev/") or LIST_FILE.fullmatch(wanted)  # noqa: PTH113 - it does not raise
    items = read_items(Path(wanted)) if is_file else items_in(re.split(r"[;\n]|(?<!\d),|,(?!\d)", wanted))
    if not items:
        raise typer.BadParameter("the list has no items")

    def paint(canvas: Canvas, reading: Reading) -> None:
        search = Search(reading)
        draw_finds(canvas, [(item, place) for item in items for place in search.find(item)])

    guide, looked = Guide(items), -LOOK_EVERY

    def speak(stream: Stream, _: object, time: float) -> None:
        nonlocal looked
        if time - looked >= LOOK_EVERY:
            looked = time
            for line in guide.lines(stream.view(), time):
                typer.echo(line, err=output.output is None and output.chosen is not Format.TEXT)

    job = Job(sources, engine, known, origin, draw, paint)
    job.inputs += [Path(wanted)] * bool(is_file)
    job.watch = speak if origin.camera is not None else None
    write = text_writer(lambda results: written(gathered(items, readings_in(results)), output.chosen, has_several(job)))
    Delivery(job, output).run(write)


def gathered(items: list[str], readings: Iterable[Reading]) -> Finds | None:
    """Each item's places, best first; None if nothing was read, since nothing is then known to be missing."""
    from shelfread.shelf.search import Search, precedence

    finds: Finds = {}
    for reading in readings:
        search = Search(reading)
        for item in items:
            finds.setdefault(item, []).extend((reading.source, place) for place in search.find(item))
    return {item: sorted(places, key=lambda found: precedence(found[1])) for item, places in finds.items()} or None


def written(finds: Finds | None, kind: Format, named: bool) -> Iterator[str]:
    import msgspec

    from shelfread.export.rows import COLUMNS, find_row
    from shelfread.export.spreadsheet import as_csv

    if kind is Format.CSV:
        nowhere: Sequence[tuple[str | None, Place | None]] = [(None, None)]
        rows = (find_row(item, *found) for item, places in (finds or {}).items() for found in places or nowhere)
        yield from as_csv(COLUMNS["finds"], rows)
        return
    for item, places in (finds or {}).items():
        if kind is Format.JSON:
            found = [{"source": source} | msgspec.to_builtins(place) for source, place in places]
            yield json.dumps({"item": item, "places": found}, ensure_ascii=False) + "\n"
        else:
            said = [f"{source}, " * named + place.description for source, place in places[:SPOKEN_PLACES]]
            more = [f"{len(places) - SPOKEN_PLACES} more"] * (len(places) > SPOKEN_PLACES)
            yield f"{item}: {'; also '.join(said + more) or 'not found'}\n"
