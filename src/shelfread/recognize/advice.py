"""Asks a slower recognizer about the words that remain doubtful."""

import math

from shelfread.media.pyramid import Pyramid
from shelfread.recognize.alphabet import identity
from shelfread.recognize.guesses import Guess, boxes_of, settled
from shelfread.recognize.sightings import Recognizer

ASKED = 0.04, 0.95  # the confidences between which a word is worth asking about
TRUST = 0.8  # the chance that the adviser is right about such a word when it has no doubt


def advised(guesses: list[Guess], adviser: Recognizer, pyramid: Pyramid) -> list[Guess]:
    """The two are taken as independent witnesses."""
    words = settled(guesses, ASKED[0])
    asked = [word for word in words if word.confidence < ASKED[1] and len(word.key) > 1]
    revised = {}
    for view in adviser.look_whole(pyramid, boxes_of(asked), 1.0):
        word = asked[view.origin]
        ours, theirs = word.confidence, TRUST * math.exp(view.fit)
        if view.key == word.key and (not word.key.isdigit() or identity(view.text) == identity(word.text)):
            text, confidence = word.text, 1 - (1 - ours) * (1 - theirs)
        elif theirs > ours and view.key and " " not in view.text and view.key != word.key:
            text, confidence = view.text, theirs * (1 - ours) / (1 - ours * theirs)
        else:
            text, confidence = word.text, ours * (1 - theirs) / (1 - ours * theirs)
        revised[word] = Guess(word.sighting, text, confidence)
    return [revised.get(word, word) for word in words]
