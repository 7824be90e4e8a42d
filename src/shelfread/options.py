"""The choices that the library and the command share. Imports nothing heavy."""

from enum import StrEnum


class Prior(StrEnum):
    FAST = "fast"
    OFF = "off"
