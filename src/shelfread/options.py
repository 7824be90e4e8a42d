"""The choices that the library and the command share. Imports nothing heavy."""

from enum import StrEnum


class Prior(StrEnum):
    FAST = "fast"
    PAPER = "paper"
    OFF = "off"


class Method(StrEnum):
    NEURAL = "neural"
    CRF = "crf"
