"""The choices that the library and the command share. Imports nothing heavy."""

import os
from enum import StrEnum

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".3gp", ".mts")


def is_video(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and os.fsdecode(source).lower().endswith(VIDEO_SUFFIXES)


class Prior(StrEnum):
    FAST = "fast"
    PAPER = "paper"
    OFF = "off"


class Method(StrEnum):
    NEURAL = "neural"
    CRF = "crf"
