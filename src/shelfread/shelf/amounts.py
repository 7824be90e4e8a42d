"""What a printed number means: an amount of money, and of what kind, or none."""

import re
from dataclasses import dataclass
from decimal import Decimal

from shelfread.shelf.currencies import HUNDREDTHS, MEANINGS

SIGN = "|".join(re.escape(sign) for sign in sorted(MEANINGS, key=len, reverse=True))
UNIT = r"kg|kilo|g|gr|lb|lbs|oz|fl\.? ?oz|l|lt|ltr|liter|litre|ml|cl|dl|m|qt|gal"
UNIT_NAMES = {"kilo": "kg", "gr": "g", "lbs": "lb", "lt": "l", "ltr": "l", "liter": "l", "litre": "l"}
MEASURE = rf"(?P<count>\d{{1,4}})? ?(?P<unit>{UNIT})(?![^\W\d])"
NUMBER = r"[1-9]\d{0,2}(?:(?P<grouping>[.,' ])\d{3})(?:(?P=grouping)\d{3})?|[1-9]\d{0,5}|0|-"
FIGURE = re.compile(
    rf"\(?(?:(?P<offer>[2-9]|10) ?(?:/|x|for) ?(?=[$€£]|\d+[.,]\d\d))?(?:(?P<prefix>{SIGN})\.? ?)?"
    rf"(?P<whole>{NUMBER})?(?:[.,:](?P<cents>\d\d|--?))?(?![\d]|[.,]\d)"
    rf"(?: ?(?P<suffix>{SIGN})(?![^\W\d]))?(?P<rest>.*)"
)
PER_AFTER = re.compile(rf"\W*?(?:/|per|pr\.?|je|pro|le|la|al|el|por|à|par) ?{MEASURE}")
PER_BEFORE = re.compile(
    rf"(?:(?:/|\b(?:per|pr\.?|je|pro|le|al|el|por|au)) ?|(?<![\w.,])(?=.*[=:]$)){MEASURE}\.? ?[=:]?$"
)
MEASURED = re.compile(rf"(?:{UNIT}|%|°|x|mg|cm|mm|kcal|kj|vol|pack|pk|pcs|ct|stk|st|min|h|am|pm|uhr)(?![^\W\d])")
SIGN_AFTER, SIGN_BEFORE = re.compile(rf"({SIGN})(?![^\W\d])\.? ?"), re.compile(rf"(?:^| )({SIGN})\.?$")
OFFER_BEFORE = re.compile(r"(?:^| )([2-9]|10) ?(?:for|für|voor|pour|por|för|/)$")
FORMER_BEFORE = re.compile(r"\b(?:was|reg|regular|rrp|uvp|statt|bisher|avant|lieu de|antes|prima|før|ord|van|były)\W*$")
NOT_PRICE_BEFORE = re.compile(r"\b(?:art|nr|no|plu|sku|ref|lot|exp|mhd|tel|item|save|spar|spare|pfand|deposit)\W*$|#$")
HARMLESS_REST = re.compile(r"[*)!.,:'\"]*(?: ?/?(?:ea|each|stk|st|pc|pce)\.?)?")


@dataclass(frozen=True)
class Amount:
    value: Decimal
    sign: str | None = None
    quantity: int = 1
    per: str | None = None  # the measure that it is the price of, such as kg or 100g
    former: bool = False
    bare: bool = False  # digits alone, so that 249 may be 2.49
    grouped: bool = False  # thousands and no cents, as in 25,990


def parse_amount(text: str, before: str = "", after: str = "") -> Amount | None:
    """`before` and `after` are the words beside it on its line."""
    before, after = before.lower(), after.lower()
    found = FIGURE.fullmatch(text.lower()[:40])
    if found is None or NOT_PRICE_BEFORE.search(before):
        return None
    whole, cents, rest = re.sub(r"\D", "", found["whole"] or ""), found["cents"], found["rest"]
    sign = found["prefix"] or found["suffix"]
    if (beside := SIGN_AFTER.match(after)) and not rest:
        sign, after = sign or beside[1], after[beside.end() :]
    if beside := SIGN_BEFORE.search(before):
        sign, before = sign or beside[1], before[: beside.start()]
    value = Decimal(f"{whole or 0}.{cents.replace('--', '-').replace('-', '00')}" if cents else whole or 0)
    is_time = not sign and re.search(r":\d", found[0])  # but Swedish tags write 12:90 kr
    if not value or is_time or (not found["whole"] and not sign):
        return None
    if sign in HUNDREDTHS:
        value = value.scaleb(-2)

    following = f"{rest} {after}".strip()
    measure = PER_AFTER.match(following) or (
        re.match(MEASURE, following) if sign and not following[:1].isdigit() else None
    )
    if measure is None and (not HARMLESS_REST.fullmatch(rest) or (not sign and not rest and MEASURED.match(after))):
        return None
    measure = measure or PER_BEFORE.search(before)
    offer = OFFER_BEFORE.search(before)
    quantity = int(found["offer"] or (offer[1] if offer else 1))
    return Amount(
        value,
        sign,
        quantity,
        None if measure is None else measure_name(measure),
        bool(FORMER_BEFORE.search(before)),
        not cents and not found["grouping"] and sign not in HUNDREDTHS,
        not cents and bool(found["grouping"]),
    )


def measure_name(found: re.Match[str]) -> str:
    unit = re.sub(r"\W", "", found["unit"])
    return ("" if found["count"] in (None, "1") else found["count"]) + UNIT_NAMES.get(unit, unit)
