"""Mechanisms, one file each. The names below are public."""

from textveil.core.guarantee import Guarantee
from textveil.core.noise import Noise
from textveil.mechanisms.base import Mechanism
from textveil.mechanisms.crowd import Crowd
from textveil.mechanisms.custext import CusText
from textveil.mechanisms.diffractor import Diffractor
from textveil.mechanisms.dp_mlm import DPMLM
from textveil.mechanisms.dp_prompt import DPPrompt
from textveil.mechanisms.function import TextFunction
from textveil.mechanisms.generalize import Generalize
from textveil.mechanisms.santext import SanText, SanTextPlus
from textveil.mechanisms.tem import TEM
from textveil.mechanisms.vector_noise import CMP, Mahalanobis, Vickrey, VickreyMahalanobis
from textveil.mechanisms.wordnet import WordNet

__all__ = [
    "CMP",
    "DPMLM",
    "TEM",
    "Crowd",
    "CusText",
    "DPPrompt",
    "Diffractor",
    "Generalize",
    "Guarantee",
    "Mahalanobis",
    "Mechanism",
    "Noise",
    "SanText",
    "SanTextPlus",
    "TextFunction",
    "Vickrey",
    "VickreyMahalanobis",
    "WordNet",
]
