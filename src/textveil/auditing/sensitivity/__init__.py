"""How much harm a text could do if it were read, judged before any obfuscation."""

from textveil.auditing.sensitivity.cues import CATEGORIES
from textveil.auditing.sensitivity.scoring import SENSITIVE, Sensitivity, score_texts

__all__ = ["CATEGORIES", "SENSITIVE", "Sensitivity", "score_texts"]
