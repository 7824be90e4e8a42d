from decimal import Decimal

import cv2
import numpy as np
import pytest
import zxingcpp
from hypothesis import given
from hypothesis import strategies as st
from making import blank

from shelfread import ShelfreadError
from shelfread.demo import write
from shelfread.results import UnitPrice
from shelfread.shelf.amounts import parse_amount
from shelfread.shelf.currencies import code_of
from shelfread.shelf.glyphs import has_small_cents


@pytest.mark.parametrize(
    ("line", "value", "details"),
    [
        ("|2.49|", "2.49", {}),
        ("|2,49€|", "2.49", {"sign": "€"}),
        ("€|2,49|", "2.49", {"sign": "€"}),
        ("|1.299,00|", "1299.00", {}),
        ("|25,990|", "25990", {"grouped": True}),
        ("|2.-|", "2.00", {}),
        ("|-.99|", "0.99", {}),
        ("|99p|", "0.99", {"sign": "p"}),
        ("|79¢|", "0.79", {"sign": "¢"}),
        ("|¥298|", "298", {"sign": "¥", "bare": True}),
        ("|12:90|kr", "12.90", {"sign": "kr"}),
        ("2 for|$5|", "5", {"quantity": 2}),
        ("|2/$5.00|", "5.00", {"quantity": 2}),
        ("|4.98€/kg|", "4.98", {"per": "kg"}),
        ("|2,47|€ je 100 g", "2.47", {"per": "100g"}),
        ("|£1.20|per litre", "1.20", {"per": "l"}),
        ("1 kg =|4,98|", "4.98", {"per": "kg"}),
        ("Ketchup 500 g|2.49|", "2.49", {"per": None}),
        ("was|3.49|", "3.49", {"former": True}),
    ],
)
def test_amounts(line, value, details):
    before, text, after = line.split("|")
    amount = parse_amount(text, before, after)
    assert str(amount.value) == value
    assert {name: getattr(amount, name) for name in details} == details


@pytest.mark.parametrize(
    "line",
    [
        "|1.50|kg",
        "|0.75L|",
        "|4.50%|",
        "|16.01.18|",
        "|12/24|",
        "|13:23|",
        "|4006381333931|",
        "Art.|12.34|",
        "SAVE|$1.00|",
        "|0.00|",
        "|6x33cl|",
        "|2.5|",
    ],
)
def test_what_is_no_price(line):
    before, text, after = line.split("|")
    assert parse_amount(text, before, after) is None


@given(st.integers(1, 99_999_999), st.sampled_from([",.", ".,", "'."]), st.sampled_from(["{}", "${}", "{}€"]))
def test_any_printed_amount_comes_back(cents, marks, form):
    value = Decimal(cents).scaleb(-2)
    assert parse_amount(form.format(f"{value:,}".translate(str.maketrans(",.", marks)))).value == value


@given(*[st.text("0123456789.,:-/$€p¢ xkgfor'", max_size=12)] * 3)
def test_any_text_gives_a_positive_amount_or_none(text, before, after):
    amount = parse_amount(text, before, after)
    assert amount is None or (amount.value > 0 and amount.quantity >= 1)


@pytest.mark.parametrize(
    ("sign", "named", "code"),
    [
        ("$", None, "USD"),
        ("$", "AUD", "AUD"),
        ("€", "NOK", "EUR"),
        ("kr", None, None),
        ("kr", "SEK", "SEK"),
        (None, "CHF", "CHF"),
    ],
)
def test_currencies(sign, named, code):
    assert code_of(sign, named) == code


def close_up(*lines):
    """Each line is a text, its middle, its baseline and its size."""
    pixels = blank(640, 400, 70)
    pixels[40:360, 50:590] = 245
    for line in lines:
        write(pixels, *line)
    return pixels


def prices_in(reader, pixels, **hints):
    return reader.read(cv2.GaussianBlur(pixels, (0, 0), 0.7), **hints).prices


def test_raised_cents(reader):
    (price,) = prices_in(reader, close_up(("3", 290, 250, 134), ("99", 368, 198, 60)))
    assert (price.amount, price.confidence > 0.7) == (Decimal("3.99"), True)


def test_small_cents_are_seen_in_the_glyphs():
    raised, level = close_up(("2", 290, 250, 134), ("49", 372, 198, 60)), close_up(("249", 320, 250, 100))
    assert [has_small_cents(pixels[140:265, 220:430]) for pixels in (raised, level)] == [True, False]


def test_digits_alone_stay_open_unless_the_currency_has_no_cents(reader):
    pixels = close_up(("Green Tea", 200, 100, 30), ("249", 380, 280, 120))
    (open_price,), (yen,) = prices_in(reader, pixels), prices_in(reader, pixels, currency="jpy")
    assert open_price.confidence <= 0.5 < yen.confidence
    assert (yen.amount, yen.currency) == (249, "JPY")


def test_a_whole_tag(reader):
    pixels = close_up(
        ("Ketchup 500 g", 200, 90, 30), ("was 2.99", 470, 140, 28), ("€2.49", 430, 260, 90), ("4.98 / kg", 470, 330, 26)
    )
    bars = np.array(zxingcpp.write_barcode_to_image(zxingcpp.create_barcode("4006381333931", zxingcpp.EAN13), 2))[:70]
    pixels[260:330, 55 : 55 + bars.shape[1]] = bars[..., None].clip(20, 245)
    reading = reader.read(cv2.GaussianBlur(pixels, (0, 0), 0.6))
    (price,) = reading.prices
    assert (price.amount, price.currency, price.former) == (Decimal("2.49"), "EUR", Decimal("2.99"))
    assert price.unit_price == UnitPrice(Decimal("4.98"), "kg")
    assert "Ketchup 500" in price.label
    assert (reading.barcodes[price.barcode].text, reading.barcodes[price.barcode].format) == ("4006381333931", "EAN-13")
    assert np.allclose([price.tag[0], price.tag[2]], [(50, 40), (590, 360)], atol=30)


def test_a_barcode_whose_check_digit_fails_is_not_given(reader):
    good, other = (
        np.array(zxingcpp.write_barcode_to_image(zxingcpp.create_barcode(code, zxingcpp.EAN13), 3))
        for code in ("400638133393", "400638133394")
    )
    edge = good.shape[1] // 2 + 3 * 37 + 1
    assert len(reader.read(good).barcodes) == 1
    assert reader.read(np.hstack([good[:, :edge], other[:, edge:]])).barcodes == ()


def test_a_struck_out_price_is_the_former_one(reader):
    pixels = close_up(("3.49", 180, 150, 60), ("2.79", 400, 290, 100))
    cv2.line(pixels, (115, 138), (245, 120), (25, 25, 25), 3)
    (price,) = prices_in(reader, pixels)
    assert (price.amount, price.former) == (Decimal("2.79"), Decimal("3.49"))


@pytest.mark.parametrize(("text", "spoken"), [("2 for $5", "2 for 5"), ("99p", "0.99"), ("1.99/kg", "1.99 per kg")])
def test_offers_pence_and_loose_goods(reader, text, spoken):
    assert [price.spoken for price in prices_in(reader, close_up((text, 320, 240, 90)))] == [spoken]


@pytest.mark.parametrize("text", ["1.50 kg", "16.01.2027", "4.50%"])
def test_other_numbers_give_no_price(reader, text):
    assert prices_in(reader, close_up((text, 320, 240, 70))) == ()


def test_a_currency_must_be_a_code(reader):
    with pytest.raises(ShelfreadError, match="three letters"):
        reader.read(blank(9, 9), currency="euros")
