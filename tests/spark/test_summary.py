import numpy as np
import pytest
from corpus.helpers import TOPICS, collection

from textveil import TextveilWarning, ledger
from textveil.corpus import themes, vocabulary
from textveil.corpus.settings import SummarySettings
from textveil.corpus.workflow import Job, summarize
from textveil.mechanisms.gaussian_sums import GRID, GaussianSums, Noisy
from textveil.release.ledger import Spending
from textveil.spark.summary import summarize_folder
from textveil.tables import open_table


def test_spark_adds_up_what_one_machine_does_and_draws_each_noise_once(spark, tmp_path, monkeypatch):
    sums = []

    def without_noise(mechanism, name, total, share):
        sums.append((name, total))
        return Noisy(total / GRID, mechanism.sd(share))

    monkeypatch.setattr(GaussianSums, "measure", without_noise)
    monkeypatch.setattr(vocabulary, "_PUBLIC_WORDS", 500)
    # The axes come from drafts, which are random.
    monkeypatch.setattr(themes, "drafts", lambda *_: collection(10)["text"].to_list())
    # Each person has rows in both files, and more of them than are read.
    table = collection(20).with_columns(writer=np.arange(60) % 3)
    (folder := tmp_path / "in").mkdir()
    table[:30].write_csv(folder / "a.csv")
    table[30:].write_csv(folder / "b.csv")
    options = {"epsilon": 1000, "label": "topic", "labels": list(TOPICS), "person": "writer"}
    job = Job(
        SummarySettings(**options), tmp_path / "summary.json", Spending.of(tmp_path / "ledger.db", None)
    )
    summary, _ = summarize_folder(job, str(folder), {}, None)
    on_spark = sums[:]
    sums.clear()
    with pytest.warns(TextveilWarning, match="too few"):
        summarize(table, **options)

    assert summary.people.estimate == pytest.approx(3)
    assert [name for name, _ in on_spark] == list(dict(sums))
    for (name, found), (_, expected) in zip(on_spark, sums, strict=True):
        # Terms of equal weight may come in another order.
        assert np.sort(found) == pytest.approx(np.sort(expected), abs=3), name
    with open_table(folder / "a.csv") as read:
        assert read.rule[0] in summary.receipt.guarantee.notes
    assert ledger(tmp_path / "ledger.db")["holders"] == 3
