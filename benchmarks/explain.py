"""How long `explain` and `advise` take from a cold process, beside a bare Python start."""

import statistics
import subprocess
import sys
import tempfile
import time

RUNS = 5
LINES = (
    "explain --epsilon 2 --people 100000",
    "explain --rho 0.5 --json",
    "explain --epsilon 0.1 --releases 1000 --json",
    "explain --epsilon 2 --report notice.html",
    "advise --scenario medical --people 100000",
)


def median_seconds(arguments, folder):
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main():
    with tempfile.TemporaryDirectory() as folder:
        bare = median_seconds(["-c", "pass"], folder)
        print(f"{bare:5.2f} s          python -c pass")
        for line in LINES:
            seconds = median_seconds(["-m", "textveil", *line.split()], folder)
            print(f"{seconds:5.2f} s  {seconds / bare:5.1f}×  textveil {line}")


if __name__ == "__main__":
    main()
