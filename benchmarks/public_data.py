"""Public texts for the benchmarks, from the folder that docs/figures.md describes."""

import argparse
from pathlib import Path

import polars as pl

SETS = (
    "sst2/train.csv",
    "spooky_authors/data.csv",
    "blog_gender/data.csv",
    "reuters_10_authors/train.csv",
    "reuters_10_authors/test.csv",
    "cola/train.csv",
    "cranfield/docs.csv",
    "msmarco_dev_queries/queries.csv",
)


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--data", type=Path, default=Path("../shared/data"), help="the public data sets")
    return arguments


def texts(data: Path, name: str) -> pl.Series:
    return pl.read_csv(data / name, infer_schema=False)["text"].drop_nulls()


def count_words(column: pl.Series) -> int:
    """Words between spaces, as the baselines count them. We also privatise the punctuation."""
    return int(column.str.count_matches(r"\S+").sum())


def first_words(column: pl.Series, words: int) -> pl.Series:
    """Whole texts that add up to about `words` words, repeating the column if it is too short."""
    column = pl.concat([column] * (words // count_words(column) + 1))
    return column.filter(column.str.count_matches(r"\S+").cum_sum() <= words)


def mixed(data: Path, words: int) -> pl.Series:
    """Reviews, fiction, blogs, news, abstracts and queries, shuffled."""
    column = pl.concat([texts(data, name) for name in SETS])
    return first_words(column.sample(fraction=1, shuffle=True, seed=0), words)
