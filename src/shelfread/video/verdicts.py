"""Applies the priors to a video's tracks, as to the words of a photo."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from shelfread.geometry import members
from shelfread.hints import Hints
from shelfread.options import Prior
from shelfread.recognize.alternatives import alternatives
from shelfread.recognize.calibration import Evidence, Logistic
from shelfread.recognize.guesses import Guess, own_guesses, settled
from shelfread.stages import Stages
from shelfread.video.tracks import Track

# Fitted on pans over the labelled shelves.
TRACKED = Logistic({"as in a photo": 0.80, "views": 0.67, "best fit": 0.20}, 0.25, 0.4)
NOTICEABLE = 0.05  # a change of confidence for which the alternatives are worked out again


def judge(tracks: Sequence[Track], in_view: np.ndarray, stages: Stages, hints: Hints) -> list[Guess]:
    """Gives a verdict to each track in view, and returns their guesses, however doubtful.

    The others are witnesses, and keep their verdicts: their rivals may have left before them.
    """
    sightings = [
        dataclasses.replace(track.sighting, box=tuple(track.box.tolist()), origin=index)
        for index, track in enumerate(tracks)
        if track.sighting
    ]
    guesses = own_guesses(sightings, stages.model.calibration.alone)
    guesses = guesses if stages.prior is Prior.OFF else stages.fuse(guesses)
    chances = TRACKED.chances(history([tracks[guess.sighting.origin] for guess in guesses], guesses)).tolist()
    guesses = [Guess(guess.sighting, guess.text, chance) for guess, chance in zip(guesses, chances, strict=True)]
    words = settled(hints.applied(guesses, stages.recognizer), TRACKED.cut)

    verdicts = {}
    for parts in members([word.sighting.origin for word in words]):  # a lexicon may split a track into a phrase
        index, text = words[parts[0]].sighting.origin, " ".join(words[part].text for part in parts)
        verdicts[index] = Guess(sightings[index], text, words[parts[0]].confidence)
    changed = [index for index, verdict in verdicts.items() if in_view[index] and differs(tracks[index].guess, verdict)]
    for index, others in zip(
        changed, alternatives([verdicts[index] for index in changed], stages.recognizer), strict=True
    ):
        tracks[index].alternatives = others
    for index in np.flatnonzero(in_view).tolist():
        tracks[index].guess = verdicts.get(index)
    return [guess for guess in guesses if in_view[guess.sighting.origin]]


def differs(old: Guess | None, new: Guess) -> bool:
    return old is None or old.text != new.text or abs(old.confidence - new.confidence) > NOTICEABLE


def history(tracks: Sequence[Track], guesses: Sequence[Guess]) -> Evidence:
    confidence = np.array([guess.confidence for guess in guesses]).clip(1e-3, 1 - 1e-3)
    return {
        "as in a photo": np.log(confidence / (1 - confidence)),
        "views": np.log([len(track.views) for track in tracks]),
        "best fit": np.array([max(view.fit for _, view in track.views) for track in tracks]),
    }
