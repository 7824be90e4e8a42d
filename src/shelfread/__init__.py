"""Reads store shelves: `shelfread.Reader().read("shelf.jpg")`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shelfread.errors import PictureError, ShelfreadError
    from shelfread.reader import Reader
    from shelfread.recognize.lexicon import Lexicon
    from shelfread.recognize.pattern import Pattern
    from shelfread.results import Failure, Group, Reading, Word, load

__all__ = ["Failure", "Group", "Lexicon", "Pattern", "PictureError", "Reader", "Reading", "ShelfreadError", "Word", "load"]

_HOMES = {"PictureError": "errors", "ShelfreadError": "errors", "Reader": "reader", "Lexicon": "recognize.lexicon", "Pattern": "recognize.pattern"}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'shelfread' has no attribute {name!r}")
    return getattr(importlib.import_module(f"shelfread.{_HOMES.get(name, 'results')}"), name)


def __dir__() -> list[str]:
    return __all__
