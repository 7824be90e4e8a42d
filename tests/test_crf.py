import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import blank, crop

from shelfread import CrfReader, Lexicon
from shelfread.recognize.crf import hog, trws
from shelfread.recognize.crf.classifier import CHARACTERS
from shelfread.recognize.crf.model import NULL, Settings, Windows, graph, spell
from shelfread.recognize.crf.priors import pair_priors

TOY = ["CVPR", "ICPR"]


def toy_table(parts):
    priors = pair_priors(TOY, parts)
    return {
        pair: priors[:, CHARACTERS.index(pair[0]), CHARACTERS.index(pair[1])].tolist()
        for pair in ("CV", "IC", "VP", "CP", "PR", "RP")
    }


def test_the_posters_bigram_prior():
    expected = {"CV": 1 / 6, "IC": 1 / 6, "VP": 1 / 6, "CP": 1 / 6, "PR": 1 / 3, "RP": 0}
    assert {pair: value for pair, (value,) in toy_table(1).items()} == pytest.approx(expected)


def test_the_posters_node_specific_prior():
    assert toy_table(3) == {
        "CV": [0.5, 0, 0],
        "IC": [0.5, 0, 0],
        "VP": [0, 0.5, 0],
        "CP": [0, 0.5, 0],
        "PR": [0, 0, 1],
        "RP": [0, 0, 0],
    }


def problem(seed, pairs):
    rng = np.random.default_rng(seed)
    unary, edges = rng.random((5, 3)), [(a, b, rng.random((3, 3))) for a, b in pairs]
    return unary, edges, min(trws.energy_of(labels, unary, edges) for labels in itertools.product(range(3), repeat=5))


@given(st.integers(0, 999), st.tuples(*(st.integers(0, node) for node in range(4))))
def test_trws_is_exact_on_trees(seed, parents):
    unary, edges, least = problem(seed, [(parent, node) for node, parent in enumerate(parents, 1)])
    solution = trws.minimise(unary, edges, 200)
    assert solution.energy == pytest.approx(least)
    assert solution.bounds[-1] == pytest.approx(least, abs=1e-4)


@given(st.integers(0, 999), st.sets(st.sampled_from(list(itertools.combinations(range(5), 2)))))
def test_the_bound_never_falls_nor_passes_the_optimum(seed, pairs):
    unary, edges, least = problem(seed, sorted(pairs))
    solution = trws.minimise(unary, edges, 15, tolerance=-1)
    assert (np.diff(solution.bounds) > -1e-9).all()
    assert solution.bounds[-1] - 1e-9 <= least <= solution.energy + 1e-9


def windows(*specs):
    probabilities = np.array([[chances.get(character, 0) for character in CHARACTERS] for _, chances in specs])
    left = np.array([left for left, _ in specs])
    return Windows(left, left + 0.6, probabilities, probabilities.max(1))


def test_the_costs_are_the_posters():
    settings, (c, v) = Settings(), map(CHARACTERS.index, "CV")
    unary, (overlapping, beside, _) = graph(
        windows((0, {"C": 0.9}), (0.05, {"C": 0.5}), (0.6, {"V": 0.8})), pair_priors(TOY, 1), settings
    )
    assert unary[0, c] == pytest.approx(1 - 0.9)
    assert overlapping[2][c, c] == pytest.approx(settings.overlap_weight * math.exp(0))
    assert overlapping[2][c, NULL] == 0
    assert beside[2][c, v] == pytest.approx(settings.lexicon_weight * (1 - 1 / 6))


def test_the_prior_overrules_a_narrow_lead():
    found = windows((0, {"C": 0.9}), (0.6, {"Y": 0.5, "V": 0.45}), (1.2, {"P": 0.9}), (1.8, {"R": 0.9}))
    assert spell(found, None, Settings()) == "CYPR"
    assert spell(found, pair_priors(TOY, 3), Settings()) == "CVPR"


def test_hog_does_not_depend_on_polarity():
    grey, window = hog.working_copy(crop("K")), np.array([[4, 0, 22, 32]])
    assert np.allclose(hog.describe(grey, window), hog.describe(255 - grey, window), atol=1e-3)


def test_the_shipped_classifier_reads_and_snaps():
    reader, lexicon = CrfReader(), Lexicon(["Market", "Basket", "Coffee", "Garden"])
    assert [reader.read_word(crop(text)[7:-7], lexicon=lexicon).text for text in ("MARKET", "Coffee")] == [
        "Market",
        "Coffee",
    ]
    assert reader.read_word(blank(1, 1)).words == ()
