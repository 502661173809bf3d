"""Every mechanism's frontier on three data sets, and crowd against the others at a true ε of 10.

It takes about half an hour of one core, and resumes where it stopped. --images writes the docs' plots.
"""

import warnings
from pathlib import Path
from typing import Any

import corpus

import textveil
from textveil.report.comparison import draw_frontier
from textveil.report.comparison_summary import summarise
from textveil.report.plots import figure

WORD_LEVEL = ["words", "wordnet"]
WITH_MODELS = ["crowd", "santext", "dp-mlm", "dp-prompt"]
SST2, REUTERS, WIKI = "sst2/dev.csv", "reuters_10_authors/test.csv", "wiki_biographies/test.jsonl"
AUTHORSHIP = {"author": "label", "risk": "authorship"}
IDENTIFIERS = {"spans": "spans", "risk": "identifiers"}
# Language models are too slow for the full samples, so they meet two word-level mechanisms on small ones.
SMALL = {"mechanisms": WITH_MODELS, "repeats": 1}
PARTS: dict[str, tuple[str, dict[str, Any]]] = {
    "sst2": (SST2, {"label": "label"}),
    "authorship": (REUTERS, AUTHORSHIP | {"sample": 300, "max_words": 40, "repeats": 1}),
    "biographies": (WIKI, IDENTIFIERS | {"max_words": 80, "repeats": 1}),
    "sst2-models": (SST2, SMALL | {"sample": 40}),
    "authorship-models": (REUTERS, AUTHORSHIP | SMALL | {"sample": 100, "max_words": 15}),
    "biographies-models": (WIKI, IDENTIFIERS | SMALL | {"sample": 30, "max_words": 25}),
    "cosine": (SST2, {"mechanisms": "words", "sweep": False, "sample": 300}),
}


def run(data: Path, part: str, **changes: Any) -> textveil.Comparison:
    name, options = PARTS[part]
    usual = {"mechanisms": WORD_LEVEL, "epsilons": 10, "sweep": True}
    return textveil.compare(data / name, **usual | options | changes)


def main() -> None:
    parser = corpus.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--images", type=Path, help="a folder for the plots")
    options = parser.parse_args()
    warnings.simplefilter("ignore", textveil.TextveilWarning)
    for part in options.only:
        found = run(options.data, part)
        print(f"## {part}\n\n{summarise(found)}\n", flush=True)
        if part == "cosine":
            crowd, *others = (run for run in found.runs if run["epsilon_per_word"])
            for other in others:
                print(f"crowd keeps {crowd['utility'] / other['utility']:.2f} times {other['mechanism']}")
        elif options.images:
            with figure(7.5, 3.2 if part.endswith("models") else 4.4) as drawn:
                draw_frontier(drawn, found)
                drawn.savefig(options.images / f"frontier-{part}.png", dpi=100)


if __name__ == "__main__":
    main()
