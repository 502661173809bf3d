"""Runs dpmlm in its own environment: a job as JSON on standard input, the result on the last line."""

import functools
import json
import sys
import tempfile
import time
from pathlib import Path

import nltk

# Skipping the sentence splitter favours the peer.
nltk.word_tokenize = functools.partial(nltk.word_tokenize, preserve_line=True)
# dpmlm reads the stop words when it is imported, but ignores them when every word is rewritten.
with tempfile.TemporaryDirectory() as data:
    Path(data, "corpora", "stopwords").mkdir(mode=0o700, parents=True)
    Path(data, "corpora", "stopwords", "english").touch(mode=0o600)
    nltk.data.path[:] = [data]
    from dpmlm import DPMLM

job = json.load(sys.stdin)
mechanism = DPMLM(MODEL=job["model"])
mechanism.dpmlm_rewrite_batch("This one warms the model up.", epsilon=job["epsilon"], STOP=True)
started = time.perf_counter()
texts = [mechanism.dpmlm_rewrite_batch(text, epsilon=job["epsilon"], STOP=True) for text in job["texts"]]
print(json.dumps({"seconds": time.perf_counter() - started, "texts": texts}))
