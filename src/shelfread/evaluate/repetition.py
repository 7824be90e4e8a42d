"""The experiment of Xiong and Grauman's Figure 4, on any labelled shelves."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np

from shelfread.detect.letters import detect_words
from shelfread.detect.mser import mser_letters
from shelfread.detect.saliency import Saliency
from shelfread.detect.swt import swt_letters
from shelfread.evaluate import detection
from shelfread.evaluate.shelves import LabelledPhoto
from shelfread.geometry import ANGLE, HEIGHT, areas, distinct, turn
from shelfread.media.pictures import load_picture
from shelfread.media.pyramid import Pyramid
from shelfread.reader import Reader
from shelfread.recognize.guesses import boxes_of, settled
from shelfread.repetition.paper.features import extract
from shelfread.repetition.paper.ranking import SINGLETON, rank
from shelfread.repetition.paper.settings import PaperSettings
from shelfread.stages import Stages

RULES = {"3%": 0.03, "1%": 0.01, "all": 0.0}  # the least height of a word, as a share of the picture's
UPRIGHT = np.pi / 6
SMALLEST_SOUGHT = 0.75  # of the least height: the paper's detector searched no smaller scale
FULL = PaperSettings()
CLUSTER = dataclasses.replace(FULL, matching=False)
VARIANTS = {
    "VISUAL": dataclasses.replace(CLUSTER, by_size=False, by_overlap=False),
    "VIS+SIZ": dataclasses.replace(CLUSTER, by_overlap=False),
    "VIS+AP": dataclasses.replace(CLUSTER, by_size=False),
    "SIZE+AP": dataclasses.replace(CLUSTER, by_appearance=False),
    "OURSCLUSTER": CLUSTER,
    "OURSFULL": FULL,
}
Row = tuple[str, str]  # where the proposals come from, and what ranks them


@dataclasses.dataclass(frozen=True)
class Experiment:
    labels: dict[str, int]  # under each rule
    curves: dict[Row, dict[str, detection.Curve]]


def run_experiment(reader: Reader, photos: Iterable[LabelledPhoto]) -> Experiment:
    labels: Counter[str] = Counter()
    scored: dict[Row, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for photo in photos:
        pyramid = Pyramid(load_picture(photo.path).pixels)
        wanted = {rule: photo.legible & admitted(photo.boxes, share * pyramid.height) for rule, share in RULES.items()}
        labels.update({rule: int(chosen.sum()) for rule, chosen in wanted.items()})
        for row, rule, boxes, scores in rankings(reader.stages(), pyramid):
            found = detection.outcomes(boxes, scores, photo.boxes[wanted[rule]], photo.boxes[~wanted[rule]])
            scored[row][rule].append((scores, found))
    curves = {
        row: {rule: detection.curve(each, labels[rule]) for rule, each in rules.items()}
        for row, rules in scored.items()
    }
    return Experiment(dict(labels), curves)


def admitted(boxes: np.ndarray, least_height: float) -> np.ndarray:
    return (boxes[:, HEIGHT] >= least_height) & (turn(boxes[:, ANGLE], np.zeros(1)) < (UPRIGHT if least_height else 4))


def rankings(stages: Stages, pyramid: Pyramid) -> Iterator[tuple[Row, str, np.ndarray, np.ndarray]]:
    """Each method's boxes and scores, under each rule."""
    proposals = stages.detect(pyramid)
    features = extract(pyramid, FULL.visual_words, stages.workers)
    swt, mser = stages.workers.map(lambda letters: detect_words(pyramid, letters), [swt_letters, mser_letters])
    saliency = Saliency(proposals, pyramid.width, pyramid.height).summed
    sources = {"SWT": (swt, areas), "MSER": (mser, areas), "network": (proposals.boxes, saliency)}
    alone = stages.own_guesses(pyramid, proposals)
    readings = {
        "--prior off": settled(alone, 0),
        "--prior fast": settled(stages.fuse(stages.with_recovered(pyramid, proposals, alone)), 0),
    }

    for rule, share in RULES.items():
        least = SMALLEST_SOUGHT * share * pyramid.height
        for source, (found, merit) in sources.items():
            boxes = found[admitted(found, least)]
            kept = boxes[distinct(boxes, merit(boxes), FULL.suppression)]
            yield (source, "no prior"), rule, kept, merit(kept)
            for name, settings in VARIANTS.items():
                ranking = rank(boxes, merit, features, settings, stages.workers)
                yield (source, name), rule, ranking.boxes, ranking.saliency + 1e9 * (ranking.clusters != SINGLETON)
        for name, words in readings.items():
            sought = admitted(boxes := boxes_of(words), least)
            yield ("network", name), rule, boxes[sought], np.array([word.confidence for word in words])[sought]


def draw_curves(experiment: Experiment, file: BinaryIO, kind: str) -> None:
    """As in the paper: the methods above and the ablations below, with a column for each rule."""
    from matplotlib.figure import Figure

    figure = Figure((14, 8.5), layout="constrained")
    methods = [row for row in experiment.curves if row[1] not in VARIANTS or row[1] == "OURSFULL"]
    ablations = [("network", name) for name in VARIANTS]
    for rows, panels in zip((methods, ablations), figure.subplots(2, len(RULES)), strict=True):
        for rule, panel in zip(RULES, panels, strict=True):
            for row in rows:
                curve = experiment.curves[row][rule]
                panel.plot(curve.recall, curve.precision, label=f"{row[0]}, {row[1]} ({curve.average_precision:.1f})")
            title = f"{rule}: {experiment.labels[rule]} words"
            panel.set(title=title, xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
            panel.legend(fontsize="small", loc="lower left" if rows is ablations else "best")
    figure.savefig(file, format=kind, dpi=90)
