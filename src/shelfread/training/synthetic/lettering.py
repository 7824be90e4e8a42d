"""Sets a line of text as an alpha mask, with the outline points of each word."""

import random
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from shelfread.training.alphabet import CLASS_OF
from shelfread.training.synthetic.fonts import EM, Font
from shelfread.training.synthetic.phrases import RAISED, log_uniform

UNREAD = "®™℮"  # drawn, but no part of the label or the box


@dataclass
class Line:
    mask: np.ndarray
    texts: list[str]
    points: list[np.ndarray]  # per word: the two ends of its baseline, then the corners of its glyphs

    def transformed(self, mask: np.ndarray, move: Callable[[np.ndarray], np.ndarray]) -> Line:
        return Line(mask, self.texts, [move(points) for points in self.points])


def set_line(font: Font, words: list[str]) -> Line | None:
    roll = random.random()
    tracking = EM * (random.gauss(-0.01, 0.025) if roll < 0.86 else random.uniform(0.04, 0.18 if roll < 0.96 else 0.55))
    if font.kind == "script":
        tracking = min(tracking, 0.5)
    space = EM * random.uniform(0.15, 0.42) + 2 * max(tracking, 0)
    bounce = EM * 0.05 * (random.random() < 0.05)
    initial = random.uniform(1.15, 1.5) if random.random() < 0.06 else 1.0
    raised_scale, raised_top = random.uniform(0.4, 0.72), random.random() < 0.8
    small_currency, small_percent, stacked = (random.random() < chance for chance in (0.6, 0.35, 0.8))
    if stacked and RAISED in words[0] and words[0].endswith("€"):
        raised_scale, raised_top = random.uniform(0.42, 0.62), random.random() < 0.5
    small_capitals = font.kind != "script" and random.random() < 0.03
    placed, texts, points, x = [], [], [], 0.0
    for word in words:
        if font.caps_only or (font.kind == "script" and word.isupper() and random.random() < 0.85):
            word = word.upper() if font.caps_only else word.capitalize()
        text, boxes, raised, start = "", [], False, x
        for char in word:
            if char == RAISED:
                raised = True
                text += "" if text[-1:] in (".", ",") else "."
                x = cents_x = x + EM * random.uniform(0, 0.06)
                continue
            glyph = font.glyph(char) if char in CLASS_OF or char in UNREAD else None
            if glyph is None:
                continue
            lift = random.gauss(0, bounce) if bounce else 0.0
            if raised and char == "€" and stacked and raised_scale < 0.63:  # the sign above or below the cents
                x, glyph, lift = (
                    cents_x + random.random() * (x - cents_x) / 2,
                    glyph.scaled(random.uniform(0.26, 0.4)),
                    (0.7 * raised_scale + random.uniform(0.03, 0.12)) * EM * (not raised_top),
                )
            elif (
                raised
                or char == "®"
                or (char == "%" and small_percent)
                or (char in "$€£" and RAISED in word and small_currency)
            ):
                factor = 0.35 if char == "®" else raised_scale
                glyph, lift = glyph.scaled(factor), 0.7 * EM * (1 - factor) * raised_top
            elif not text and initial > 1 and char.isupper():
                glyph = glyph.scaled(initial)
            elif text and small_capitals and char.isupper():
                glyph = glyph.scaled(0.78)
            if text and (text[-1] in "TVWYPFL" or char in "TVWY") and char not in "HIlhbkMNBDERUi":
                x -= EM * random.uniform(0, 0.07)  # stands in for kerning
            left, top = round(x + glyph.left), round(glyph.top - lift)
            placed.append((glyph.bitmap, left, top))
            x += max(glyph.advance + tracking, 0.7 * glyph.advance)
            if char not in UNREAD:
                text += char
                boxes.append((left, top, left + glyph.bitmap.shape[1], top + glyph.bitmap.shape[0]))
        if text:
            corners = np.array(boxes, np.float32)[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2)
            texts.append(text)
            points.append(np.vstack([np.array([[start, 0], [max(x, start + 4), 0]], np.float32), corners]))
        x += space
    if not texts:
        return None
    x0, y0 = min(p[1] for p in placed) - 3, min(p[2] for p in placed) - 3
    x1, y1 = max(p[1] + p[0].shape[1] for p in placed) + 3, max(p[2] + p[0].shape[0] for p in placed) + 3
    mask = np.zeros((y1 - y0, x1 - x0), np.uint8)
    for bitmap, left, top in placed:
        view = mask[top - y0 : top - y0 + bitmap.shape[0], left - x0 : left - x0 + bitmap.shape[1]]
        np.maximum(view, bitmap, out=view)
    if random.random() < 0.12:
        mask = cv2.dilate(mask, np.ones((random.randint(1, 3), random.randint(2, 4)), np.uint8))
    return Line(mask, texts, [word - np.array([x0, y0], np.float32) for word in points])


def resized(line: Line, sx: float, sy: float) -> Line:
    height, width = line.mask.shape
    size = (max(2, round(width * sx)), max(2, round(height * sy)))
    mask = line.mask
    while mask.shape[0] > 2 * size[1]:
        mask = cv2.pyrDown(mask) if mask.shape[0] > 4 * size[1] else cv2.resize(mask, None, fx=0.5, fy=0.5)
    mask = cv2.resize(mask, size)
    if sy > 1.4:  # enlarged glyphs get their edge back
        mask = cv2.addWeighted(mask, sy, mask, 0, 127.5 * (1 - sy))
    factor = np.array([size[0] / width, size[1] / height], np.float32)
    return line.transformed(mask, lambda points: points * factor)


def bent(line: Line, sag: float, wrap: float) -> Line:
    """Arches the line by `sag` pixels and wraps it `wrap` radians each way round a bottle."""
    height, width = line.mask.shape
    half, top = width / 2, max(-sag, 0)
    across = np.linspace(-1, 1, width, dtype=np.float32)
    map_x = (np.arcsin(across * np.sin(wrap)) / wrap + 1) * half - 0.5
    map_y = np.arange(height + int(abs(sag)) + 1, dtype=np.float32)[:, None] - top - sag * across**2
    mask = cv2.remap(
        line.mask, np.broadcast_to(map_x, map_y.shape).astype(np.float32), map_y.astype(np.float32), cv2.INTER_LINEAR
    )

    def move(points: np.ndarray) -> np.ndarray:
        u = np.sin((points[:, 0] / half - 1).clip(-1, 1) * wrap) / np.sin(wrap)
        return np.stack([(u + 1) * half, points[:, 1] + top + sag * u**2], 1).astype(np.float32)

    return line.transformed(mask, move)


def arched(line: Line, curvature: float) -> Line:
    """Sets the line round a circle, as on a seal or a lid. The curvature is in radians a pixel; above 0 it frowns."""
    height, width = line.mask.shape
    radius = np.sign(curvature) * max(1 / abs(curvature), width / 2.6, height)

    def move(points: np.ndarray) -> np.ndarray:
        angle, reach = (points[:, 0] - width / 2) / radius, radius + height / 2 - points[:, 1]
        return np.stack([reach * np.sin(angle), -reach * np.cos(angle)], 1).astype(np.float32)

    outline = move(np.array([(x, y) for x in np.linspace(0, width, 9) for y in (0, height)]))
    low, high = outline.min(0), outline.max(0)
    x, y = np.meshgrid(*(np.arange(a, b, dtype=np.float32) for a, b in zip(low, high, strict=True)))
    sign = np.sign(radius)
    map_x = np.arctan2(sign * x, -sign * y) * radius + width / 2
    map_y = radius + height / 2 - sign * np.hypot(x, y)
    mask = cv2.remap(line.mask, map_x.astype(np.float32), map_y.astype(np.float32), cv2.INTER_LINEAR)
    return line.transformed(mask, lambda points: move(points) - low)


def slanted(line: Line, shear: float, angle: float, rise: float) -> Line:
    cos, sin = np.cos(angle), np.sin(angle)
    linear = np.array([[cos, -sin], [sin, cos]]) @ np.array([[1, -shear], [rise, 1]])
    height, width = line.mask.shape
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]]) @ linear.T
    shift = -corners.min(0)
    size = np.ceil(corners.max(0) + shift).astype(int)
    mask = cv2.warpAffine(line.mask, np.column_stack([linear, shift]), (int(size[0]), int(size[1])))
    return line.transformed(mask, lambda points: (points @ linear.T + shift).astype(np.float32))


def styled(line: Line, cap_height: float, room: float, fancy: bool) -> Line:
    """Scales the line to the wanted capital height, squeezed to `room` pixels of width, and may distort it."""
    sy = cap_height / (0.7 * EM)
    sx = sy * (log_uniform(0.5, 1.35) if random.random() < 0.4 else 1)
    over = line.mask.shape[1] * sx / room
    if over > 1:
        sx, sy = sx / over, sy / over * min(over, random.uniform(1, 1.25))
    line = resized(line, sx, sy)
    height, width = line.mask.shape
    if fancy and width > 2 * height and random.random() < 0.22:
        sag = random.choice((-1, 1)) * min(width * random.uniform(0.01, 0.11), height * 0.45 * len(line.texts) ** 1.5)
        line = bent(line, sag, random.uniform(0.1, 1.15))
    shear = random.uniform(0.1, 0.35) if random.random() < 0.12 else 0
    angle = random.gauss(-0.06, 0.16) if fancy and random.random() < 0.14 else 0
    rise = random.gauss(-0.08, 0.1) if fancy and random.random() < 0.07 else 0
    return slanted(line, shear, angle, rise) if shear or angle or rise else line
