"""Barcodes, sought at full size only on tags and beside long numbers."""

from collections.abc import Sequence

import cv2
import numpy as np
import zxingcpp

from shelfread.geometry import ANGLE, HEIGHT, WIDTH, from_quads, grown, overlaps, quads_of, rotated, survivors
from shelfread.media.pyramid import Pyramid
from shelfread.results import Barcode, Word
from shelfread.workers import Workers

# Each of these has a check digit that must hold.
FORMATS = zxingcpp.BarcodeFormats([zxingcpp.EANUPC, zxingcpp.Code128, zxingcpp.DataBar])
NARROWEST = 130  # pixels: an EAN has 95 modules
WIDEST = 1200  # a larger region is scaled down
WHOLE_PIXELS = 1_000_000  # the whole picture is also searched, at the first level with no more than this
LONG_NUMBER, MOST_NUMBERS = 5, 12


def find_barcodes(pyramid: Pyramid, tags: np.ndarray, words: Sequence[Word], workers: Workers) -> list[Barcode]:
    numbers = from_quads([w.quad for w in words if sum(map(str.isdigit, w.text)) >= LONG_NUMBER and w.text.isalnum()])
    numbers = numbers[np.argsort(-numbers[:, HEIGHT])[:MOST_NUMBERS]]
    around = grown(numbers, 7, 3)
    around[:, :2] -= rotated(numbers[:, HEIGHT, None] * [0, 2], numbers[:, ANGLE])  # the bars stand above their digits
    regions = np.concatenate([grown(tags, 0.15, 0.05), around])

    def scan(region: np.ndarray | None) -> list[tuple[str, str, np.ndarray]]:
        if region is None:
            whole = np.array([pyramid.width / 2, pyramid.height / 2, pyramid.width, pyramid.height, 0])
            return scanned(pyramid.at_most(WHOLE_PIXELS), whole, True)
        size = (region[2:4] * min(WIDEST / region[2:4].max(), 2 if region[WIDTH] < 500 else 1)).astype(int).clip(8)
        return scanned(pyramid.cut(region.tolist(), size[0], size[1] // 2), region, False)

    found = [code for codes in workers.map(scan, [None, *regions[regions[:, WIDTH] >= NARROWEST]]) for code in codes]
    boxes = np.array([box for _, _, box in found]).reshape(-1, 5)
    i, j, _ = overlaps(grown(boxes, 0, 0.5))
    same = np.array([found[a][0] == found[b][0] for a, b in zip(i, j, strict=True)], bool)
    quads = quads_of(boxes)
    kept = survivors(boxes[:, HEIGHT], (i[same], j[same]))
    return [Barcode(found[index][0], found[index][1], quads[index]) for index in kept]


def scanned(pixels: np.ndarray, region: np.ndarray, any_way: bool) -> list[tuple[str, str, np.ndarray]]:
    if min(pixels.shape[:2]) < 4 or max(pixels.shape[:2]) > 65535:  # ZXing's limit
        return []
    grey, found = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), []
    for code in zxingcpp.read_barcodes(grey, FORMATS, try_rotate=any_way, try_downscale=False, try_invert=False):
        spot = code.position
        points = np.array(
            [(point.x, point.y) for point in (spot.top_left, spot.top_right, spot.bottom_right, spot.bottom_left)]
        )
        box = from_quads(region[:2] + rotated((points / grey.shape[::-1] - 0.5) * region[2:4], region[ANGLE]))[0]
        box[HEIGHT] = max(box[HEIGHT], 0.05 * box[WIDTH])
        found.append((code.text, str(code.format), box))
    return found
