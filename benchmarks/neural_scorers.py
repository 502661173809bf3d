"""How well the fast scorers agree with the neural ones, and which finds annotated names better."""

import json
import time

import numpy as np
import polars as pl
import public_data
from scipy.stats import spearmanr

import textveil
from textveil.text.tokens import tokenize

SETS = ("sst2/dev.csv", "spooky_authors/data.csv", "cranfield/queries.csv")
RANKED = ("sentence-difference", "word-importance")
FORMS = {"fast": textveil.Scoring(), "neural": textveil.Scoring(neural=True)}


def score(texts, scoring):
    """For each text, its words without the punctuation, which both forms score as zero."""
    budgets = (textveil.budget(text, text_epsilon=30, scoring=scoring) for text in texts)
    return [[word for word in budget.words if word.score] for budget in budgets]


def mean_rank_correlation(pairs, value):
    return np.nanmean([spearmanr(list(map(value, one)), list(map(value, two)))[0] for one, two in pairs])


def top_five(words):
    return set(np.argsort([-word.score for word in words])[:5].tolist())


def agreement(name, texts):
    pairs = [
        pair
        for pair in zip(*(score(texts, form) for form in FORMS.values()), strict=True)
        if len(pair[0]) > 5
    ]
    figures = [mean_rank_correlation(pairs, lambda word, key=key: word.scores[key]) for key in RANKED]
    figures.append(mean_rank_correlation(pairs, lambda word: word.epsilon))
    figures.append(np.mean([len(top_five(one) & top_five(two)) / 5 for one, two in pairs]))
    print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |", flush=True)


def entities(path, count):
    """Against the people, organisations and places that the corpus's annotators marked."""
    truth, found = [], {name: [] for name in FORMS}
    only = dict.fromkeys(("information", "part-of-speech", *RANKED), 0)
    for line in path.read_text(encoding="utf-8").splitlines()[:count]:
        text, spans = (json.loads(line)[key] for key in ("text", "spans"))
        names = [span for span in spans if span["label"] in ("PERSON", "ORG", "LOC")]
        place = 0
        for token in tokenize(pl.Series([text])).flat:
            place = text.index(token, place) + len(token)
            truth.append(token[0].isalnum() and any(span["start"] < place <= span["end"] for span in names))
        for name, form in FORMS.items():
            scoring = textveil.Scoring(weights=only, neural=form.neural)
            words = textveil.budget(text, text_epsilon=30, scoring=scoring).words
            found[name] += [word.scores["entity"] > 0 for word in words]
    truth, fast, neural = np.array(truth), np.array(found["fast"]), np.array(found["neural"])
    print(f"\nEntities in {len(truth):,} tokens: the forms agree on {np.mean(fast == neural):.1%}.")
    for name, flags in (("fast", fast), ("neural", neural)):
        print(f"{name}: precision {truth[flags].mean():.2f}, recall {flags[truth].mean():.2f}")


def main():
    parser = public_data.parser(__doc__)
    parser.add_argument("--count", type=int, default=50, help="texts from each set")
    arguments = parser.parse_args()
    print("| Texts | Sentence difference | Word importance | ε | Same top five |\n|---|---|---|---|---|")
    for name in SETS:
        agreement(name, public_data.texts(arguments.data, name)[: arguments.count])
    entities(next((arguments.data / "wiki_biographies").glob("*.jsonl")), arguments.count)
    column = public_data.texts(arguments.data, SETS[0])[: arguments.count]
    started = time.perf_counter()
    textveil.privatize(column, text_epsilon=30, allocate="protect", scoring=FORMS["neural"])
    rate = public_data.count_words(column) / (time.perf_counter() - started)
    print(f"\nNeural scorers: {rate:.0f} words a second")


if __name__ == "__main__":
    main()
