"""What the benchmarks share."""

import argparse
import os
import time
from pathlib import Path

import cv2
import numpy as np
import psutil

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
cv2.setNumThreads(0)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every timed process would compile its libraries anew


def arguments(description, **extra):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=DATA, help="holds shelves/, words/, catalogs/ and video/")
    parser.add_argument("--model", help="a model folder; by default, the embedded one")
    for name, options in extra.items():
        parser.add_argument(f"--{name}", **options)
    return parser.parse_args()


def timed(job, clock=time.perf_counter):
    start = clock()
    result = job()
    return clock() - start, result


def best_times(jobs, rounds=3, clock=time.perf_counter):
    """The least time of each job, taken in turns so that a noisy machine treats them alike."""
    times = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            times[name].append(timed(job, clock)[0])
    return {name: min(values) for name, values in times.items()}


def degraded(pixels, rng, blur=1.0):
    """As a phone would show it: blurred, noisy and compressed."""
    soft = cv2.GaussianBlur(pixels, (0, 0), blur) + rng.normal(0, 4, (*pixels.shape[:2], 1)).astype(np.float32)
    data = cv2.imencode(".jpg", soft.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    return cv2.imdecode(data, cv2.IMREAD_COLOR)


def resident_megabytes():
    return psutil.Process().memory_info().rss / 1e6
