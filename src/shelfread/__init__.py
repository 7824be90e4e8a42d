"""Reads store shelves: `shelfread.Reader().read("shelf.jpg")`."""

import importlib
import os
from typing import TYPE_CHECKING, Any

# ONNX Runtime would otherwise store a device id and report to Microsoft. It reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from shelfread.errors import PictureError, ShelfreadError
    from shelfread.hints import Hints
    from shelfread.reader import Reader
    from shelfread.recognize.crf.reader import CrfReader
    from shelfread.recognize.lexicon import Lexicon
    from shelfread.recognize.pattern import Pattern
    from shelfread.repetition.paper.settings import PaperSettings
    from shelfread.results import Barcode, Failure, Group, Place, Price, Product, Reading, Update, Word, load
    from shelfread.shelf.catalog import Catalog
    from shelfread.shelf.listings import Entry
    from shelfread.video.guide import Guide

__all__ = [
    "Barcode",
    "Catalog",
    "CrfReader",
    "Entry",
    "Failure",
    "Group",
    "Guide",
    "Hints",
    "Lexicon",
    "PaperSettings",
    "Pattern",
    "PictureError",
    "Place",
    "Price",
    "Product",
    "Reader",
    "Reading",
    "ShelfreadError",
    "Update",
    "Word",
    "load",
]

_HOMES = {
    "Catalog": "shelf.catalog",
    "CrfReader": "recognize.crf.reader",
    "Entry": "shelf.listings",
    "Guide": "video.guide",
    "Hints": "hints",
    "Lexicon": "recognize.lexicon",
    "PaperSettings": "repetition.paper.settings",
    "Pattern": "recognize.pattern",
    "PictureError": "errors",
    "Reader": "reader",
    "ShelfreadError": "errors",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'shelfread' has no attribute {name!r}")
    return getattr(importlib.import_module(f"shelfread.{_HOMES.get(name, 'results')}"), name)


def __dir__() -> list[str]:
    return __all__
