"""The default comparison on 2,000 labelled sentences: with an empty cache, again, and from saved cells."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import public_data

RUNS = {"first": [], "warm": ["--no-cells"], "resumed": ["--max-risk", "0.3"]}


def main() -> None:
    parser = public_data.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--cache", type=Path, help="keep the cache here between calls")
    options = parser.parse_args()
    # Most training rows are short phrases. These are whole sentences.
    rows = pl.read_csv(options.data / "sst2" / "train.csv")
    whole = rows.filter(rows["text"].str.contains(r"\. *$") & (rows["text"].str.count_matches(" ") >= 7))
    with tempfile.TemporaryDirectory() as folder:
        whole.sample(2000, seed=0).write_csv(source := Path(folder) / "sentences.csv")
        environment = os.environ | {"TEXTVEIL_CACHE": str(options.cache or Path(folder) / "cache")}
        environment["TEXTVEIL_STATE"] = str(Path(folder) / "state")
        command = [sys.executable, "-m", "textveil", "compare", str(source), "--label", "label", "--json"]
        for name in options.only:
            start = time.perf_counter()
            done = subprocess.run([*command, *RUNS[name]], env=environment, capture_output=True, check=True)
            seconds = time.perf_counter() - start
            print(f"{name}: {len(json.loads(done.stdout)['runs'])} settings in {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
