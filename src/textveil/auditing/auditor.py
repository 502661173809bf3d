"""Runs the chosen measures and attacks on paired texts, and keeps account of what could not run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike

import numpy as np
import polars as pl

from textveil.auditing import context, recovery
from textveil.auditing.anonymity import anonymity
from textveil.auditing.cautions import Caution, unchanged, whole_texts, wrong_pairing
from textveil.auditing.deniability import observed_survival, word_table
from textveil.auditing.evidence import Evidence
from textveil.auditing.examples import most_exposed
from textveil.auditing.identifiers import Span, identifiers
from textveil.auditing.inference import infer_label
from textveil.auditing.linkage import Encoder, Lineup, line_up, linkage
from textveil.auditing.measures import MEASURES, NEURAL_MEASURES, per_text_measures, signature
from textveil.auditing.membership import membership
from textveil.auditing.outcome import Outcome, Skipped, Summary, mean_summary, sample_rows, spread
from textveil.auditing.over_time import over_releases
from textveil.auditing.result import Audit, Example
from textveil.auditing.risk import assess, one_in, proxies
from textveil.auditing.sensitivity import SENSITIVE, Sensitivity, score_texts
from textveil.auditing.threat import ATTACKS, Threat
from textveil.auditing.verdict import verdict
from textveil.errors import TextveilError, has_extra
from textveil.plumbing.arrays import Floats, Ints
from textveil.plumbing.progress import announce, progress
from textveil.text.wordnet import load_wordnet

PARTS = (*MEASURES, "n_w", *ATTACKS, "over_time", "anonymity")
_NEURAL = (*NEURAL_MEASURES, "masked", "contextual")
_ALIASES = {"s_w": "n_w", "author": "authorship", "rougel": "rouge"}
# A sample of long texts ends early, so that --sample bounds the work.
_WORDS_A_SAMPLED_TEXT, _LEAST_SAMPLE = 30, 10


@dataclass(frozen=True, kw_only=True, repr=False)
class Plan:
    """What to run. `rows` numbers the evidence's texts as the user's file does, from 1."""

    parts: list[str]
    rows: Ints
    authors: Sequence[str | None] | None
    attributes: Sequence[str | None] | None
    spans: list[Span] | None
    log: list[str]
    copied: pl.DataFrame
    cautions: list[Caution]
    threat: Threat
    every_word: bool
    neural: bool
    sample: int
    model: str
    bertscore_model: str
    language_model: str | None
    wordnet: str | PathLike[str] | None
    device: str | None


def chosen_parts(only: str | Iterable[str] | None) -> list[str]:
    if only is None:
        return list(PARTS)
    typed = [
        name.strip().lower().replace("-", "_")
        for name in (only.split(",") if isinstance(only, str) else only)
    ]
    names = {_ALIASES.get(name, name) for name in typed if name}
    if not names or not names <= set(PARTS):
        wrong = f" There is no {min(names - set(PARTS))}." if names else ""
        raise TextveilError(f"--only takes any of {', '.join(PARTS)}, between commas.{wrong}")
    return [name for name in PARTS if name in names]


class Auditor:
    def __init__(self, evidence: Evidence, plan: Plan) -> None:
        self._evidence, self._plan = evidence, plan
        self._metrics: dict[str, Summary] = {}
        self._measured: dict[str, Floats] = {}
        self._outcomes: dict[str, Outcome] = {}
        self._sections: dict[str, Summary] = {"over_time": {}, "anonymity": {}}
        self._per_word = pl.DataFrame()
        self._skipped = {name: "not chosen with --only" for name in PARTS if name not in plan.parts}
        self._notes: list[str] = []

    def run(self) -> Audit:
        evidence, plan = self._evidence, self._plan
        with progress("Auditing", len(plan.parts)) as report:
            for step, name in enumerate(plan.parts, 1):
                with self._skipping(name):
                    self._run_part(name)
                report(step)
        risk: Summary = {}
        per_text = pl.DataFrame({"row": plan.rows})
        examples: list[Example] = []
        whole = unchanged(evidence) if self._outcomes else np.zeros(len(evidence), bool)
        with self._skipping("risk"):
            if not self._outcomes:
                raise Skipped("no attack ran")
            risk, parts = assess(self._outcomes, self._sensitivity.impact, plan.threat, whole)
            per_text = per_text.with_columns(
                **parts, one_in=pl.Series(map(one_in, parts["risk"]), dtype=pl.Int64)
            )
            examples = most_exposed(evidence, plan.rows, self._outcomes.values(), parts, self._sensitivity)
            highest = per_text[plan.rows.searchsorted([example.row for example in examples])]
            risk |= {"sensitivity": self._sensitivity.summary(), "highest": highest.to_dicts()}
        each = self._measured | {name: outcome.per_text for name, outcome in self._outcomes.items()}
        attacks = {name: outcome.summary for name, outcome in self._outcomes.items()}
        cautions = [*plan.cautions, *whole_texts(whole)]
        if attacks and verdict(attacks, risk)["level"] != "exposed":
            cautions += wrong_pairing(evidence)
        return Audit(
            verdict=verdict(attacks, risk, cautions),
            input={
                "texts": len(evidence),
                "copies": len(evidence.releases),
                "receipt": evidence.receipt is not None,
                "mechanism": evidence.receipt and evidence.receipt.mechanism.get("name"),
                "sha256": evidence.receipt and evidence.receipt.output.sha256,
            },
            metrics=self._metrics,
            attacks=attacks,
            risk=risk,
            **self._sections,
            proxies=proxies(self._measured, self._outcomes),
            skipped=self._skipped,
            notes=self._all_notes(),
            per_text=per_text.with_columns(**each).fill_nan(None),
            per_word=self._per_word,
            _examples=examples,
        )

    @contextmanager
    def _skipping(self, name: str) -> Iterator[None]:
        try:
            yield
        except Skipped as reason:
            self._skipped[name] = str(reason)

    def _run_part(self, name: str) -> None:
        if name in _NEURAL and not self._plan.neural:
            lacking = 'it needs the "neural" extra: pip install ".[neural]"'
            raise Skipped("neural models are switched off" if has_extra("neural") else lacking)
        if name in MEASURES:
            self._measure(name)
        elif name in ATTACKS:
            self._outcomes[name] = self._attack(name)
        elif name == "n_w":
            self._deniability()
        elif name == "over_time":
            self._sections[name] = over_releases(self._evidence)
        else:
            self._sections[name] = self._anonymity()

    def _measure(self, name: str) -> None:
        evidence, plan = self._evidence, self._plan
        rows = self._neural_rows(name) if name in NEURAL_MEASURES else np.arange(len(evidence))
        if name == "meteor" and self._wordnet_problem:
            raise Skipped(self._wordnet_problem)
        originals = [evidence.originals[row] for row in rows] * len(evidence.releases)
        privates = [texts[row] for texts in evidence.releases for row in rows]
        models = {"model": plan.model, "bertscore_model": plan.bertscore_model}
        found = per_text_measures(
            originals, privates, names=[name], wordnet=plan.wordnet, device=plan.device, **models
        )
        values = found[name].reshape(-1, len(rows)).mean(axis=0)
        self._measured[name] = spread(values, rows, len(evidence))
        self._metrics[name] = mean_summary(values) | {
            "count": len(rows),
            "settings": signature(name, **models),
        }

    def _deniability(self) -> None:
        with self._skipping("n_w_observed"):
            self._metrics["n_w_observed"] = observed_survival(self._evidence)
        self._per_word, means = word_table(self._evidence, every_word=self._plan.every_word)
        self._metrics |= means
        if "n_w" not in means:
            raise Skipped("the channel has no closed form, so N_w and S_w are only estimated")

    def _attack(self, name: str) -> Outcome:
        evidence, plan = self._evidence, self._plan
        attacks: dict[str, Callable[[], Outcome]] = {
            "nearest": lambda: recovery.nearest(evidence),
            "bayes": lambda: recovery.bayes(evidence),
            "learned": lambda: recovery.learned(evidence),
            "masked": lambda: self._on_sample(context.masked),
            "contextual": lambda: self._on_sample(context.contextual),
            "linkage": lambda: linkage(evidence, self._lineup),
            "membership": lambda: membership(evidence, self._lineup),
            "authorship": lambda: self._infer(plan.authors, "--author"),
            "attribute": lambda: self._infer(plan.attributes, "--attribute"),
            "identifiers": self._identifiers,
        }
        return attacks[name]()

    def _infer(self, labels: Sequence[str | None] | None, flag: str) -> Outcome:
        if labels is None:
            raise Skipped(f"no column was named with {flag}")
        return infer_label(self._evidence, labels)

    def _identifiers(self) -> Outcome:
        # One attacker's guesses: the union of several would count guesses that nobody could choose between.
        whole = [self._outcomes[name] for name in ("nearest", "bayes", "learned") if name in self._outcomes]
        options = whole or [recovery.nearest(self._evidence)]
        if not whole:
            with suppress(Skipped):
                options.append(recovery.bayes(self._evidence))
        best = max(options, key=lambda outcome: outcome.summary.get("content", outcome.summary)["success"])
        return identifiers(self._evidence, self._plan.spans, best.recovered)

    def _anonymity(self) -> Summary:
        plan = self._plan
        if plan.attributes is not None or not plan.copied.width:
            return anonymity(plan.copied, plan.attributes or [], "the attribute")
        topics = self._sensitivity.categories
        scores = np.array([np.full(len(self._evidence), SENSITIVE - 1e-9), *topics.values()])
        strongest = np.array(["none", *topics])[scores.argmax(axis=0)]
        return anonymity(plan.copied, strongest.tolist(), "each text's most sensitive topic")

    def _on_sample(self, attack: Callable[[Evidence, str | None, str | None], Outcome]) -> Outcome:
        evidence = self._evidence
        if attack is context.contextual:
            _ = evidence.knowledge
        rows = self._neural_rows(attack.__name__)
        outcome = attack(evidence.subset(rows), self._plan.language_model, self._plan.device)
        recovered = np.zeros(len(evidence.truth.codes), bool)
        recovered[np.isin(np.arange(len(evidence)), rows).repeat(evidence.truth.lengths)] = outcome.recovered
        return replace(outcome, per_text=spread(outcome.per_text, rows, len(evidence)), recovered=recovered)

    def _neural_rows(self, name: str) -> Ints:
        rows = self._sample
        announce(f"Running {name} on {len(rows):,} of {len(self._evidence):,} texts.")
        return rows

    @cached_property
    def _sample(self) -> Ints:
        texts, most = self._evidence.originals, self._plan.sample
        words = np.mean([len(texts[row].split()) for row in sample_rows(len(texts), 1000)])
        if most < len(texts) or len(texts) * words > most * _WORDS_A_SAMPLED_TEXT:
            most = min(most, max(int(most * _WORDS_A_SAMPLED_TEXT / words), _LEAST_SAMPLE))
        rows = sample_rows(len(texts), most)
        if len(rows) < len(texts):
            self._notes.append(
                f"Neural parts ran on a random {len(rows):,} of the texts. --sample changes that."
            )
        return rows

    @cached_property
    def _lineup(self) -> Lineup:
        plan = self._plan
        encoder = Encoder(plan.model, plan.sample, plan.device) if plan.neural else None
        # A thesaurus adds nothing where the channel is known.
        evidence, wordnet = self._evidence, None
        if not evidence.word_by_word and evidence.lexicon.language == "en":
            if self._wordnet_problem:
                self._skipped["linkage by synonyms"] = self._wordnet_problem
            else:
                wordnet = load_wordnet(plan.wordnet)
        lineup = line_up(evidence, plan.log, encoder, wordnet=wordnet)
        if "likelihood" not in lineup.rankings:
            self._skipped["linkage by likelihood"] = (
                "it needs each word's channel. An attacker who has that often does far better"
            )
        if lineup.sampled:
            self._notes.append(
                f"Linkage and membership compare every pair, so they sampled {len(lineup.rows):,} texts "
                f"and {lineup.candidates:,} candidates. Among more candidates they would succeed less often."
            )
        return lineup

    @cached_property
    def _wordnet_problem(self) -> str | None:
        try:
            load_wordnet(self._plan.wordnet)
        except TextveilError as error:
            return str(error).rstrip(".")
        return None

    @cached_property
    def _sensitivity(self) -> Sensitivity:
        return score_texts(self._evidence.originals)

    def _all_notes(self) -> list[str]:
        notes = list(self._notes)
        if "knowledge" in vars(self._evidence):
            notes += self._evidence.knowledge.assumptions()
        if len(self._evidence.releases) > 1:
            notes.append(
                "Measures are means over a text's copies. Attacks use them together, except that learned "
                "and masked read only the first."
            )
        return notes
