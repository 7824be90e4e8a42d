"""Currency signs and their ISO 4217 codes."""

import re

from shelfread.errors import ShelfreadError

DOLLARS = ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN", "ARS", "CLP", "COP", "UYU", "BRL")
# What each sign may mean. The first is taken unless the user names another; "" where there is no usual one.
MEANINGS = {
    "€": ("EUR",),
    "£": ("GBP", "EGP"),
    "p": ("GBP",),
    "$": DOLLARS,
    "¢": DOLLARS,
    "¥": ("JPY", "CNY"),
    "r$": ("BRL",),
    "kr": ("", "NOK", "SEK", "DKK", "ISK"),
    "fr": ("CHF",),
    "zł": ("PLN",),
    "zl": ("PLN",),
    "kč": ("CZK",),
    "ft": ("HUF",),
    "lei": ("RON", "MDL"),
    "rp": ("IDR",),
    "rm": ("MYR",),
    "rs": ("", "INR", "PKR", "LKR", "NPR"),
} | {code.lower(): (code,) for code in ("EUR", "USD", "GBP", "CHF", "NOK", "SEK", "DKK", "PLN", "CZK", "HUF")}
HUNDREDTHS = ("p", "¢")
WITHOUT_CENTS = frozenset(("JPY", "KRW", "IDR", "VND", "CLP", "COP", "HUF", "ISK", "PYG", "TWD", "XOF", "XAF", "UGX"))


def checked_code(code: str | None) -> str | None:
    if code is not None and not re.fullmatch("[A-Za-z]{3}", code):
        raise ShelfreadError(f"the currency must be a code of three letters, such as EUR or USD, not {code!r}")
    return code and code.upper()


def code_of(sign: str | None, named: str | None) -> str | None:
    """The currency that a sign shows, given the one that the user named."""
    meanings = MEANINGS.get(sign or "", ("",))
    return named if named in meanings or (named and len(meanings) > 2) else meanings[0] or named
