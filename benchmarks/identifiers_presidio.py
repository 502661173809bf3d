"""Runs Presidio with its defaults, in its own environment, on a JSON list of texts from standard input."""

import json
import sys
import time

import tldextract
from presidio_analyzer import AnalyzerEngine

# Its check of e-mail domains would otherwise wait for a download.
tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())
engine = AnalyzerEngine()
engine.analyze("Jo Bloggs, jo@example.com", "en")
texts = json.load(sys.stdin)
start = time.process_time()
found = [engine.analyze(text, "en") for text in texts]
seconds = time.process_time() - start

outputs = []
for text, results in zip(texts, found, strict=True):
    characters = list(text)
    for result in results:
        characters[result.start : result.end] = " " * (result.end - result.start)
    outputs.append("".join(characters))
json.dump({"texts": outputs, "seconds": seconds}, sys.stdout)
