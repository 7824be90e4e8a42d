"""CTC scoring, patterns and lexicons."""

import itertools
import re
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import crop, label, texts

from shelfread import Lexicon, Pattern, ShelfreadError
from shelfread.recognize.alphabet import Alphabet, identity, plain
from shelfread.recognize.ctc import log_likelihoods

ALPHABET = Alphabet("a1.")
posteriors = st.builds(
    lambda seed, steps: np.random.default_rng(seed).dirichlet([1] * 4, steps), st.integers(0, 999), st.integers(1, 5)
)


def paths(posterior):
    for path in itertools.product(range(4), repeat=len(posterior)):
        yield ALPHABET.text([c for c, _ in itertools.groupby(path) if c]), posterior[range(len(path)), path].prod()


@given(posteriors)
def test_a_texts_likelihood_is_the_sum_over_its_paths(posterior):
    totals = defaultdict(float)
    for text, chance in paths(posterior):
        totals[text] += chance
    found = log_likelihoods([posterior] * len(totals), [ALPHABET.label(text) for text in totals])
    assert np.allclose(np.exp(found), list(totals.values()), atol=1e-7)


@given(posteriors, st.sampled_from([r"\d+\.\d", "a{2}", r"^(a|1)+?$", r"[^a]*", r"(?P<x>1)a?\.", r"[\-.]1"]))
def test_a_pattern_decodes_the_best_path_that_matches(posterior, regex):
    matching = [(chance, text) for text, chance in paths(posterior) if re.fullmatch(regex, text)]
    assert Pattern(regex).decode(posterior, ALPHABET) == (max(matching)[1] if matching else None)


@pytest.mark.parametrize(
    "regex", ["(", r"(a)\1", "(?=a)b", "(?i)a", r"\bword", "(a|b)*a(a|b){24}", "a{9999}", "a" * 600]
)
def test_an_unsupported_or_exploding_pattern_is_refused(regex):
    with pytest.raises(ShelfreadError, match="cannot use the pattern"):
        Pattern(regex)


def test_plain_forms():
    assert plain("Frø-Café's") == "frocafes"
    assert identity("2,49") == identity("2.49") != identity("249")


def test_a_pattern_constrains_the_decoding(reader):
    assert reader.read_word(crop("1O5", 1.6), pattern=r"\d+").text == "105"
    assert reader.read_word(crop("S0IL", 1.6), pattern="[A-Z]+").text == "SOIL"


def test_words_that_cannot_match_stay_or_are_dropped(reader):
    pixels = label("Butter 2.49")
    assert texts(reader.read(pixels, pattern=r"\d+[.,]\d\d")) == ["Butter", "2.49"]
    assert texts(reader.read(pixels, pattern=r"\d+[.,]\d\d", strict=True)) == ["2.49"]


def test_a_lexicon_repairs_a_blurred_word_and_leaves_a_sharp_one(reader):
    lexicon, sharp = Lexicon(["Quinoa", "Qvarnlo", "Mild"]), label("Wild", 30, 300, 100)
    repaired = 0
    for blur in np.arange(2.0, 3.1, 0.1):
        pixels = np.vstack([label("Qvarnlo", 20, 300, 100, blur), sharp])
        with_list = texts(reader.read(pixels, lexicon=lexicon))
        assert "Wild" in with_list
        repaired += "Qvarnlo" in with_list and "Qvarnlo" not in texts(reader.read(pixels))
    assert repaired


def test_the_entrys_spelling_is_given_back(reader):
    assert texts(reader.read(label("CREME FRAICHE"), lexicon=Lexicon(["crème fraîche"]))) == ["crème", "fraîche"]
    assert reader.read_word(crop("OATMILK"), lexicon=Lexicon(["Oat Milk", "Oat Meal"])).text == "Oat Milk"


def test_a_listed_number_does_not_take_a_prices_point(reader):
    assert texts(reader.read(label("2.49"), lexicon=Lexicon(["249", "2.99"]))) == ["2.49"]


def test_strict_always_picks_with_an_honest_confidence(reader):
    (word,) = reader.read_word(crop("Pepper"), lexicon=Lexicon(["Copper", "Lemonade"]), strict=True).words
    assert (word.text, word.confidence < 0.1) == ("Copper", True)


@pytest.mark.parametrize("likelier", ["Ball", "Bell"])
def test_weights_decide_what_the_picture_leaves_open(reader, likelier):
    pixels = crop("Ball", 2.5) // 2 + crop("Bell", 2.5) // 2
    assert (
        reader.read_word(pixels, lexicon=Lexicon({"Ball": 1, "Bell": 1, likelier: 1e6}), strict=True).text == likelier
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Café\nOat Milk\n".encode()),
        ("a.txt", "\ufeffCafé\r\n\r\n  Oat  Milk \r\nCafé".encode()),
        ("a.txt", "Café\r\nOat Milk\r\n".encode("utf-16")),
        ("a.txt", "Café\nOat Milk\n".encode("cp1252")),
        ("a.txt", "Café\t3\nOat Milk\t1\n".encode()),
        ("a.CSV", "My words;\n;\nWord;Weight\nCafé;0,5\nOat Milk;2\n".encode()),
        ("a.csv", 'id,name\n1,Café\n2,"Oat Milk"\n'.encode()),
    ],
)
def test_lists_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert list(Lexicon.load(tmp_path / name).weights) == ["Café", "Oat Milk"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\n\n", "no words"), (b"word,weight\ntea,lots\n", "row 2.*lots"), (b"\x89PNG\0\0\x01\xff\0", "not a text file")],
)
def test_a_bad_list_names_the_cause(tmp_path, content, cause):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(ShelfreadError, match=rf"a\.csv.*{cause}"):
        Lexicon.load(tmp_path / "a.csv")
