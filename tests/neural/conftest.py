"""Tiny models with random weights, saved as a user's model folders would be."""

import pytest

from textveil import Lexicon
from textveil.text.lexicon import build

WORDS = [
    "the",
    "a",
    "i",
    "was",
    "seen",
    "at",
    "clinic",
    "on",
    "monday",
    "dog",
    "cat",
    "ran",
    "home",
    "someone",
    "something",
    "email",
    "good",
    "bad",
    "not",
    "is",
]
PIECES = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    ".",
    ",",
    *WORDS,
    "john",
    "fuck",
    "##s",
    "##ing",
    "##zq",
]


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a model of each kind."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    root = tmp_path_factory.mktemp("private-place")
    vocabulary = {piece: number for number, piece in enumerate(PIECES)}
    tokenizer = transformers.BertTokenizer(vocab=vocabulary, eos_token="[SEP]")
    common = {
        "vocab_size": len(PIECES),
        "pad_token_id": 0,
        "max_position_embeddings": 42,
        "initializer_range": 0.3,
    }
    layers = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    t5 = {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    torch.manual_seed(0)
    networks = {
        "bert": transformers.BertForMaskedLM(transformers.BertConfig(**common, **layers)),
        "roberta": transformers.RobertaForMaskedLM(
            transformers.RobertaConfig(**common, **layers, type_vocab_size=1)
        ),
        "distilbert": transformers.DistilBertForMaskedLM(
            transformers.DistilBertConfig(**common, dim=32, n_layers=1, n_heads=2, hidden_dim=32)
        ),
        "encoder": transformers.BertModel(transformers.BertConfig(**common, **layers)),
        "t5": transformers.T5ForConditionalGeneration(transformers.T5Config(vocab_size=len(PIECES), **t5)),
    }
    for name, network in networks.items():
        for key, values in network.named_parameters():
            if key.endswith("bias"):
                torch.nn.init.normal_(values, std=0.3)
        network.save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)
    return {name: str(root / name) for name in networks}


@pytest.fixture(scope="session")
def _cache_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def small_world(tiny, _cache_folder, monkeypatch):
    """A cache of its own, and a public word list that is quick to search. Gives a lexicon to score with."""
    words = [".", ",", *WORDS, "john", "fuck", "dogs", "cats", "homing"]
    frequencies = {word: 1 / (rank + 1) for rank, word in enumerate(words)}
    monkeypatch.setenv("TEXTVEIL_CACHE", str(_cache_folder))
    monkeypatch.setattr(build.languages, "word_frequencies", lambda language: frequencies)
    return Lexicon(
        WORDS, [[1, rank % 3, rank % 5] for rank in range(len(WORDS))], list(frequencies.values())[:20]
    )
