"""A picture's DoG-SIFT features and their visual words, computed once."""

from dataclasses import dataclass

import cv2
import numpy as np

from shelfread.detect.cores import Tile, tiles
from shelfread.geometry import bounds, local
from shelfread.media.pyramid import Pyramid
from shelfread.workers import Workers

LEVEL_STEP, LARGEST = 3, 16.0  # a level gives keypoints up to this size, and the level an eighth as large the rest
CONTEXT = 32
SAMPLES_PER_WORD, ROUNDS = 20, 8  # of k-means
ROWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Features:
    """In order of x, which is the index for finding those in a box."""

    points: np.ndarray
    descriptors: np.ndarray  # unit vectors
    words: np.ndarray

    def within(self, box: np.ndarray) -> np.ndarray:
        start, stop = np.searchsorted(self.points[:, 0], bounds(box)[[0, 2]])
        return start + np.flatnonzero((np.abs(local(self.points[start:stop], box)) <= 0.5).all(1))


def extract(pyramid: Pyramid, visual_words: int, workers: Workers) -> Features:
    levels = range(0, len(pyramid.levels), LEVEL_STEP)
    jobs = [(level, tile) for level in levels for tile in tiles(pyramid.levels[level])]
    points, descriptors = map(np.concatenate, zip(*workers.map(lambda job: sift(pyramid, *job), jobs), strict=True))
    order = np.argsort(points[:, 0], kind="stable")
    descriptors = descriptors[order]
    descriptors /= np.linalg.norm(descriptors, axis=1, keepdims=True) + 1e-6
    return Features(np.asfortranarray(points[order]), descriptors, quantised(descriptors, visual_words))


def sift(pyramid: Pyramid, level: int, tile: Tile) -> tuple[np.ndarray, np.ndarray]:
    left, top, right, bottom = tile
    x0, y0 = max(left - CONTEXT, 0), max(top - CONTEXT, 0)
    grey = cv2.cvtColor(pyramid.levels[level][y0 : bottom + CONTEXT, x0 : right + CONTEXT], cv2.COLOR_RGB2GRAY)
    own = np.zeros_like(grey)
    own[top - y0 : bottom - y0, left - x0 : right - x0] = 1
    keypoints, descriptors = cv2.SIFT.create().detectAndCompute(grey, own)
    if not keypoints:
        return np.zeros((0, 2)), np.zeros((0, 128), np.float32)
    sizes = np.array([keypoint.size for keypoint in keypoints])
    keep = (sizes < LARGEST) & (sizes * 2**LEVEL_STEP >= LARGEST * bool(level))
    points = np.add([keypoint.pt for keypoint in keypoints], (x0 + 0.5, y0 + 0.5))
    return points[keep] * 2**level, descriptors[keep]


def quantised(descriptors: np.ndarray, count: int) -> np.ndarray:
    """Each descriptor's word, in a vocabulary that k-means learns from this picture."""
    if len(descriptors) <= count:
        count = len(descriptors) // 2
        if count < 2:
            return np.zeros(len(descriptors), int)
    sample = np.random.default_rng(0).permutation(len(descriptors))[: SAMPLES_PER_WORD * count]
    cv2.setRNGSeed(0)
    centres = cv2.kmeans(
        descriptors[sample], count, np.zeros(0), (cv2.TERM_CRITERIA_MAX_ITER, ROUNDS, 0), 1, cv2.KMEANS_RANDOM_CENTERS
    )[2]
    half_squares = np.square(centres).sum(1) / 2
    parts = np.array_split(descriptors, len(descriptors) // ROWS_AT_ONCE + 1)
    return np.concatenate([(part @ centres.T - half_squares).argmax(1) for part in parts])
