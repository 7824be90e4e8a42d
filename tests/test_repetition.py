import dataclasses

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import blank, label, texts

from shelfread import PaperSettings, Reader
from shelfread.detect.letters import detect_words
from shelfread.detect.mser import mser_letters
from shelfread.detect.swt import stroke_widths, swt_letters
from shelfread.evaluate import detection
from shelfread.geometry import areas, as_boxes, from_quads, overlaps
from shelfread.media.pyramid import Pyramid
from shelfread.repetition.paper import clusters, matching
from shelfread.repetition.paper.features import extract
from shelfread.repetition.paper.ranking import SINGLETON, rank
from shelfread.workers import Workers


@pytest.fixture(scope="module")
def alone():
    return Reader(prior="off")


def row(*cells):
    return np.hstack([label(text, 24, 220, 120, blur) for text, blur in cells])


def test_copies_give_their_word_to_a_blurred_one(reader, alone):
    gains = []
    for blur in np.arange(2.0, 5.5, 0.25):
        brands = np.hstack([label("SOLANA", 24, 220, 50)] * 4)  # sharp on every pack, so they show where to look
        pixels = np.vstack([brands, row(*[("Brillance", each) for each in (0.6, 0.6, blur, 0.6)])[30:]])
        gains.append(texts(reader.read(pixels)).count("Brillance") - texts(alone.read(pixels)).count("Brillance"))
    assert (min(gains), max(gains)) == (0, 1)


@pytest.mark.parametrize(
    ("many", "one"), [("2.49", "2.99"), ("Mild", "Wild"), ("250g", "750g"), ("12.50", "125.0"), ("Lime", "Line")]
)
@pytest.mark.parametrize("blur", [0.6, 1.3, 1.8])
def test_a_real_difference_is_never_overwritten(reader, many, one, blur):
    assert (
        texts(reader.read(row(*[(many, 0.6)] * 3, (one, blur), *[(many, 0.6)] * 2))) == [many] * 3 + [one] + [many] * 2
    )


def test_vertical_copies_are_grouped(reader):
    (group,) = reader.read(np.hstack([np.rot90(label("Espresso", 30, 260, 120))] * 4)).groups
    assert (group.text, group.count) == ("Espresso", 4)


def test_no_two_members_overlap_and_off_has_no_groups(shelf_reading, alone, shelf):
    for number, group in enumerate(shelf_reading.groups):
        members = from_quads([word.quad for word in shelf_reading.words if word.group == number])
        assert (len(members), len(overlaps(members)[0])) == (group.count, 0)
    assert alone.read(shelf).groups == ()


def test_repeated_ornament_does_not_rise(reader, alone):
    tile = blank(200, 150)
    for x in range(40, 170, 26):
        cv2.drawMarker(tile, (x, 50), (30, 30, 120), cv2.MARKER_DIAMOND, 22, 3)
        cv2.drawMarker(tile, (x, 105), (120, 30, 30), cv2.MARKER_STAR, 20, 2)
    joint, single = (
        [word.confidence for word in each.read(np.tile(tile, (3, 6, 1))).words] for each in (reader, alone)
    )
    assert sum(joint) <= sum(single) + 0.01


def test_the_defaults_are_the_papers():
    paper = PaperSettings()
    assert (
        paper.visual_words,
        paper.spatial_bins,
        paper.deviations,
        paper.size_ratio,
        paper.cell_size,
        paper.inliers,
    ) == (300, 4, 1.5, 4 / 3, (1.5, 3), 20)


@given(st.integers(0, 999))
def test_sparse_chi_squared_is_the_textbook_one(seed):
    counts = np.random.default_rng(seed).poisson(0.4, (6, 30)) + np.eye(6, 30)
    counts /= counts.sum(1, keepdims=True)
    expected = (np.square(counts[:, None] - counts) / (counts[:, None] + counts + 1e-12)).sum(2) / 2
    assert np.allclose(clusters.chi_squared(counts), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("ablation", "linked"),
    [
        ({}, [1]),
        ({"by_size": False}, [1, 2]),
        ({"by_overlap": False}, [1, 3]),
        ({"by_appearance": False}, [1, 4, 5, 6]),
    ],
)
def test_each_criterion_of_adjacency(ablation, linked):
    boxes = as_boxes(
        [
            (0, 0, 60, 20, 0),
            (100, 0, 70, 22, 0),
            (200, 0, 81, 20, 0),
            (10, 0, 60, 20, 0),
            *((x, 99, 60, 20, 0) for x in (0, 99, 199)),
        ]
    )
    distances = np.ones((7, 7))
    distances[0, 1:4] = 0.1
    assert np.flatnonzero(clusters.adjacency(boxes, distances, PaperSettings(**ablation))[0]).tolist() == linked


def test_the_template_is_nearest_to_the_rest():
    assert clusters.template_of([0, 1, 2], np.array([[0, 1, 4], [1, 0, 2], [4, 2, 0]])) == 1


@pytest.fixture(scope="module")
def facings():
    words = "Gingerbread", "Gingerbread", "Gingerbread", "Walnuts", "Spaghetti", "Coconut"
    pixels = np.hstack([label(word, 60, 520, 240) for word in words])
    return extract(Pyramid(pixels), 300, Workers()), as_boxes((260 + 520 * n, 125, 380, 70, 0) for n in range(6))


def test_matching_finds_the_copy_that_was_not_proposed(facings):
    features, boxes = facings
    proposals = np.delete(boxes, 2, 0)
    ranking = rank(proposals, lambda some: areas(some) + some[:, 0], features, PaperSettings(), Workers())
    assert (ranking.clusters != SINGLETON).tolist() == [True] * 3 + [False] * 3
    assert np.allclose(ranking.boxes[:, 0], boxes[[2, 1, 0, 5, 4, 3], 0], atol=3)
    assert len(rank(proposals, areas, features, PaperSettings(matching=False), Workers()).boxes) == 5


def test_the_indexed_search_counts_as_matching_each_cell_would(facings):
    features, boxes = facings
    own, settings = features.within(boxes[0]), dataclasses.replace(PaperSettings(), inliers=12)
    step, expected = boxes[0, 2:4] * settings.cell_size / 2, set()
    for corner in np.ndindex(*(features.points.max(0) // step + 1).astype(int)):
        cell = np.flatnonzero(np.isin(features.points // step - corner, (0, 1)).all(1))
        ranked = np.sort(np.pad(features.descriptors[own] @ features.descriptors[cell].T, ((0, 0), (2, 0))))
        if matching.passes_ratio_test(ranked[:, -1], ranked[:, -2], settings.ratio_test).sum() > 1.5 * settings.inliers:
            expected.add(frozenset(cell.tolist()))
    assert expected
    assert expected <= {
        frozenset(cell.tolist()) for cell in matching.promising_cells(boxes[0], own, features, settings)
    }


def test_the_paper_prior_reads_and_groups(shelf):
    reader = Reader(prior="paper")
    assert ("Tomato", True) in {(group.text, group.count >= 4) for group in reader.read(shelf).groups}
    assert reader.read(blank(50, 50)).words == ()


def test_stroke_widths():
    grey = blank(60, 60)[..., 0].copy()
    grey[10:50, 20:27] = 10
    assert set(stroke_widths(grey)[20:40, 21:26].ravel()) <= {6, 7, 8}


@pytest.mark.parametrize("letters", [swt_letters, mser_letters])
def test_the_baselines_find_a_plain_word(letters):
    boxes = detect_words(Pyramid(label("COCONUT", 48)), letters)
    box = boxes[areas(boxes).argmax()]
    assert box[:2] == pytest.approx((260, 100), abs=12)


def test_average_precision():
    labels = as_boxes((x, 0, 40, 20, 0) for x in (0, 100, 200))
    boxes, scores = as_boxes((x, 0, 40, 20, 0) for x in (2, 4, 300, 100, 225)), np.array([5, 4, 3, 2, 1])
    found = detection.outcomes(boxes, scores, labels, as_boxes([(300, 0, 50, 30, 0)]))
    assert found.tolist() == [1, 0, -1, 1, 0]
    assert detection.curve([(scores, found)], 3).average_precision == pytest.approx(100 * (1 + 2 / 3) / 3)
