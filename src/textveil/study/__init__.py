"""Studies with human participants: which ε they accept, which explanation works, and what a text gives away.

`textveil study serve` runs a study. The functions here write its design and work on its answers.
"""

from textveil.study.analysis.document import analyse
from textveil.study.analysis.trial_files import Layout
from textveil.study.exporting import export
from textveil.study.simulation import Population, sample_size, simulate
from textveil.study.starter import init

__all__ = ["Layout", "Population", "analyse", "export", "init", "sample_size", "simulate"]
