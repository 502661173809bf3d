"""A stand-in for a word never changes what was said."""

import polars as pl
import pytest
import wordfreq

from textveil import Lexicon, TextveilError
from textveil.text.lexicon.broader import Nouns
from textveil.text.lexicon.build import _english_spellings
from textveil.text.lexicon.languages import LANGUAGES
from textveil.text.lexicon.lemmas import lemmas
from textveil.text.lexicon.negations import negations
from textveil.text.lexicon.swearing import obscene
from textveil.text.lexicon.unknown_words import stand_ins
from textveil.text.spelling import Speller
from textveil.text.wordnet import find_wordnet


def stand_in(word):
    lexicon = Lexicon.load()
    (found,) = stand_ins(lexicon, pl.Series([word]))
    return lexicon.words[found] if found >= 0 else None


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        *[("accomodation", "accommodation"), ("negaitve", "negative"), ("apointment", None)],
        *[("prescripton", "prescription"), ("unpiad", "unpaid"), ("refunding", "refund")],
        *[("metformin", "medication"), ("gabapentin", "medication"), ("osteosarcoma", "cancer")],
        *[("singulair", "medication"), ("apixaban", "medication"), ("moxifloxacin", "antibiotic")],
        *[("epicondylitis", "disease"), ("nephrectomy", "surgery"), ("`", "'"), ("--", "—")],
    ],
)
def test_an_unknown_word_gets_its_spelling_its_lemma_or_a_broader_word(word, expected):
    assert stand_in(word) == expected


@pytest.mark.parametrize(
    "word",
    [
        *["afebrile", "atraumatic", "unrefunded", "nonpayment", "pedido", "kuwaitis", "lololol"],
        *["mortgagee", "hypertensionn2", "unbilled", "costliest", "johnn", "smiths"],
    ],
)
def test_a_look_alike_is_never_taken(word):
    assert stand_in(word) in (None, "person")


@pytest.mark.parametrize(
    ("language", "word", "lemma", "is_safe"),
    [
        *[("en", "worse", "wrong", False), ("en", "unpaid", "unpay", False), ("en", "dont", "do", False)],
        *[("en", "lowest", "low", False), ("en", "gifted", "gift", False), ("en", "applied", "apply", True)],
        *[("cs", "nezaplatil", "zaplatit", False), ("cs", "zaplatil", "zaplatit", True)],
        *[("es", "viudas", "viudo", False), ("es", "profesora", "profesor", False)],
        *[("es", "pedidos", "pedido", True), ("es", "compraron", "comprar", True)],
        *[("fr", "infirmière", "infirmier", False), ("it", "figlia", "figlio", False)],
        *[("de", "lehrerin", "Lehrer", False), ("de", "billigste", "billig", False)],
        *[("de", "rechnungen", "Rechnung", True), ("fi", "maksamatta", "maksaa", False)],
    ],
)
def test_a_lemma_keeps_negation_degree_and_gender(language, word, lemma, is_safe):
    assert lemmas([word], {word: lemma}, language) == ({word: lemma} if is_safe else {})


@pytest.mark.parametrize(
    ("language", "stay", "go"),
    [
        ("en", "rape raped abortion penis sexual nazi viagra hell assess cocktail therapist", "fucking slut"),
        ("nl", "kunt abortus diarree verkrachting dronken nicht bekken", "klootzak"),
        ("sv", "slut abort bröst hård sås våldta", "fitta"),
        ("es", "espacio aborto violación negro drogas orina heroína", "mierda"),
        ("pt", "comer mesa aborto estupro cerveja lésbica", "caralho"),
        ("fr", "retard avortement bout veuve sperme", "salope"),
        ("de", "abstand abtreibung hoden samen schrauben", "arschloch"),
        ("it", "venire regina pesce sigaretta aborto", "vaffanculo"),
        ("tr", "destek müslüman eşcinsel kürtaj sıkıntı", "orospu"),
        ("ru", "член грудь аборт убить хуже требовать", "блядь"),
        ("el", "ναι κόπωση φύλο γάμος", "μαλάκα"),
    ],
)
def test_common_and_clinical_words_are_not_obscene(language, stay, go):
    assert [word for word in f"{stay} {go}".split() if obscene(language).fullmatch(word)] == go.split()


def test_every_language_has_negations_and_no_swearing_among_its_commonest_words():
    for language in LANGUAGES:
        assert negations(language)
    for language in ("da", "nl", "sv", "pt", "ro"):
        assert not any(map(obscene(language).fullmatch, wordfreq.top_n_list(language, 200, "small")))


def test_an_acronym_keeps_its_capitals():
    words = ["hiv", "dna", "us", "download", "london", "i'm"]
    assert _english_spellings(words) == ["HIV", "DNA", "us", "download", "London", "I'm"]


def test_a_damaged_wordnet_is_an_error(tmp_path):
    for file in find_wordnet().glob("*.*"):
        (tmp_path / file.name).symlink_to(file)
    (tmp_path / "data.noun").unlink()
    (tmp_path / "data.noun").write_bytes((find_wordnet() / "data.noun").read_bytes()[:100_000])
    with pytest.raises(TextveilError, match="damaged"):
        Nouns(tmp_path)


@pytest.mark.parametrize(
    ("words", "options", "expected"),
    [
        ("iPhone|lost|Wi-Fi|.|eBay", {}, "iPhone lost Wi-Fi. eBay"),
        ("j|habite|à|l|hôpital|de|l|ville", {"language": "fr"}, "J'habite à l'hôpital de l ville"),
        ("l|hôpital", {"language": "fr", "spaced": True}, "L hôpital"),
        ("l|apple", {}, "L apple"),
        ("dog|'|s|£|5", {}, "Dog ' s £5"),
        ("hi|,|\n|\n|a|___|-|{drug}|\n|[NAME 1]|'s", {}, "Hi,\n\nA ___-{drug}\n[NAME 1]'s"),
    ],
)
def test_spelling_follows_the_output_alone(words, options, expected):
    words = words.split("|")
    ids, lengths = pl.int_range(len(words), eager=True).to_numpy(), pl.Series([0, len(words), 0]).to_numpy()
    assert Speller(words, **options)(ids, lengths).to_list() == ["", expected, ""]
