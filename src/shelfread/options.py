"""The choices that the library and the command share. Imports nothing heavy."""

import os
from enum import StrEnum
from pathlib import PurePath

PICTURE_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".webp",
    ".heic",
    ".heif",
    ".avif",
    ".tif",
    ".tiff",
    ".bmp",
    ".gif",
    ".ppm",
    ".pgm",
)
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".3gp", ".mts")
SAVED_SUFFIXES = (".jsonl", ".json", ".ndjson")


def is_video(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and file_name(os.fsdecode(source)).lower().endswith(VIDEO_SUFFIXES)


def file_name(source: str) -> str:
    """The last part of a path, or of a URI without its query."""
    return PurePath(source.partition("?")[0] if is_remote(source) else source).name


def is_remote(source: object) -> bool:
    return isinstance(source, str) and source.startswith(
        ("s3://", "gs://", "gcs://", "abfs://", "abfss://", "hdfs://", "file://")
    )


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class Prior(StrEnum):
    FAST = "fast"
    PAPER = "paper"
    OFF = "off"


class Method(StrEnum):
    NEURAL = "neural"
    CRF = "crf"


class Net(StrEnum):
    DETECTOR = "detector"
    RECOGNIZER = "recognizer"
