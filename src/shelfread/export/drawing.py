"""Draws a reading on its picture."""

import colorsys
from collections.abc import Iterable

import cv2
import numpy as np

from shelfread.errors import PictureError
from shelfread.export.frames import by_frame, pictures_at
from shelfread.media.pictures import Source, load_picture
from shelfread.results import Place, Quad, Reading

Colour = tuple[int, int, int]
SMALLEST, LARGEST = 1000, 6000  # the drawing's longer side
ALONE: Colour = 255, 255, 255


def group_colour(group: int | None) -> Colour:
    if group is None:
        return ALONE
    red, green, blue = colorsys.hsv_to_rgb(group * 0.618 % 1, 0.45 + 0.2 * (group % 3), 1)
    return int(255 * red), int(255 * green), int(255 * blue)


class Canvas:
    """A dimmed copy of a picture, at a size at which labels can be read."""

    def __init__(self, pixels: np.ndarray, largest: int = LARGEST) -> None:
        side = max(pixels.shape[:2])
        self.scale = min(max(side, SMALLEST), largest) / side
        size = [max(1, round(length * self.scale)) for length in pixels.shape[1::-1]]
        resized = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if self.scale < 1 else cv2.INTER_LINEAR)
        self.pixels = cv2.convertScaleAbs(resized, alpha=0.8)
        self.stroke = max(1, round(max(size) / 1800))
        self.font = cv2.FontFace("sans")

    def outline(self, quad: Quad, colour: Colour, weight: int = 1) -> None:
        points = (np.array(quad) * self.scale).round().astype(np.int32)
        cv2.polylines(self.pixels, [points], True, colour, weight * self.stroke, cv2.LINE_AA)

    def label(self, quad: Quad, text: str, colour: Colour, largest: int = 40) -> None:
        """Writes the text on a plate above the quad."""
        text = text.encode(errors="replace").decode()  # OpenCV crashes on what is not Unicode, as an argument may be
        points = np.array(quad) * self.scale
        size = int(np.clip(0.75 * np.linalg.norm(points[3] - points[0]), 11, largest))
        width = cv2.getTextSize((0, 0), text, (0, 0), self.font, size)[2] + 4
        left = int(max(0, min(points[:, 0].min(), self.pixels.shape[1] - width)))
        bottom = int(max(points[:, 1].min(), size + 1))
        cv2.rectangle(self.pixels, (left, bottom - size - 1), (left + width, bottom), colour, cv2.FILLED)
        cv2.putText(self.pixels, text, (left + 2, bottom - size // 5), (0, 0, 0), self.font, size)

    def jpeg(self) -> bytes:
        return as_jpeg(self.pixels, 90)


def as_jpeg(pixels: np.ndarray, quality: int) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[
        1
    ].tobytes()


def preview(reading: Reading, picture: Source | None) -> bytes:
    """The words on their photo, or on the frame that shows most of them; on grey if that is gone."""
    time, frame = max(by_frame(reading).items(), key=lambda item: len(item[1].words))
    try:
        pixels = next(pictures_at(reading, [time]))[1] if picture is None else load_picture(picture).pixels
    except PictureError, StopIteration:
        pixels = np.full((max(reading.height, 1), max(reading.width, 1), 3), 128, np.uint8)
    canvas = Canvas(pixels, 2000)
    draw_words(canvas, frame)
    return canvas.jpeg()


def draw_words(canvas: Canvas, reading: Reading) -> None:
    """The copies of a word share a colour; a word with none is white."""
    for word in reading.words:
        canvas.outline(word.quad, group_colour(word.group))
    for word in reading.words:
        canvas.label(word.quad, word.text, group_colour(word.group))


def draw_shelf(canvas: Canvas, reading: Reading) -> None:
    """A product's facings and its tag share a colour; a tag with no product is white."""
    colours = {product.price: group_colour(number) for number, product in enumerate(reading.products)}
    for number, product in enumerate(reading.products):
        for facing in product.facings:
            canvas.outline(facing, group_colour(number), 2)
    for number, product in enumerate(reading.products):
        canvas.label(
            product.facings[0], f"{product.name} x{len(product.facings)}", group_colour(number), 13 * canvas.stroke
        )
    for number, price in enumerate(reading.prices):
        canvas.outline(price.tag, colours.get(number, ALONE), 2)
        canvas.label(
            price.tag, f"{price.spoken} {price.currency or ''}".strip(), colours.get(number, ALONE), 16 * canvas.stroke
        )
    for barcode in reading.barcodes:
        canvas.outline(barcode.quad, ALONE)


def draw_finds(canvas: Canvas, finds: Iterable[tuple[str, Place]]) -> None:
    for number, (item, place) in enumerate(finds):
        for quad in place.quads:
            canvas.outline(quad, group_colour(number), 4)
        canvas.label(place.quads[0], item, group_colour(number), 24 * canvas.stroke)
