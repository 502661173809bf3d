"""Does the analysis recover known thresholds, do its intervals cover them, and how long does it take?

python benchmarks/study_recovery.py [--studies 200] [--only recovery|speed]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from textveil import study
from textveil.explanation.thresholds import PUBLISHED

PARTICIPANTS = 311


def recovery(studies: int) -> None:
    """People are simulated at the published thresholds, with slope 1 and a between-person SD of 1."""
    truth = {
        (row.scenario, row.people): row.epsilon
        for row in PUBLISHED.thresholds
        if row.scenario and row.people and row.epsilon > 0
    }
    found = []
    for seed in range(studies):
        document = study.analyse(study.simulate(participants=PARTICIPANTS, seed=seed), seed=studies + seed)
        rows = {(row["scenario"], row["people"]): row for row in document["thresholds"]}
        found.append([[rows[cell][key] for key in ("epsilon", "low", "high")] for cell in truth])
    estimate, low, high = np.array(found).transpose(2, 0, 1)
    true = np.array(list(truth.values()))
    errors, covered = estimate - true, (low <= true) & (true <= high)
    print(f"{studies} studies of {PARTICIPANTS} participants")
    print("scenario       people   true   mean error   mean |error|   coverage")
    for (scenario, people), error, hits in zip(truth, errors.T, covered.T, strict=True):
        print(
            f"{scenario:9} {people:11,} {truth[scenario, people]:6.2f} {error.mean():+12.3f} "
            f"{np.abs(error).mean():14.3f} {hits.mean():10.1%}"
        )
    print(f"Coverage over all cells: {covered.mean():.1%}")


def speed() -> None:
    """The whole command, from starting Python to the written report."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trials.csv"
        trials = study.simulate(participants=312, seed=0)
        trials.write_csv(path)
        report = ["--report", str(path.with_suffix(".html"))]
        for name, options in {
            "JSON": [],
            "and the report": report,
            "and --lapse fit": [*report, "--lapse", "fit"],
        }.items():
            start = time.perf_counter()
            command = [sys.executable, "-m", "textveil", "study", "analyse", str(path), "--json", *options]
            subprocess.run(command, check=True, capture_output=True)
            print(f"{trials.height:,} trials, 2,000 resamples, {name}: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--only", choices=["recovery", "speed"])
    arguments = parser.parse_args()
    if arguments.only != "speed":
        recovery(arguments.studies)
    if arguments.only != "recovery":
        speed()
