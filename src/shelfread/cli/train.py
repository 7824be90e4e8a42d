"""The commands that make weights."""

from pathlib import Path
from typing import Annotated

import typer

from shelfread.cli.options import group

app = group("Trains, adapts and exports models.")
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
