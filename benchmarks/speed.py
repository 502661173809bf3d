"""The command line beside a plain Python loop, CSV to CSV, and its start-up. Whole processes are timed."""

import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import corpus

import textveil
from textveil import Lexicon

TEXTVEIL = [sys.executable, "-m", "textveil", "privatize"]
SENTENCE = ["--text", "Dr Kowalczyk saw my mother at the clinic on Monday.", "--epsilon", "12"]
PLAIN_LOOP = """
import csv, json, sys
words = json.load(open(sys.argv[1]))
replacement = dict(zip(words, words[1:]))
with open(sys.argv[2], newline="") as source, open(sys.argv[3], "w", newline="") as output:
    writer = csv.writer(output)
    for row_id, text in csv.reader(source):
        writer.writerow([row_id, " ".join([replacement.get(word, "thing") for word in text.lower().split()])])
"""
# A child starts with its parent's memory, so a small launcher takes the measurement.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def measure(command: list[object], **environment: str) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    launch = [sys.executable, "-c", LAUNCHER, *map(str, command)]
    seconds, megabytes = subprocess.check_output(launch, env=os.environ | environment).split()
    return float(seconds), float(megabytes)


def compare(folder: Path, data: Path, words: int, repeats: int, extras: list[str]) -> None:
    source, output, vocabulary = folder / "in.csv", folder / "out.csv", folder / "words.json"
    texts = corpus.mixed(data, words)
    texts.to_frame().with_row_index("id").write_csv(source)
    vocabulary.write_text(json.dumps(Lexicon.load().words))
    crowd = [*TEXTVEIL, source, "-o", output, "--epsilon", "12"]
    variants = {
        "one-thread": ["env", "POLARS_MAX_THREADS=1", *crowd],
        "ledger": [*crowd, "--id", "id", "--ledger", folder / f"{words}.db"],
        "protect": [*crowd, "--allocate", "protect"],
    }
    commands = {
        "plain loop": [sys.executable, "-c", PLAIN_LOOP, vocabulary, source, output],
        "crowd": crowd,
    } | {f"crowd, {name}": variants[name] for name in extras}
    # Taking turns spreads any other load on the machine over all of them.
    rounds = [[measure(command) for command in commands.values()] for _ in range(repeats)]
    words, loop = corpus.count_words(texts), statistics.median(turn[0][0] for turn in rounds)
    print(f"{words:,} words in {len(texts):,} rows, median of {repeats}")
    for label, results in zip(commands, zip(*rounds, strict=True), strict=True):
        times, peaks = zip(*results, strict=True)
        seconds = statistics.median(times)
        print(
            f"{label:18} {seconds:6.2f} s {words / seconds:11,.0f} words/s "
            f"{loop / seconds:5.2f} times the loop {max(peaks):5.0f} MB"
        )


def main() -> None:
    parser = corpus.parser(__doc__)
    parser.add_argument("--words", type=int, nargs="+", default=[5_000_000, 50_000_000])
    parser.add_argument("--also", nargs="+", default=[], choices=["one-thread", "ledger", "protect"])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--first-run", action="store_true", help="also time a run with an empty cache")
    options = parser.parse_args()
    # As pip does when it installs a wheel.
    compileall.compile_dir(Path(textveil.__file__).parent, quiet=1)
    measure([*TEXTVEIL, *SENTENCE, "--allocate", "protect"])
    with tempfile.TemporaryDirectory() as name:
        for words in options.words:
            compare(Path(name), options.data, words, options.repeats, options.also)
        warm = statistics.median(measure([*TEXTVEIL, *SENTENCE])[0] for _ in range(options.repeats))
        print(f"one sentence       {warm:6.2f} s")
        if options.first_run:
            cold = measure([*TEXTVEIL, *SENTENCE], TEXTVEIL_CACHE=str(Path(name) / "cache"))
            print(f"first run          {cold[0]:6.2f} s without the download, {cold[1]:.0f} MB")


if __name__ == "__main__":
    main()
