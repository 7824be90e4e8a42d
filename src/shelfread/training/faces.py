"""Turns a Fontsource package into font files for the synthetic scenes."""

import io
import json
import re
from collections.abc import Iterator, Mapping

from fontTools.merge import Merger
from fontTools.ttLib import TTFont

from shelfread.errors import ShelfreadError
from shelfread.training.synthetic.fonts import Font

OPEN_LICENCES = ("OFL-1.1", "Apache-2.0")
# Hairline weights vanish at the size of shelf text, and more italics would outnumber the upright faces.
FACE = re.compile(r"files/(?P<family>.+)-latin-(?P<style>[3-9]00-normal|[47]00-italic)\.woff")
# Letters are drawn one at a time, so shaping is not needed, and it is what makes a merge slow.
UNUSED_TABLES = ("BASE", "GDEF", "GPOS", "GSUB", "STAT", "vhea", "vmtx")


def faces_in(package: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """The name and content of each font file. Fontsource keeps letters such as ř in a second file, which is joined."""
    about = json.loads(package["package.json"])
    if about.get("license") not in OPEN_LICENCES:
        raise ShelfreadError(f"{about['name']}: its licence, {about.get('license')}, is not OFL-1.1 or Apache-2.0")
    faces = [face for face in map(FACE.fullmatch, sorted(package)) if face]
    if not faces:
        raise ShelfreadError(f"{about['name']}: the package has no Latin face")
    for face in faces:
        subsets = (face[0], f"files/{face['family']}-latin-ext-{face['style']}.woff")
        parts = [unpacked(package[name]) for name in subsets if name in package]
        whole = saved(Merger().merge(parts)) if len(parts) > 1 else parts[0]
        yield f"{face['family']}-{face['style']}.ttf", whole.getvalue()


def unpacked(woff: bytes) -> io.BytesIO:
    font = TTFont(io.BytesIO(woff))
    font.flavor = None
    font["OS/2"].fsSelection &= 0x7F  # fontTools warns of the higher bits, which old faces set wrongly
    for tag in filter(font.has_key, UNUSED_TABLES):
        del font[tag]
    return saved(font)


def saved(font: TTFont) -> io.BytesIO:
    font.recalcBBoxes = False
    font.save(file := io.BytesIO())
    return file


def has_only_capitals(font: Font) -> bool:
    """Small capitals count too: in true lower case, b, d and h rise above n, and p, q and y hang below it."""

    def height(letters: str) -> float:
        return sum(bottom - top for _, top, _, bottom in map(font.face.getbbox, letters)) / len(letters)

    return height("bdhpqy") < 1.08 * height("nuxz")
