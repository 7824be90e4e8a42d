"""The commands that make weights."""

from pathlib import Path
from typing import Annotated

import typer

from shelfread.cli.options import group
from shelfread.options import Net

app = group("Trains, adapts and exports models.")
Photos = Annotated[list[str], typer.Argument(help="Photos, or folders of them.")]
Out = Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")]


@app.command()
def export(
    checkpoints: Annotated[Path, typer.Argument(help="Holds detector.pt and recognizer.pt.")],
    shelves: Annotated[
        Path, typer.Argument(help="Photos with a labels.jsonl, for the 8-bit ranges and the confidences.")
    ],
    out: Out,
    floats: Annotated[bool, typer.Option("--float", help="Do not quantise: for a GPU.")] = False,
) -> None:
    """Exports, quantises and calibrates checkpoints into a folder for --model."""
    from shelfread.evaluate.shelves import labelled_photos
    from shelfread.training.release import release

    print(release(checkpoints, labelled_photos(shelves), out, not floats))


@app.command()
def characters(
    sets: Annotated[list[Path], typer.Argument(help="Single characters, or words with their characters' boxes.")],
    out: Annotated[Path, typer.Option("--output", "-o", help="The .npz file to write.")],
    fonts: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also train on words rendered in these fonts.")
    ] = None,
) -> None:
    """Trains the CRF's character classifier."""
    from shelfread.export.files import refuse_overwriting, replacing
    from shelfread.training.characters import train_classifier

    refuse_overwriting(out, sets)
    with replacing(out) as file:
        train_classifier(sets, fonts).save(file)


@app.command()
def gather(out: Out) -> None:
    """Gathers the fonts and word lists that `networks` needs from their packages, with npm."""
    from shelfread.training import assets

    typer.echo(f"Fetching and converting {len(assets.FONTS)} font families takes some minutes.", err=True)
    print(f"{assets.gather(out)} are in {out}")


@app.command()
def networks(
    data: Annotated[Path, typer.Argument(help="Holds fonts/ and words/, and maybe labelled/ and model-labelled/.")],
    out: Out,
    init: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Checkpoints to go on from.")] = None,
    minutes: Annotated[float, typer.Option(min=0)] = 20,
    rate: Annotated[float, typer.Option(help="The learning rate at the start.")] = 1e-3,
    final_rate: Annotated[float, typer.Option(help="It falls to this in a straight line.")] = 1e-5,
    only: Annotated[Net | None, typer.Option(help="Train one network.")] = None,
    memory: Annotated[float, typer.Option(min=0.1, metavar="GB", help="For fresh samples.")] = 5,
) -> None:
    """Trains the detector and the recognizer for a fixed time, on the GPU if there is one."""
    from shelfread.training.loop import Schedule, train

    train(data, out, [only] if only else list(Net), Schedule(60 * minutes, rate, final_rate), init, memory)


@app.command()
def label(
    photos: Photos,
    out: Out,
    known: Annotated[Path | None, typer.Option(metavar="FILE", help="Labels that overrule the reader's.")] = None,
) -> None:
    """Labels photos by the agreement between copies, as a set for model-labelled/scenes/."""
    from shelfread import Reader
    from shelfread.evaluate.shelves import labelled_photos
    from shelfread.training.agreement import label_photos, with_known, write_labels

    overruling = labelled_photos(known.parent, known.name) if known else []
    labelled = list(with_known(label_photos(Reader(), photos), overruling))
    write_labels(labelled, out)
    print(f"{sum(bool(text) for photo in labelled for text in photo.texts)} words labelled in {len(labelled)} photos")


@app.command()
def adapt(
    photos: Photos,
    out: Out,
    init: Annotated[
        Path, typer.Option(metavar="FOLDER", help="The checkpoints: weights/ in shelfread's repository.")
    ] = Path("weights"),
    corrections: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The labels.jsonl that a report saved.")
    ] = None,
    minutes: Annotated[float, typer.Option(min=0)] = 4,
) -> None:
    """Tunes the recognizer to one shop's photos, with no labels, and writes a folder for --model."""
    from shelfread.training.adapt import adapted

    before, after = adapted(photos, corrections, init, out, 60 * minutes)
    print(f"Held-out words read rightly when worn down: {before:.1f}% before, {after:.1f}% after.")
    if after <= before:
        print(f"The result in {out} is no better than the weights that it started from.")
