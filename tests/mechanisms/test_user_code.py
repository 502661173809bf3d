import json

import pytest
from small import tiny_lexicon

from textveil import TextveilError, privatize
from textveil.mechanisms import TextFunction
from textveil.report.receipt_summary import summarise

CODE = """
from dataclasses import dataclass
from textveil.mechanisms import Guarantee, Mechanism

@dataclass(frozen=True)
class Always(Mechanism):
    word: int = 0
    def sample(self, lexicon, words, epsilon, noise):
        return words * 0 + self.word
    def guarantee(self, lexicon, epsilon):
        return Guarantee("pure", 0)

def count(text, epsilon, unit="words"):
    return f"{len(text.split())} {unit} at {epsilon:g}"
"""


def test_a_function_reads_masked_texts_and_is_promised_nothing():
    private, receipt = privatize(["Write to Maria at m@example.org", "", None], mechanism=str.upper)
    assert private == ["WRITE TO [NAME 1] AT [EMAIL]", "", None]
    assert (receipt.guarantee.kind, receipt.guarantee.epsilon_per_text) == ("none", None)


def test_a_function_s_claim_is_for_a_whole_text_and_marked_as_unchecked():
    claimed = TextFunction(lambda text, epsilon: f"={epsilon}", pure=True)
    private, receipt = privatize(
        "one two", mechanism=claimed, text_epsilon=3, copies=2, vectors=tiny_lexicon()
    )
    assert private == [" =3.0", " =3.0"]
    assert (receipt.guarantee.epsilon_per_word, receipt.guarantee.epsilon_per_text) == (6, 6)
    assert any("has not checked" in note for note in receipt.guarantee.notes)
    assert "has not checked" in summarise(receipt)


@pytest.mark.parametrize("broken", [lambda text: int(text), lambda text: None, lambda text: text + "\ud800"])
def test_a_failing_function_stops_the_run_without_quoting_the_text(broken):
    with pytest.raises(TextveilError, match="Your function") as caught:
        privatize("secret", mechanism=broken, vectors=tiny_lexicon())
    assert "secret" not in str(caught.value)
    assert caught.value.__cause__ is None


@pytest.mark.parametrize(
    ("name", "parameter", "expected"), [("Always", "word=0", None), ("count", "unit=parts", "2 parts at 4")]
)
def test_the_command_line_names_a_user_s_mechanism(cli, tmp_path, name, parameter, expected):
    (code := tmp_path / "mine.py").write_text(CODE)
    (texts := tmp_path / "in.txt").write_text("two words\n")
    flags = ["--mechanism", f"{code}:{name}", "--param", parameter, "--text-epsilon", 4, "--json"]
    expected = expected or privatize("two words", mechanism=f"{code}:{name}", epsilon=1).texts
    done = cli("privatize", texts, "-o", tmp_path / "out.txt", *flags)
    assert done.status == 0, done.err
    assert (tmp_path / "out.txt").read_text() == f"{expected}\n"
    assert "mine.py" not in json.dumps(json.loads(done.out))
