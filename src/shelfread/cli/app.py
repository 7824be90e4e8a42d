"""The tree of commands."""

from typing import Annotated

import typer

from shelfread.cli import evaluate, find, read, serve, train
from shelfread.cli.options import group

app = group("Reads the words, prices and products on store shelves, from photos and videos, offline.")
for command in (read.demo, read.read, read.words, read.prices, read.products, find.find, read.report, serve.serve):
    app.command()(command)
app.add_typer(evaluate.app, name="eval")
app.add_typer(train.app, name="train")


def show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"shelfread {version('shelfread')}")
        raise typer.Exit


@app.callback()
def options(
    _: Annotated[
        bool, typer.Option("--version", callback=show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass
