import pytest
from corpus.helpers import TOPICS

from textveil.corpus.synthesis import synthesize

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")


def tiny_network(pieces):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=pieces, initializer_range=0.2, **sizes)
    return transformers.LlamaForCausalLM(config).eval().requires_grad_(False)


def test_branches_give_the_logits_of_each_text_alone():
    from textveil.corpus.branches import Branches

    network = tiny_network(20)
    trunk = Branches(network, [1, 2], network)
    branches = trunk.extended([3])
    found = [
        *branches.read({0: [4, 5], 1: [6]}),
        *branches.read({1: [7]}),
        *trunk.read({0: [8, 9]}, every=True),
    ]
    texts = [[1, 2, 3, 4, 5], [1, 2, 3, 6], [1, 2, 3, 6, 7], [1, 2, 8], [1, 2, 8, 9]]
    for logits, text in zip(found, texts, strict=True):
        assert torch.allclose(logits, network(torch.tensor([text])).logits[0, -1], atol=1e-4)


def test_the_rougher_network_never_reads_the_first_pieces():
    from textveil.corpus.branches import Branches

    network, faster, read = tiny_network(20), tiny_network(20), []
    faster.register_forward_pre_hook(lambda _, inputs: read.extend(inputs[0][0].tolist()))
    Branches(network, [1, 2], faster).extended([3]).read({0: [4]})
    assert read == [3, 4]


def test_a_model_folder_gives_texts_of_each_group_and_the_receipt_omits_its_path(
    summary_file, listed, tmp_path
):
    tokenizer = transformers.GPT2Tokenizer().train_new_from_iterator([" " + " ".join(listed)], 400)
    for part in (tokenizer, tiny_network(len(tokenizer))):
        part.save_pretrained(tmp_path / "tiny")
    table, receipt = synthesize(summary_file, rows=6, writer=str(tmp_path / "tiny"), device="cpu")
    assert (len(table), receipt.settings["writer"]) == (6, "tiny")
    assert all(
        any(word in text.lower() for kind in TOPICS[topic] for word in kind)
        for text, topic in table.iter_rows()
    )
