"""Sets of cropped words, and accuracy on them."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shelfread.errors import ShelfreadError


@dataclass(frozen=True)
class Crop:
    image: bytes
    text: str
    lexicon: list[str] | None
    characters: list[dict[str, Any]]  # each with "text" and "box" (x, y, width, height), where the set has them


def read_crops(path: Path) -> list[Crop]:
    """A folder, or a zip of one, with labels.jsonl: a line for each crop with "image", "text" and maybe "lexicon"."""
    try:
        root = path if path.is_dir() else zipfile.Path(path, f"{path.stem}/")
        rows = [json.loads(line) for line in (root / "labels.jsonl").read_text("utf-8-sig").splitlines() if line.strip()]
        return [Crop((root / row["image"]).read_bytes(), row["text"], row.get("lexicon"), row.get("chars", [])) for row in rows]
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise ShelfreadError(f"{path}: cannot read this set of crops: {error!r}") from error
