"""Sets of cropped words, and accuracy on them."""

import json
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shelfread.errors import ShelfreadError
from shelfread.media.pictures import load_picture
from shelfread.reader import Reader
from shelfread.recognize.alphabet import plain
from shelfread.recognize.crf.model import Settings, nearest_word, spell
from shelfread.recognize.crf.reader import CrfReader, priors_of
from shelfread.recognize.lexicon import Lexicon

# On SVT and ICDAR 2003, as the poster gives them.
PUBLISHED = {
    "PICT": (59, None),
    "PLEX+ICDAR": (56, 72),
    "ABBYY 9.0": (35, 56),
    "Mishra et al., bigram": (70.03, 76.96),
    "Mishra et al., node-specific": (73.26, 81.78),
}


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
        rows = [
            json.loads(line) for line in (root / "labels.jsonl").read_text("utf-8-sig").splitlines() if line.strip()
        ]
        return [
            Crop((root / row["image"]).read_bytes(), row["text"], row.get("lexicon"), row.get("chars", []))
            for row in rows
        ]
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise ShelfreadError(f"{path}: cannot read this set of crops: {error!r}") from error


CRF_ROWS = {"CRF, no prior": 0, "CRF, bigram": 1, "CRF, node-specific": Settings.parts}


def accuracies(crops: Sequence[Crop], reader: Reader, crf: CrfReader) -> dict[str, float]:
    """The percentage of words that each method reads, in plain form. A crop with no lexicon gets the set's words."""
    everything = Lexicon(crop.text for crop in crops)

    def readings(crop: Crop) -> dict[str, str]:
        lexicon, pixels = everything if crop.lexicon is None else Lexicon(crop.lexicon), load_picture(crop.image).pixels
        windows, texts = crf.windows(pixels), dict[str, str]()
        for name, parts in CRF_ROWS.items():
            text = spell(windows, priors_of(lexicon, parts) if parts else None, crf.settings)
            texts |= {f"{name}, before the snap": text, name: nearest_word(text, lexicon.entries.keys, windows)}
        return texts | {
            "neural, no lexicon": reader.read_word(pixels).text,
            "neural, strict": reader.read_word(pixels, lexicon=lexicon, strict=True).text,
        }

    right: Counter[str] = Counter()
    for crop, texts in zip(crops, reader.workers.stream(readings, crops), strict=True):
        right.update({name: int(plain(text) == plain(crop.text)) for name, text in texts.items()})
    return {name: 100 * count / len(crops) for name, count in right.items()}
