"""The options that several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shelfread.errors import ShelfreadError
from shelfread.options import Device, Prior, file_name

if TYPE_CHECKING:
    from shelfread.hints import Hints
    from shelfread.reader import Reader

Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="SOURCE...",
        help="Photos, videos, folders, patterns, saved results, or - for a list on stdin.",
        show_default=False,
    ),
]
Draw = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Draw the results on copies of the sources, in this folder.")
]


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    COCO = "coco"
    PARQUET = "parquet"


def group(purpose: str) -> typer.Typer:
    return typer.Typer(
        help=purpose,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def with_shared(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of each dataclass that the command takes, and hands the command the dataclass."""
    own = inspect.signature(command).parameters
    shared = {
        name: inspect.signature(p.annotation).parameters
        for name, p in own.items()
        if hasattr(p.annotation, "__dataclass_fields__")
    }

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        groups = {
            name: own[name].annotation(**{field: values.pop(field) for field in fields})
            for name, fields in shared.items()
        }
        command(**values, **groups)

    flat = [p for name, p in own.items() if name not in shared] + [
        field for fields in shared.values() for field in fields.values()
    ]
    gathered.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    gathered.__annotations__ = {p.name: p.annotation for p in flat}
    return gathered


@dataclasses.dataclass
class Engine:
    model: Annotated[
        str | None, typer.Option(metavar="NAME|FOLDER", help="Other weights: a folder, or PP-OCRv6_small and its like.")
    ] = None
    prior: Annotated[Prior, typer.Option(help="How repetition is used.")] = Prior.FAST
    threads: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="At most this many; by default, every usable CPU.")
    ] = None
    device: Annotated[Device, typer.Option(help="Where the networks run.")] = Device.AUTO

    @functools.cached_property
    def reader(self) -> Reader:
        from shelfread.reader import Reader

        return Reader(self.model, self.prior, self.threads, self.device)


@dataclasses.dataclass
class KnownWords:
    lexicon: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Words and phrases to prefer, with optional weights.")
    ] = None
    pattern: Annotated[str | None, typer.Option(metavar="REGEX", help="Prefer texts that match.")] = None
    strict: Annotated[bool, typer.Option("--strict", help="Give only words that are listed or that match.")] = False

    @functools.cached_property
    def hints(self) -> Hints:
        from shelfread import Hints, Lexicon, Pattern

        if self.strict and self.lexicon is None and self.pattern is None:
            raise typer.BadParameter("--strict needs --lexicon or --pattern")
        try:
            pattern = None if self.pattern is None else Pattern(self.pattern)
        except ShelfreadError as error:
            raise typer.BadParameter(str(error)) from None
        return Hints(
            None if self.lexicon is None else Lexicon.load(self.lexicon), pattern, self.strict, **self.shelf_hints()
        )

    def shelf_hints(self) -> dict[str, Any]:
        return {}

    @property
    def files(self) -> list[Path]:
        return [value for field in dataclasses.fields(self) if isinstance(value := getattr(self, field.name), Path)]


@dataclasses.dataclass
class Known(KnownWords):
    catalog: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Products to match: CSV, TSV, XLSX or Parquet.")
    ] = None
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=HEADER",
            help="A catalogue's name, id, brand, barcode, size or price column, by header or number.",
        ),
    ] = None
    currency: Annotated[
        str | None, typer.Option(metavar="CODE", help="For tags that show none or an ambiguous sign.")
    ] = None

    def shelf_hints(self) -> dict[str, Any]:
        from shelfread import Catalog
        from shelfread.shelf.currencies import checked_code

        try:
            checked_code(self.currency)
        except ShelfreadError:
            raise typer.BadParameter("--currency takes a code of three letters, such as EUR") from None
        if self.column and (self.catalog is None or not all("=" in column for column in self.column)):
            raise typer.BadParameter("--column needs --catalog, and a form such as name=Description")
        columns = {
            role.strip().lower(): header for role, _, header in (column.partition("=") for column in self.column or ())
        }
        return {
            "catalog": None if self.catalog is None else Catalog.load(self.catalog, columns),
            "currency": self.currency,
        }


@dataclasses.dataclass
class Output:
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, and not to stdout.")
    ] = None
    format: Annotated[
        Format | None, typer.Option(help="By default text, or what the output's suffix says.", case_sensitive=False)
    ] = None
    resume: Annotated[bool, typer.Option("--resume", help="Go on with a run to the same output that was stopped.")] = (
        False
    )

    @property
    def chosen(self) -> Format:
        suffixes = {
            ".json": Format.JSON,
            ".jsonl": Format.JSON,
            ".ndjson": Format.JSON,
            ".csv": Format.CSV,
            ".parquet": Format.PARQUET,
        }
        return self.format or suffixes.get(Path(file_name(self.output or "")).suffix.lower(), Format.TEXT)


@dataclasses.dataclass
class Origin:
    camera: Annotated[
        str | None,
        typer.Option(metavar="DEVICE", help="Read a camera (0, /dev/video0) or a stream's URL, until Ctrl-C."),
    ] = None
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Read on a Ray cluster; `local` starts one.")] = (
        None
    )
