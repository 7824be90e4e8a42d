"""The commands that measure: one for each published table."""

from pathlib import Path
from typing import Annotated

import typer

from shelfread.cli.options import Engine, group, with_shared
from shelfread.errors import ShelfreadError

app = group("Measures accuracy on labelled data.")
Shelves = Annotated[Path, typer.Argument(help="Photos with a labels.jsonl.")]


def print_scores(folder: Path, engine: Engine, of_prices: bool) -> None:
    from shelfread.evaluate.shelves import labelled_photos, price_scores, word_scores
    from shelfread.export.text import table

    photos = labelled_photos(folder)
    readings = list(engine.reader.workers.stream(lambda photo: engine.reader.read(photo.path), photos))
    scores = (price_scores if of_prices else word_scores)(photos, readings)
    print(table(list(scores), [list(scores.values())]))


@app.command()
@with_shared
def shelves(folder: Shelves, engine: Engine) -> None:
    """Words, end to end."""
    print_scores(folder, engine, False)


@app.command()
@with_shared
def prices(folder: Shelves, engine: Engine) -> None:
    """Exact selling prices."""
    print_scores(folder, engine, True)


@app.command()
@with_shared
def repetition(
    folder: Shelves,
    engine: Engine,
    curves: Annotated[Path, typer.Option(help="Where to draw precision against recall: .png, .svg or .pdf.")] = Path(
        "repetition-curves.png"
    ),
) -> None:
    """Xiong and Grauman's Figure 4: detection AP of the methods and the ablations."""
    import matplotlib  # noqa: F401 - a missing extra is reported before the work, not after it

    from shelfread.evaluate.repetition import draw_curves, run_experiment
    from shelfread.evaluate.shelves import labelled_photos
    from shelfread.export.files import refuse_overwriting, replacing
    from shelfread.export.text import table

    if (kind := curves.suffix.lower()[1:]) not in ("png", "svg", "pdf"):
        raise typer.BadParameter("--curves must end in .png, .svg or .pdf")
    photos = labelled_photos(folder)
    refuse_overwriting(curves, [photo.path for photo in photos])
    experiment = run_experiment(engine.reader, photos)
    print(
        "The paper's experiment, on other shelves than its own: AP at an IoU of 0.5, by the least height of a word.\n"
    )
    rows = [
        [*row, *(f"{curve.average_precision:.1f}" for curve in rules.values())]
        for row, rules in experiment.curves.items()
    ]
    print(
        table(["proposals", "ranking", *(f"{rule} ({count} words)" for rule, count in experiment.labels.items())], rows)
    )
    with replacing(curves) as file:
        draw_curves(experiment, file, kind)


@app.command()
@with_shared
def words(
    folder: Annotated[
        Path, typer.Argument(help="Holds svt-test and ic03-test, as folders or zips; or is one set itself.")
    ],
    engine: Engine,
    classifier: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The CRF's, from `shelfread train characters`.")
    ] = None,
) -> None:
    """Mishra, Alahari and Jawahar's table, with our rows under its figures."""
    from shelfread import CrfReader
    from shelfread.evaluate.words import PUBLISHED, accuracies, read_crops
    from shelfread.export.text import table

    names = "svt-test", "ic03-test"
    is_one_set = folder.is_file() or (folder / "labels.jsonl").exists()
    sets = [folder] if is_one_set else [path for name in names for path in sorted(folder.glob(f"{name}*"))[:1]]
    if not sets:
        raise ShelfreadError(f"{folder}: found neither labels.jsonl, nor svt-test or ic03-test")
    rows = [
        [method, *(dict(zip(names, figures, strict=True)).get(path.stem) for path in sets)]
        for method, figures in PUBLISHED.items()
    ]
    ours = [accuracies(read_crops(path), engine.reader, CrfReader(classifier)) for path in sets]
    rows = [row for row in rows if any(row[1:])] + [
        [method, *(f"{each[method]:.2f}" for each in ours)] for method in ours[0]
    ]
    print(table(["method", *(path.stem for path in sets)], rows))
