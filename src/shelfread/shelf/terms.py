"""The terms by which names are compared: plain words, and sizes in one unit."""

import re
import unicodedata
from decimal import Decimal

from shelfread.recognize.alphabet import STROKED

UNITS = {
    "kg": (1000, "g"),
    "g": (1, "g"),
    "gr": (1, "g"),
    "l": (1000, "ml"),
    "dl": (100, "ml"),
    "cl": (10, "ml"),
    "ml": (1, "ml"),
    "oz": (1, "oz"),
    "lb": (16, "oz"),
}
TERM = re.compile(rf"(\d{{1,6}}(?:[.,]\d{{1,3}})?) ?(?:fl\.? ?)?({'|'.join(UNITS)})\b|(\d+[.,]\d+|[^\W_]+)")
SIZE = re.compile(r"[\d.]+(g|ml|oz)")
ACCENTS_AND_MARKS = re.compile("[\u0300-\u036f'\u2019®™]")


def terms_of(text: str) -> list[str]:
    """`Café-Luna's 0,5 L` gives cafe, lunas and 500ml."""
    text = text.lower()
    if not text.isascii() or "'" in text:
        text = ACCENTS_AND_MARKS.sub("", unicodedata.normalize("NFKD", ACCENTS_AND_MARKS.sub("", text))).translate(
            STROKED
        )
    return [word.replace(",", ".") or size_term(number, unit) for number, unit, word in TERM.findall(text)]


def size_term(number: str, unit: str) -> str:
    factor, base = UNITS[unit]
    return f"{(Decimal(number.replace(',', '.')) * factor).normalize():f}{base}"


def unit_of(term: str) -> str | None:
    """None unless the term is a size."""
    return found[1] if (found := SIZE.fullmatch(term)) and term[0].isdigit() else None
