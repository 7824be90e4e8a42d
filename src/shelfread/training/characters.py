"""Trains the CRF's character classifier."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.optimize import minimize

from shelfread.errors import ShelfreadError
from shelfread.evaluate.words import read_crops
from shelfread.media.pictures import load_picture
from shelfread.recognize.crf import hog
from shelfread.recognize.crf.classifier import CHARACTERS, Classifier, kernel, packed, softmax_with_rest, unpacked
from shelfread.recognize.crf.model import ASPECTS

Word = tuple[np.ndarray, list[tuple[str, float, float]]]  # RGB, and each character with its left and right
NO_CHARACTER = -1
SUPPORTS, PENALTY = 3000, 1.0
VIEWS, NEGATIVES = 5, 5  # windows for each character of a word


def train_classifier(sets: Sequence[Path], fonts: Path | None = None, rendered: int = 1500) -> Classifier:
    """`sets` hold single characters, or words with their characters' boxes; `fonts` is a folder of font files."""
    rng = np.random.default_rng(0)
    words = [word for path in sets for word in labelled_words(path)]
    words += rendered_words(fonts, rendered) if fonts else []
    if len(words) < 20:
        raise ShelfreadError("too few labelled characters to train on")
    features, labels = map(np.concatenate, zip(*(examples(word, rng) for word in words), strict=True))

    held_out = np.arange(len(labels)) // 400 % 12 == 0  # in runs, so that a word's windows stay together
    chances = np.where(labels == NO_CHARACTER, 0.2, np.bincount(labels + 1)[labels + 1] ** -0.4 * 20)
    chosen = rng.choice(len(labels), min(SUPPORTS, len(labels) // 2), replace=False, p=chances / chances.sum())
    supports = unpacked(packed(features[chosen]))
    weights, biases = fit_svms(features[~held_out], labels[~held_out], supports)
    scale, shift = fit_probabilities(kernel(features[held_out], supports) @ weights + biases, labels[held_out])
    return Classifier(supports, weights * scale, biases * scale + shift, aspect_prior(words))


def labelled_words(path: Path) -> Iterator[Word]:
    for crop in read_crops(path):
        pixels = load_picture(crop.image).pixels
        if crop.characters:
            boxes = np.array([character["box"] for character in crop.characters])
            top, bottom = max(boxes[:, 1].min(), 0), (boxes[:, 1] + boxes[:, 3]).max()
            if len(band := pixels[top:bottom]) > 5:
                yield (
                    band,
                    [(c["text"], x, x + width) for c, (x, _, width, _) in zip(crop.characters, boxes, strict=True)],
                )
        elif len(crop.text) == 1:
            yield pixels, [(crop.text, 0, pixels.shape[1])]


def rendered_words(folder: Path, count: int) -> list[Word]:
    paths, draw, words = (
        sorted(p for p in folder.rglob("*") if p.suffix in (".ttf", ".otf", ".woff", ".woff2")),
        random.Random(0),
        [],
    )
    if not paths:
        raise ShelfreadError(f"{folder}: no font files")
    for _ in range(count):
        font, letters = (
            ImageFont.truetype(draw.choice(paths), 40),
            draw.choice((CHARACTERS[:36], CHARACTERS[10:36], CHARACTERS[36:])),
        )
        text = "".join(draw.choices(letters, k=5))
        _, top, right, bottom = map(int, font.getbbox(text))
        image = Image.new("RGB", (max(right, 8), max(bottom - top, 8)))
        ImageDraw.Draw(image).text((0, -top), text, "white", font)
        noise = np.random.default_rng(draw.getrandbits(32)).normal(
            40, draw.uniform(1, 14), (image.height, image.width, 1)
        )
        pixels = cv2.GaussianBlur(
            (np.asarray(image) * 0.6 + noise).clip(0, 255).astype(np.uint8), (0, 0), draw.uniform(0.4, 1.8)
        )
        words.append(
            (pixels, [(c, font.getlength(text[:i]), font.getlength(text[: i + 1])) for i, c in enumerate(text)])
        )
    return words


def examples(word: Word, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Windows as loose as the sliding ones on each character, and some that hold no one character."""
    pixels, characters = word
    grey, height = hog.working_copy(pixels), hog.WORKING_HEIGHT
    if rng.random() < 0.3:  # signs in the street are blurred
        grey = cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.7, 1.6))
    spans = np.array([ends for _, *ends in characters]) * grey.shape[1] / pixels.shape[1]
    views, negatives = (VIEWS, NEGATIVES * len(spans)) if len(spans) > 1 else (1, 0)
    widths = np.maximum(spans[:, 1] - spans[:, 0], ASPECTS[0] * height).repeat(views) * rng.uniform(
        0.88, 1.18, len(spans) * views
    )
    middles = spans.mean(1).repeat(views) + widths * rng.uniform(-0.08, 0.08, len(widths))
    labels = np.array([CHARACTERS.find(text) for text, *_ in characters]).repeat(views)

    other_widths, other_middles = rng.choice(ASPECTS, negatives) * height, rng.uniform(0, grey.shape[1], negatives)
    starts, stops = (other_middles - other_widths / 2)[:, None], (other_middles + other_widths / 2)[:, None]
    shared = np.minimum(stops, spans[:, 1]) - np.maximum(starts, spans[:, 0])
    astray = (shared / (np.maximum(stops, spans[:, 1]) - np.minimum(starts, spans[:, 0]))).max(1) < 0.55
    widths, middles = np.append(widths, other_widths[astray]), np.append(middles, other_middles[astray])
    above, below = height * rng.triangular(-0.08, 0.02, 0.2, (2, len(widths)))
    features = hog.describe(grey, np.column_stack([middles - widths / 2, -above, widths, height + above + below]))
    return features, np.append(labels, np.full(astray.sum(), NO_CHARACTER))


def aspect_prior(words: Sequence[Word]) -> np.ndarray:
    found: dict[str, list[float]] = {character: [0.35, 0.85] for character in CHARACTERS}  # so that rare ones stay wide
    for pixels, characters in words:
        for text, left, right in characters if len(characters) > 1 else ():
            found.get(text, []).append(max((right - left) / len(pixels), ASPECTS[0]))
    return np.array([[np.mean(values), np.std(values)] for values in found.values()], np.float32).T


def fit_svms(features: np.ndarray, labels: np.ndarray, supports: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Minimises the squared hinge loss of every character at once, in the span of the support vectors."""
    values, vectors = np.linalg.eigh(kernel(supports, supports).astype(float))
    basis = (vectors / np.sqrt(values.clip(1e-3))).astype(np.float32)
    design = kernel(features, supports)
    centre = design.mean(0)
    design -= centre
    # Whitening by the data's own covariance makes the problem well conditioned.
    sample = design[:: len(design) // 15000 + 1] @ basis
    spread, axes = np.linalg.eigh((sample.T @ sample).astype(float) * len(design) / len(sample))
    stiffness = (1 / PENALTY + 0.1 * spread).astype(np.float32)
    basis = basis @ axes.astype(np.float32) / np.sqrt(stiffness)
    signs, bias_unit = (
        np.where(labels[:, None] == np.arange(len(CHARACTERS)), np.float32(1), np.float32(-1)),
        (0.1 * len(design)) ** -0.5,
    )

    def parts(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        table = flat.reshape(-1, len(CHARACTERS)).astype(np.float32)
        return table[:-1], basis @ table[:-1], table[-1] * bias_unit - 1

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        coordinates, weights, biases = parts(flat)
        slack = np.maximum(1 - signs * (design @ weights + biases), 0)
        pull, shrink = -signs * slack, coordinates / (PENALTY * stiffness[:, None])
        gradient = np.vstack([basis.T @ (pull.T @ design).T + shrink, pull.sum(0) * bias_unit])
        return float(
            np.square(slack).sum(dtype=float) + (coordinates * shrink).sum(dtype=float)
        ) / 2, gradient.ravel().astype(float)

    start = np.zeros((len(supports) + 1) * len(CHARACTERS))
    _, weights, biases = parts(minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 35}).x)
    return weights, biases - centre @ weights


def fit_probabilities(margins: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Platt's scale and shift, shared by all characters."""

    def surprise(line: np.ndarray) -> float:
        chances = softmax_with_rest(margins.astype(float) * line[0] + line[1])
        chances = np.column_stack([chances, 1 - chances.sum(1)])
        return float(-np.log(chances[np.arange(len(labels)), labels] + 1e-9).mean())

    scale, shift = minimize(surprise, np.array([4.0, 0.0]), method="Nelder-Mead", options={"xatol": 0.02}).x.tolist()
    return scale, shift
