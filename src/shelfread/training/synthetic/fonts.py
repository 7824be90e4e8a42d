"""Font files as glyph bitmaps."""

import functools
import json
import random
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

EM = 64
KIND_SHARE = {"sans": 0.52, "serif": 0.17, "display": 0.17, "script": 0.11, "mono": 0.03}


@dataclass
class Glyph:
    bitmap: np.ndarray
    left: float
    top: float
    advance: float

    def scaled(self, factor: float) -> Glyph:
        size = (max(1, round(self.bitmap.shape[1] * factor)), max(1, round(self.bitmap.shape[0] * factor)))
        bitmap = cv2.resize(self.bitmap, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR)
        return Glyph(bitmap, self.left * factor, self.top * factor, self.advance * factor)


class Font:
    def __init__(self, path: Path, kind: str, caps_only: bool) -> None:
        self.path, self.kind, self.caps_only = path, kind, caps_only
        self.glyphs: dict[str, Glyph | None] = {}

    @functools.cached_property
    def face(self) -> ImageFont.FreeTypeFont:
        """The face at the size that makes its capitals 0.7 EM high."""
        _, top, _, bottom = ImageFont.truetype(self.path, EM, layout_engine=ImageFont.Layout.BASIC).getbbox("H")
        size = round(EM * np.clip(0.7 * EM / max(bottom - top, 1), 0.6, 2.0))
        return ImageFont.truetype(self.path, size, layout_engine=ImageFont.Layout.BASIC)

    @functools.cached_property
    def covered(self) -> set[int]:
        return set(TTFont(self.path, lazy=True).getBestCmap() or ())

    def glyph(self, char: str) -> Glyph | None:
        if char not in self.glyphs:
            self.glyphs[char] = self.draw(char) if ord(char) in self.covered else None
        return self.glyphs[char]

    def draw(self, char: str) -> Glyph | None:
        x0, y0, x1, y1 = map(int, self.face.getbbox(char, anchor="ls"))
        if not (0 < x1 - x0 < 4 * EM and 0 < y1 - y0 < 3 * EM):
            return None
        image = Image.new("L", (x1 - x0, y1 - y0))
        ImageDraw.Draw(image).text((-x0, -y0), char, 255, self.face, anchor="ls")
        ink = image.getbbox()
        return Glyph(np.asarray(image.crop(ink)), x0 + ink[0], y0 + ink[1], self.face.getlength(char)) if ink else None


class Fonts:
    def __init__(self, folder: Path) -> None:
        self.by_kind: dict[str, list[Font]] = {}
        for entry in json.loads((folder / "fonts.json").read_text()):
            self.by_kind.setdefault(entry["kind"], []).append(
                Font(folder / entry["file"], entry["kind"], entry["caps_only"])
            )

    def pick(self, plain: bool = False) -> Font:
        kinds = list(self.by_kind)
        kind = "sans" if plain else random.choices(kinds, [KIND_SHARE[kind] for kind in kinds])[0]
        return random.choice(self.by_kind[kind])
