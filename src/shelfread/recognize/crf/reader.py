"""Reads cropped words with the CRF."""

import functools
import os
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extract

from shelfread.geometry import quads_of, upright
from shelfread.media.pictures import Source, load_picture
from shelfread.recognize.calibration import Logistic
from shelfread.recognize.crf.classifier import EMBEDDED, Classifier
from shelfread.recognize.crf.model import Settings, Windows, classified, nearest_word, pruned, spell
from shelfread.recognize.crf.priors import pair_priors
from shelfread.recognize.lexicon import Lexicon
from shelfread.results import Reading, Word

# Fitted on training words of SVT and ICDAR 2013, with lexicons of 50.
SNAPPED = Logistic({"lead": 0.98, "edits": -5.27}, 3.24)
SPELLED = Logistic({"weakest": 3.55, "length": -0.93}, -1.74)


class CrfReader:
    """Args: `classifier` is a file that `shelfread train characters` wrote; by default, the embedded one."""

    def __init__(self, classifier: str | os.PathLike[str] | None = None, settings: Settings | None = None) -> None:
        self.classifier, self.settings = Classifier.load(Path(classifier or EMBEDDED)), settings or Settings()

    def windows(self, pixels: np.ndarray) -> Windows:
        return pruned(*classified(pixels, self.classifier), self.classifier, self.settings)

    def read_word(self, source: Source, *, lexicon: Lexicon | None = None) -> Reading:
        """With a lexicon, it gives the node-specific prior, and the result snaps to its nearest entry."""
        picture = load_picture(source)
        windows, (height, width) = self.windows(picture.pixels), picture.pixels.shape[:2]
        text = spell(windows, None if lexicon is None else priors_of(lexicon, self.settings.parts), self.settings)
        words: tuple[Word, ...] = ()
        if text:
            text, confidence = (
                (text, spelled_chance(text, windows)) if lexicon is None else snapped(text, lexicon, windows)
            )
            words = (Word(text, quads_of(upright(np.array([[0, 0, width, height]])))[0], round(confidence, 3)),)
        return Reading(picture.source, width, height, "crf", picture.taken, words)


@functools.lru_cache(4)
def priors_of(lexicon: Lexicon, parts: int) -> np.ndarray:
    return pair_priors(lexicon.entries.keys, parts)


def spelled_chance(text: str, windows: Windows) -> float:
    return float(SPELLED.chances({"weakest": np.sort(windows.goodness)[-len(text)], "length": np.log(len(text))}))


def snapped(text: str, lexicon: Lexicon, windows: Windows) -> tuple[str, float]:
    key = nearest_word(text, lexicon.entries.keys, windows)
    edits = [edits for _, edits, _ in extract(text.lower(), lexicon.entries.keys, scorer=Levenshtein.distance, limit=2)]
    lead = min(edits[1] - edits[0], 3) if len(edits) > 1 else 0
    evidence = {"lead": np.array(lead), "edits": np.array(Levenshtein.normalized_distance(text.lower(), key))}
    return lexicon.entries.spellings[key][0], float(SNAPPED.chances(evidence))
