"""Renders small shelves of invented products, for the demo and for tests."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

Colour = tuple[int, int, int]
PACK_WIDTH, PACK_HEIGHT, GAP, RAIL, HEADROOM = 200, 280, 14, 96, 36
INK: Colour = 25, 25, 25


@dataclass(frozen=True)
class Stock:
    """The facings of one product."""

    brand: str
    name: str
    size: str
    price: str
    facings: int
    colour: Colour = 200, 40, 35


DEMO = (
    (
        Stock("SOLANA", "Tomato Ketchup", "500g", "2.49", 4),
        Stock("SOLANA", "Curry Ketchup", "750g", "2.99", 2, (150, 70, 20)),
        Stock("Moutier", "Dijon Mustard", "200g", "1.79", 2, (190, 140, 10)),
    ),
    (
        Stock("Havre", "Oat Milk", "1000ml", "1.95", 3, (30, 90, 160)),
        Stock("Café Luna", "Mild Roast", "250g", "4.29", 3, (70, 45, 35)),
        Stock("Café Luna", "Wild Roast", "250g", "4.79", 2, (25, 95, 60)),
    ),
)


def write(
    pixels: np.ndarray, text: str, x: float, baseline: float, size: int, ink: Colour = INK, weight: int = 500
) -> None:
    """Prints text that is centred on x."""
    font = cv2.FontFace("sans")
    width = cv2.getTextSize((0, 0), text, (0, 0), font, size, weight)[2]
    cv2.putText(pixels, text, (round(x - width / 2), round(baseline)), ink, font, size, weight)


def pack(stock: Stock) -> np.ndarray:
    pixels, middle = np.full((PACK_HEIGHT, PACK_WIDTH, 3), stock.colour, np.uint8), PACK_WIDTH // 2
    write(pixels, stock.brand, middle, 62, min(40, 310 // len(stock.brand)), (255, 255, 255), 700)
    cv2.rectangle(pixels, (12, 92), (PACK_WIDTH - 12, 204), (245, 238, 220), cv2.FILLED)
    lines = textwrap.wrap(stock.name, 15, break_long_words=False, break_on_hyphens=False)
    size = min(30, 290 // max(map(len, lines)), 88 // len(lines))
    for number, line in enumerate(lines):
        write(pixels, line, middle, 148 + size * (0.35 + 1.2 * (number - (len(lines) - 1) / 2)), size)
    write(pixels, stock.size, middle, 252, 24, (255, 255, 255))
    shade = 1 - 0.3 * np.linspace(-1, 1, PACK_WIDTH) ** 4
    return (pixels * shade[:, None]).astype(np.uint8)


def tag(stock: Stock) -> np.ndarray:
    pixels = np.full((RAIL - 14, 180, 3), 245, np.uint8)
    write(pixels, f"{stock.name[:18].strip()} {stock.size}", 90, 21, 13)
    write(pixels, stock.price, 110, 69, 42, weight=700)
    return pixels


def place_of(row: int, facing: int) -> tuple[int, int]:
    """The top left corner of a pack."""
    return GAP + facing * (PACK_WIDTH + GAP), HEADROOM + row * (HEADROOM + PACK_HEIGHT + RAIL)


def render_shelf(rows: Sequence[Sequence[Stock]] = DEMO) -> np.ndarray:
    width, height = place_of(len(rows), max(sum(stock.facings for stock in row) for row in rows))
    pixels = np.full((height, width, 3), (48, 44, 42), np.uint8)

    def paste(part: np.ndarray, x: int, y: int) -> None:
        pixels[y : y + part.shape[0], x : x + part.shape[1]] = part

    for number, row in enumerate(rows):
        rail, facing = place_of(number, 0)[1] + PACK_HEIGHT, 0
        pixels[rail : rail + RAIL] = 170, 172, 176
        for stock in row:
            paste(tag(stock), place_of(number, facing)[0] + 10, rail + 7)
            for _ in range(stock.facings):
                paste(pack(stock), *place_of(number, facing))
                facing += 1
    return cv2.GaussianBlur(pixels, (0, 0), 0.7)
