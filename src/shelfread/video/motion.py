"""The camera's motion from frame to frame, and the choice of the frames that are read."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from shelfread.geometry import corners, from_quads
from shelfread.shelf.quality import sharpness

SIDE = 400  # the longer side, roughly, at which motion is measured
CORNERS, LEAST_INLIERS = 100, 0.3
SOONEST, MOVING, STILL = 0.12, 0.3, 1.0  # seconds between frames that are read: at least, and at most
CHOICE = 0.12  # the sharpest frame is chosen from this many seconds
NEW_VIEW, SAME_VIEW = 0.2, 0.02  # shares of the frame's sides
MOST_PARALLAX, MOST_ERROR = 12, 25  # in pixels of the small frame, and in grey levels
CHANGED = 0.01  # the share of pixels that differ when something enters a still view


def moved(boxes: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """The boxes under an affine map."""
    return from_quads(corners(boxes) @ motion[:2, :2].T + motion[:2, 2])


@dataclass
class Keyframe:
    pixels: np.ndarray
    time: float
    sharpness: float
    motion: np.ndarray | None  # from the last frame that was read; None after a cut
    grey: np.ndarray  # small

    def carried(self, boxes: np.ndarray, before: np.ndarray) -> np.ndarray:
        """Boxes of the last frame that was read, whose `grey` is `before`, in this one.

        Near and far shelves do not move alike, so each box in view is followed on from where the camera puts it.
        """
        assert self.motion is not None
        found, scale = moved(boxes, self.motion), len(self.grey) / len(self.pixels)
        start, guess = ((points[:, :2] * scale).astype(np.float32) for points in (boxes, found))
        shown = np.flatnonzero(
            (np.abs(np.hstack([start, guess]) / np.tile(self.grey.shape[::-1], 2) - 0.5) < 0.49).all(1)
        )
        if len(shown):
            there, status, error = cv2.calcOpticalFlowPyrLK(
                before,
                self.grey,
                start[shown],
                guess[shown],
                winSize=(21, 21),
                maxLevel=1,
                flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
            )
            sound = (
                (status.ravel() > 0)
                & (error.ravel() < MOST_ERROR)
                & (np.abs(there - guess[shown]).max(1) < MOST_PARALLAX)
            )
            found[shown[sound], :2] = there[sound] / scale
        return found


class Camera:
    """Watches every frame, cheaply, and says when one is worth reading."""

    def __init__(self) -> None:
        self.motion: np.ndarray | None = None  # from the last frame that was read to the newest
        self._recent: list[Keyframe] = []
        self._unread: Keyframe | None = None  # the newest frame, unless it was chosen
        self._grey: np.ndarray = np.zeros((0, 0))
        self._points: np.ndarray = np.zeros((0, 2))
        self._read_grey, self._step, self._read_time = self._grey, np.eye(3), -np.inf

    def watch(self, pixels: np.ndarray, time: float) -> list[Keyframe]:
        full = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        factor = max(min(round(max(full.shape) / SIDE), min(full.shape)), 1)
        grey = cv2.resize(
            full[: len(full) // factor * factor, : full.shape[1] // factor * factor],
            None,
            fx=1 / factor,
            fy=1 / factor,
            interpolation=cv2.INTER_AREA,
        )
        step, due = self._followed(grey), []
        self._grey = grey
        if step is None:
            due, self.motion = self.finish(), None
        elif self.motion is not None:
            self.motion = np.diag([factor, factor, 1]) @ step @ np.diag([1 / factor, 1 / factor, 1]) @ self.motion
        middle = full[
            len(full) // 4 : len(full) - len(full) // 4, full.shape[1] // 4 : full.shape[1] - full.shape[1] // 4
        ]
        frame = self._unread = Keyframe(pixels, time, sharpness(middle), self.motion, grey)
        self._recent = [
            *(old for old in self._recent if old.time > time - CHOICE and old.sharpness > frame.sharpness),
            frame,
        ]
        if self._is_due(full.shape, time - self._read_time):
            due += self.flush()
        return due

    def flush(self) -> list[Keyframe]:
        """The sharpest of the recent frames, if any is unread."""
        if not self._recent:
            return []
        chosen, self._read_time, self._read_grey = self._recent[0], self._recent[-1].time, self._grey
        self.motion = (
            np.eye(3) if self.motion is None or chosen.motion is None else self.motion @ np.linalg.inv(chosen.motion)
        )
        self._recent, self._unread = [], None if self._unread is chosen else self._unread
        return [chosen]

    def finish(self) -> list[Keyframe]:
        """As `flush`, and then the newest frame, since no later one will show what has just come into view."""
        due = self.flush()
        if self._unread is not None:
            due.append(replace(self._unread, motion=self.motion))
            self.motion, self._unread = np.eye(3), None
        return due

    def _is_due(self, shape: tuple[int, ...], waited: float) -> bool:
        if self.motion is None:
            self._recent = self._recent[-1:]
            return waited >= SOONEST
        frame = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * shape[::-1]
        shift = (np.abs(frame @ self.motion[:2, :2].T + self.motion[:2, 2] - frame) / shape[::-1]).max()
        if waited >= MOVING and (shift > SAME_VIEW or np.mean(cv2.absdiff(self._grey, self._read_grey) > 30) > CHANGED):
            return True
        return waited >= STILL or (waited >= SOONEST and shift > NEW_VIEW)

    def _followed(self, grey: np.ndarray) -> np.ndarray | None:
        """The affine map from the frame before, or None at a cut."""
        last, points, expected = self._grey, self._points, self._step
        self._points, self._step = np.zeros((0, 2), np.float32), np.eye(3)
        if last.shape != grey.shape:
            return None
        if len(points) < 0.7 * CORNERS:
            found = cv2.goodFeaturesToTrack(last, CORNERS, 0.01, max(grey.shape) / 25)
            points = points[:0] if found is None else found[:, 0]
        if len(points) < 8:  # a bare wall, or darkness
            return np.eye(3) if cv2.absdiff(last, grey).mean() < 3 else None
        guess = (points @ expected[:2, :2].T + expected[:2, 2]).astype(np.float32)
        there, status, _ = cv2.calcOpticalFlowPyrLK(
            last, grey, points, guess, winSize=(15, 15), maxLevel=4, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        ok = status.ravel() > 0
        if ok.sum() < 8:
            return None
        affine, inliers = cv2.estimateAffine2D(points[ok], there[ok], ransacReprojThreshold=1.5, maxIters=100)
        if (
            affine is None
            or inliers.sum() < max(LEAST_INLIERS * len(points), 6)
            or not 0.6 < np.linalg.det(affine[:, :2]) < 1.6
        ):
            return None
        self._points, self._step = there[ok][inliers.ravel() > 0], np.vstack([affine, [0, 0, 1]])
        return self._step
