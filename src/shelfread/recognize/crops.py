"""The size and margins of the crops that the recognizer reads."""

from bisect import bisect

from shelfread.geometry import Box

CROP_HEIGHT = 32
CROP_WIDTHS = (32, 48, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 512, 768, 1024)
MARGINS = 0.18, 0.12  # beside and above a word, as shares of its height


def crop_width(box: Box, stretch: float = 1.0, widths: tuple[int, ...] = CROP_WIDTHS) -> int:
    """One of a few widths, so that crops can share a batch."""
    wanted = stretch * CROP_HEIGHT * box[2] / box[3]
    wider = bisect(widths, wanted, 1, len(widths) - 1)
    return widths[wider - (wanted**2 < widths[wider - 1] * widths[wider])]
