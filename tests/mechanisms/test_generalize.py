"""generalize: its guarantee by enumeration, its sampler, and that it says nothing false."""

import csv
import math
import warnings

import numpy as np
import polars as pl
import pytest
from small import counts, fits, losses, tiny_lexicon

import textveil
from textveil import Lexicon, TextveilError, TextveilWarning
from textveil.mechanisms import Noise
from textveil.mechanisms.base import perturb
from textveil.mechanisms.generalize import Generalize
from textveil.text.lexicon.negations import negations
from textveil.text.lexicon.symbols import BLANK
from textveil.text.lexicon.unknown_words import stand_ins
from textveil.text.wordnet import load_wordnet


@pytest.fixture(scope="module")
def small():
    return Generalize().own_lexicon(tiny_lexicon(40))


@pytest.fixture(scope="module")
def english():
    return Generalize().own_lexicon(Lexicon.load())


def targets(lexicon, words, epsilon):
    """g(x) as it is written, for words in or outside the lexicon."""
    ids = np.array([lexicon.ids.get(word, -1) for word in words])
    ids[ids < 0] = stand_ins(lexicon, pl.Series(words).filter(ids < 0))
    ids[ids < 0] = lexicon.ids[BLANK]
    return [lexicon.words[each] for each in Generalize().mixture(lexicon, ids, epsilon)[2][:, 0]]


def clean(text, **options):
    """With so small a share and so large an ε, no word is an unrelated one."""
    return textveil.privatize(text, **{"mechanism": Generalize(share=1e-12), "epsilon": 36} | options).texts


@pytest.mark.parametrize("share", [0.01, 0.3, 0.9])
@pytest.mark.parametrize("epsilon", [1e-6, 0.5, 3, 6, 9, 13, 30, 1e9])
def test_no_output_is_likelier_than_promised_and_few_are_unrelated(small, share, epsilon):
    mechanism = Generalize(share=share)
    rows = mechanism.channel(small, np.arange(len(small)), epsilon)
    listed = rows[:, rows.any(axis=0)]
    assert rows.sum(axis=1) == pytest.approx(1) and listed.min() > 0
    loss = np.log(listed.max(axis=0) / listed.min(axis=0)).max()
    assert loss <= mechanism.guarantee(small, epsilon).epsilon == epsilon
    assert 1 - rows.max(axis=1).min() <= share * (1 + 1e-9)
    if listed.shape[1] > 1 and epsilon < 30:
        assert loss == pytest.approx(epsilon, rel=1e-4)


@pytest.mark.parametrize(("epsilon", "size"), [(12, 1644), (13, 4469), (14, 12148)])
def test_the_list_is_the_longest_that_keeps_to_the_share(english, epsilon, size):
    assert np.count_nonzero(Generalize().channel(english, np.array([5]), epsilon)) == size
    assert (size - 1) / (math.exp(epsilon) + size - 1) <= 0.01 < size / (math.exp(epsilon) + size)


@pytest.mark.parametrize("word", ["the", "owl", BLANK])
def test_the_sampler_fits_its_channel_and_not_one_30_percent_off(small, word):
    # So large a share lists every symbol at each of these ε, so only the scale differs.
    mechanism, word = Generalize(share=0.99), small.ids[word]
    observed = counts(mechanism, small, word, 6)
    for scale, expected in ((1, True), (0.7, False), (1.3, False)):
        assert fits(observed, mechanism.channel(small, np.array([word]), 6 * scale)[0]) == expected


def test_each_word_of_a_batch_follows_the_list_of_its_own_epsilon(small):
    mechanism, word, draws = Generalize(share=0.3), small.ids["owl"], 60_000
    epsilon = np.tile([0, 3.0, 7.0], draws)
    outputs = perturb(mechanism, small, np.full(len(epsilon), word), epsilon, Noise.fresh(len(epsilon), 1))
    assert set(outputs[::3].tolist()) == {small.ids[BLANK]}
    for place in (1, 2):
        observed = np.bincount(outputs[place::3], minlength=len(small))
        assert fits(observed, mechanism.channel(small, np.array([word]), epsilon[place])[0])


def test_a_split_that_reads_the_text_has_no_guarantee(small):
    assert losses(np.vstack([Generalize().channel(small, np.array([0]), e) for e in (6, 9)])).max() == np.inf
    for options, kind in (({}, "pure"), ({"allocate": "protect"}, "none"), ({"length": 4}, "pure")):
        release = textveil.privatize("The cat sat.", mechanism=Generalize(), text_epsilon=56, **options)
        assert release.receipt.guarantee.kind == kind


def test_no_word_is_listed_before_every_negation_is(small):
    for epsilon in np.arange(4, 12, 0.25):
        listed = {small.words[y] for y in np.flatnonzero(Generalize().channel(small, np.array([0]), epsilon))}
        assert "the" not in listed or listed >= {BLANK, "[name]", "[line]", *negations("en")}
    assert "the" in listed


@pytest.mark.filterwarnings("ignore:.*unknown to the lexicon")
def test_no_fact_is_reversed(english, shared_data):
    """A forbidden word has a chance of 2e-6 a word, so two in a line's 2,000 draws has one of 5e-4 at most.

    The key is fixed, so a pass repeats.
    """
    with (shared_data.parent / "cases" / "facts.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            drawn = textveil.privatize([row["text"]] * 2000, mechanism=Generalize(), epsilon=13).texts
            assert pl.Series(drawn).str.contains(rf"(?i)\b{row['must_not_say']}\b").sum() <= 1


@pytest.mark.parametrize("epsilon", [11, 13, 15])
def test_no_word_maps_to_its_opposite(english, epsilon):
    # "Kern" is listed as its own opposite.
    pairs = [pair for pair in _antonyms() if pair[0] != pair[1]]
    assert len(pairs) > 5000
    mapped = targets(english, [word for word, _ in pairs], epsilon)
    assert [pair for pair, to in zip(pairs, mapped, strict=True) if to.strip("{}") == pair[1]] == []


def _antonyms(found=[]):  # noqa: B006 (read once for all the cases)
    if not found:
        wordnet = load_wordnet()
        for part, name in zip("nvar", ("noun", "verb", "adj", "adv"), strict=True):
            for line in wordnet.open(f"data.{name}").read().splitlines():
                if " ! " in line:
                    for lemma in wordnet.synset_from_pos_and_offset(part, int(line[:8])).lemmas():
                        found += [(lemma.name().lower(), other.name().lower()) for other in lemma.antonyms()]
    return found


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        *[("amoxicillin", "{antibiotic} {medication} {drug}"), ("warfarin", "{medication} {drug}")],
        *[("emphysema", "{disease}"), ("cardiologists", "{doctor}"), ("recieved", "received")],
        *[("shingles", "{disease} {health-condition} ___"), ("voucher", "___"), ("afebrile", "___")],
        *[("unrefunded", "___"), ("hypotension", "{health-condition}"), ("smokes", "{smoke} ___")],
        *[("cigarettes", "{cigarette} ___"), ("qzxwv", "___"), ("mustn't", "mustn't")],
        *[("counts", "{count}"), ("falsely", "falsely"), ("<", "<")],
        *[("apixaban", "{medication}"), ("cholecystectomy", "{surgery}"), ("melanoma", "{cancer}")],
    ],
)
def test_a_word_becomes_something_true(english, word, expected):
    assert targets(english, [word], 13)[0] in expected.split()


def test_tags_are_numbered_and_line_breaks_stay():
    text = (
        "Maria Gonzalez paid Peter Smith on 3 May 2021.\n\nMaria Gonzalez takes metformin.\nit is not zqxwv"
    )
    assert clean(text, epsilon=40) == (
        "[NAME 1] paid [NAME 2] on [DATE].\n\n[NAME 1] takes {medication}.\nIt is not ___"
    )


def test_a_late_tag_loses_its_number_on_a_short_list(english):
    assert targets(english, ["[name_1]", "[name_9]"], 11) == ["[name_1]", "[name]"]


def test_too_small_an_epsilon_is_told_one_that_will_do(english):
    least = Generalize().least_epsilon(english)
    with pytest.raises(TextveilError, match=f"needs ε = {least:g} or more"):
        textveil.privatize("the cat", mechanism=Generalize(), epsilon=least - 0.1)
    assert textveil.privatize("the cat", mechanism=Generalize(), epsilon=least).texts
    assert Generalize(share=0.1).least_epsilon(english) < least - 2


def test_without_wordnet_it_gives_lemmas_and_blanks_and_says_so(monkeypatch):
    base = Lexicon(["the", "invoice", "drug"], np.eye(3), [3, 2, 1e-6])
    options = {"mechanism": Generalize(share=1e-12), "epsilon": 40, "vectors": base, "mask": "none"}
    with_wordnet = textveil.privatize("the invoices metformin camel aids", **options)
    monkeypatch.setenv("TEXTVEIL_WORDNET", "none")
    with pytest.warns(TextveilWarning, match="only lemmas and blanks"):
        without = textveil.privatize("the invoices metformin camel aids", **options)
    assert with_wordnet.texts == "The {invoice} {medication} {mammal} ___"
    assert without.texts == "The {invoice} {medication} ___ ___"
    assert any("without WordNet" in note for note in without.receipt.guarantee.notes)
    named = [release.receipt.mechanism["lexicon"] for release in (with_wordnet, without)]
    assert named[0]["sha256"] != named[1]["sha256"]
    assert [bool(each["lists"]["wordnet"]) for each in named] == [True, False]


def test_another_language_gets_lemmas_and_its_own_negations():
    base = Lexicon(["la", "factura", "hijo"], np.eye(3), [3, 2, 1e-7], language="es")
    with warnings.catch_warnings(action="ignore"):
        assert clean("nunca la facturas hijas qzxwv", vectors=base, mask="none", epsilon=45) == (
            "Nunca la {factura} {hija} ___"
        )


def test_it_needs_its_own_lexicon_and_makes_it_once(small):
    assert Generalize().own_lexicon(small) is small
    with pytest.raises(TextveilError, match="own_lexicon"):
        Generalize().channel(tiny_lexicon(), np.array([0]), 12)
