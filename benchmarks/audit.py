"""How the base audit's time and memory grow, and what its attacks find on public data.

    python benchmarks/audit.py [--sizes 10000,100000] [--attacks 4,8,12]

Each size is audited by the command line in a process of its own, with the channel not yet cached.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from corpus import parser, texts

import textveil
from textveil.plumbing.cache import cache_path

EPSILON = 12


def sentences(data, count):
    """Beyond the corpus, halves of two sentences are joined, so that no cache meets the same text twice."""
    source = texts(data, "spooky_authors/data.csv").to_list()
    split, choose = [text.split() for text in source], random.Random(0).choice
    while len(source) < count:
        first, second = choose(split), choose(split)
        source.append(" ".join(first[: len(first) // 2] + second[len(second) // 2 :]))
    return source[:count]


def speed(data, sizes):
    first = None
    for size in sizes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            original, private = folder / "in.csv", folder / "out.csv"
            pl.DataFrame({"text": sentences(data, size)}).write_csv(original)
            textveil.privatize_file(original, private, epsilon=EPSILON)
            # The lexicon is built already, as it is for whoever made the release.
            layout = folder / "cache" / cache_path().name
            shutil.copytree(cache_path(), layout, ignore=shutil.ignore_patterns("channels"))
            command = [sys.executable, "-m", "textveil", "audit", original, private, "--no-neural"]
            began = time.perf_counter()
            child = subprocess.Popen(
                [*command, "--report", folder / "audit.html"],
                stdout=subprocess.DEVNULL,
                env=os.environ | {"TEXTVEIL_CACHE": str(layout.parent)},
            )
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - began
        if status:
            sys.exit("The audit failed.")
        first = first or seconds
        print(
            f"{size:>8,} sentences {seconds:6.1f} s ({seconds / first:.1f}×) {usage.ru_maxrss / 1e6:5.2f} GB"
        )


def attacks(data, epsilons):
    reviews = texts(data, "sst2/dev.csv").to_list()
    for epsilon in epsilons:
        release = textveil.privatize(reviews, epsilon=epsilon, seed=0)
        found = textveil.audit(reviews, release, only="bayes,linkage,membership", neural=False).attacks
        found |= textveil.audit(reviews, release, only="contextual", sample=100).attacks
        words, gain = found["bayes"], found["contextual"]["gain_over_bayes"]
        print(
            f"ε = {epsilon:>2g}: bayes {words['success']:.3f} (content {words['content']['success']:.3f}, "
            f"rare {words['rare']['success']:.3f}), context adds {gain['mean']:.3f} ({gain['low']:.3f} to "
            f"{gain['high']:.3f}), linkage {found['linkage']['success']:.3f}, "
            f"membership {found['membership']['success']:.3f}"
        )


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--sizes", default="10000,100000")
    arguments.add_argument("--attacks", metavar="E,...", help="measure the attacks at these ε instead")
    options = arguments.parse_args()
    if options.attacks:
        attacks(options.data, map(float, options.attacks.split(",")))
    else:
        speed(options.data, [int(size) for size in options.sizes.split(",")])
