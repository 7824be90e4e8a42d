"""The commands that read pictures and print what is on them."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shelfread.cli.options import Draw, Engine, Format, Known, KnownWords, Origin, Output, Sources, with_shared
from shelfread.options import Method

if TYPE_CHECKING:
    from shelfread.cli.job import Job, Result
    from shelfread.export.rows import Row
    from shelfread.results import Reading, Update


def has_several(job: Job) -> bool:
    from shelfread.cli.job import is_saved

    return len(job.sources) > 1 or any(map(is_saved, job.sources))


@with_shared
def read(
    output: Output, known: Known, engine: Engine, origin: Origin, sources: Sources = None, draw: Draw = None
) -> None:
    """Every word of photos and videos; as JSON, their prices and products too."""
    from shelfread.cli.delivery import Delivery
    from shelfread.cli.formats import sections, writer
    from shelfread.cli.job import Job
    from shelfread.export.drawing import draw_words
    from shelfread.export.text import products_table

    job = Job(sources, engine, known, origin, draw, draw_words)
    is_live = origin.camera is not None and output.output is None and output.chosen is Format.TEXT

    def body(reading: Reading) -> str:
        return "\n\n".join(
            filter(None, ["" if is_live else reading.text, products_table(reading) if known.catalog else ""])
        )

    def announce(_: object, updates: list[Update], time: float) -> None:
        for update in updates:
            print(f"{time:.1f} s  {update.word.text}", flush=True)

    job.watch = announce if is_live else None
    Delivery(job, output).run(writer(output, sections(body, has_several(job)), "words"))


@with_shared
def words(
    crops: Annotated[
        list[str], typer.Argument(metavar="CROP...", help="Pictures of one word each, or folders of them.")
    ],
    output: Output,
    known: KnownWords,
    engine: Engine,
    method: Annotated[
        Method, typer.Option(help="crf is Mishra, Alahari and Jawahar's, and always snaps to the lexicon.")
    ] = Method.NEURAL,
    classifier: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The CRF's, from `shelfread train characters`.")
    ] = None,
) -> None:
    """The text of cropped words."""
    from shelfread import CrfReader
    from shelfread.cli.delivery import Delivery
    from shelfread.cli.formats import writer
    from shelfread.cli.job import Job
    from shelfread.export.drawing import draw_words

    if method is Method.CRF and known.pattern is not None:
        raise typer.BadParameter("the CRF takes a lexicon, and no pattern")
    job = Job(crops, engine, known, Origin(), None, draw_words)
    job.options = (*job.options, str(method), str(classifier))
    if method is Method.CRF:
        job.read = functools.partial(CrfReader(classifier).read_word, lexicon=job.hints.lexicon)
    else:
        job.read = functools.partial(
            engine.reader.read_word, lexicon=job.hints.lexicon, pattern=job.hints.pattern, strict=known.strict
        )

    def lines(readings: Iterable[Reading]) -> Iterator[str]:
        return (f"{reading.source}\t" * has_several(job) + f"{reading.text}\n" for reading in readings)

    Delivery(job, output).run(writer(output, lines, "words"))


@with_shared
def prices(
    output: Output,
    known: Known,
    engine: Engine,
    origin: Origin,
    sources: Sources = None,
    draw: Draw = None,
    gps: Annotated[bool, typer.Option("--gps", help="Add each photo's latitude and longitude to the CSV.")] = False,
) -> None:
    """A row for each price tag."""
    from shelfread.cli.delivery import Delivery
    from shelfread.cli.formats import sections, writer
    from shelfread.cli.job import Job
    from shelfread.export.drawing import draw_shelf
    from shelfread.export.text import prices_table
    from shelfread.media.pictures import position_of

    if gps and output.chosen is not Format.CSV:
        raise typer.BadParameter("--gps needs --format csv")
    job, columns = Job(sources, engine, known, origin, draw, draw_shelf), ("latitude", "longitude") * gps
    position = functools.lru_cache(1)(position_of)

    def located(row: Row) -> Row:
        return row | dict(zip(columns, position(row["source"] or "") or (None, None), strict=True)) if gps else row

    Delivery(job, output).run(writer(output, sections(prices_table, has_several(job)), "prices", columns, located))


@with_shared
def products(
    output: Output, known: Known, engine: Engine, origin: Origin, sources: Sources = None, draw: Draw = None
) -> None:
    """A row for each product: its shelf, facings, share and price."""
    from shelfread.cli.delivery import Delivery
    from shelfread.cli.formats import sections, writer
    from shelfread.cli.job import Job
    from shelfread.export.drawing import draw_shelf
    from shelfread.export.text import products_table

    job = Job(sources, engine, known, origin, draw, draw_shelf)
    Delivery(job, output).run(writer(output, sections(products_table, has_several(job)), "products"))


@with_shared
def report(
    known: Known,
    engine: Engine,
    page: Annotated[str, typer.Option("--output", "-o", metavar="PAGE", help="The HTML file to write.")],
    sources: Sources = None,
) -> None:
    """One self-contained HTML page to explore and correct the results."""
    from shelfread.cli.delivery import Delivery, readings_in, text_writer
    from shelfread.cli.job import Job
    from shelfread.export.drawing import draw_words
    from shelfread.export.report import as_html, pages_of
    from shelfread.workers import Workers

    def pieces(results: Iterable[Result]) -> Iterator[str]:
        return as_html(pages_of(list(readings_in(results)), Workers(engine.threads), Path(page).absolute().parent))

    Delivery(Job(sources, engine, known, Origin(), None, draw_words), Output(page)).run(text_writer(pieces))


def demo(
    folder: Annotated[Path, typer.Argument(help="Where to write the picture and its drawing.")] = Path(
        "shelfread-demo"
    ),
) -> None:
    """Renders a small shelf, reads it, and draws the result."""
    from shelfread import Reader
    from shelfread.demo import render_shelf
    from shelfread.export.drawing import Canvas, as_jpeg, draw_shelf, draw_words
    from shelfread.export.files import replacing
    from shelfread.export.text import products_table

    pixels = render_shelf()
    reading = Reader().read(pixels, currency="EUR")
    pictures = {"demo-shelf.jpg": as_jpeg(pixels, 92)}
    for name, paint in (("demo-words.jpg", draw_words), ("demo-products.jpg", draw_shelf)):
        paint(canvas := Canvas(pixels), reading)
        pictures[name] = canvas.jpeg()
    for name, data in pictures.items():
        with replacing(folder / name) as file:
            file.write(data)
    print(f"{reading.text}\n\n{products_table(reading)}")
    typer.echo(f"\nWrote {', '.join(pictures)} in {folder}. Next: shelfread read YOUR-PHOTO.jpg", err=True)
