"""Broader words from WordNet. One is taken only if it holds for every sense of the word.

It reads WordNet's own files (wndb(5WN)), which is many times faster than NLTK's reader.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from textveil.errors import TextveilError

DEPTH = 3
# The broader words. WordNet's other hypernyms are obscure ("bourgeois" for a seller), mislead ("solid" for
# yogurt) or name a word's opposite ("fortune" for misfortune). Each stands for the first sense of its own
# name, or for the senses after "=". A number picks another sense.
_KINDS = """
person relative doctor scientist musician artist writer athlete performer worker official soldier=serviceman
criminal lawyer teacher=educator politician=politician.2 cleric=clergyman,spiritual_leader
animal mammal bird fish insect reptile dog microbe=microorganism plant=plant.2 tree flower fungus
food=food,food.2 meat vegetable fruit=edible_fruit cheese dessert bread drink=beverage alcohol
body-part organ bone muscle blood-vessel nerve cell=cell.2
health-condition=ill_health,disorder,symptom,mental_illness,mental_disorder disease tumor cancer infection
medical-procedure=medical_procedure,medical_care surgery=operation.6 therapy
drug medication antibiotic painkiller=analgesic hormone vitamin protein enzyme
substance=substance,substance.7 chemical metal=metallic_element,alloy mineral fuel fabric
vehicle car aircraft boat=vessel.2 weapon firearm tool device machine appliance=home_appliance
instrument=musical_instrument container furniture clothing hat jewelry
building house restaurant shop school=educational_institution room road
book story=story.2,fiction poem film=movie software payment unit=unit_of_measurement period=time_period
crime sport game ceremony science feeling storm landform=geological_formation body-of-water
"""
# Nothing above these senses is taken: a cigarette is no "drug" to most readers, nor mankind a "mammal".
_CEILINGS = "alcohol drug tobacco food food.2 alga homo.2 fetus person vitamin organelle missile"
# WordNet lacks the sense in which these are mostly used today, or files them oddly.
_MISFILED = re.compile(
    "anime|soundtrack|trolling|doorstep|seatbelt|tracker|temp|scrubs|downer|landfill|vigilante|unionist|atom"
    "|frenzy|clubbing|cupping|grammar|sens|magnum|crucible|veggie|nominee|campaigner|afterlife|downtime"
    "|spelt|cocktail|simulator|jigsaw|rhapsody|liking|boxers|blazer|mater|diva|maestro|jester|dynamo"
    "|website|infant|electronics|derby|caff|fryer|progenitor|luminary|straightedge|phrenology"
    "|honeypot|mantel|slipknot|firework|saltwater|longhorn|dell|gosling|jasmine|bloodsucker|dram|subunit"
    "|plastid|potion|toothpaste|multivitamin|adopter|tantrum|physic|culprit|stair|octane|gourmet|monastery"
    "|diamondback|boiler|prostitution|thumbnail|accomplice|entanglement|realpolitik|photographer|phonebook"
)
# Lexicographer files, from lexnames(5WN), in which a capital marks a trade name or an abbreviation.
_ARTIFACTS, _STATES = "06", "26"


class Nouns:
    """WordNet's nouns, with the senses of each, commonest first."""

    def __init__(self, folder: Path) -> None:
        try:
            self.senses = {
                fields[0]: fields[-int(fields[2]) :]
                for fields in map(str.split, _lines(folder / "index.noun"))
            }
            self._data = {line[:8]: line for line in _lines(folder / "data.noun")}
            self.verbs, self.adjectives, self.adverbs = (
                {line.partition(" ")[0] for line in _lines(folder / f"index.{part}")}
                for part in ("verb", "adj", "adv")
            )
            if not all(key in self._data for keys in self.senses.values() for key in keys):
                raise ValueError
        except (OSError, ValueError, IndexError):
            raise TextveilError(f"The WordNet in {folder} is damaged. Install it again.") from None

    def parents(self, sense: str) -> list[str]:
        return [pointer[:8] for pointer in self._data[sense].partition("|")[0].split(" @ ")[1:]]

    def is_name(self, word: str, sense: str) -> bool:
        line = self._data[sense].partition("|")[0]
        return " @i " in line or (f" {word} " not in line and line[9:11] not in (_ARTIFACTS, _STATES))


def broader_words(nouns: Nouns) -> dict[str, list[str]]:
    """For each word that is only ever a common noun, up to DEPTH broader words, nearest first."""
    kinds, ceilings = dict(_senses(nouns, _KINDS)), dict(_senses(nouns, _CEILINGS))

    @cache
    def above(sense: str) -> tuple[str, ...]:
        parents = [] if sense in ceilings else nouns.parents(sense)
        higher = [kind for parent in parents for kind in above(parent)]
        # The last of equal entries stays, so that a kind follows all that are narrower.
        return tuple(dict.fromkeys(reversed([kinds[sense], *higher] if sense in kinds else higher)))[::-1]

    found = {}
    others = nouns.verbs | nouns.adjectives | nouns.adverbs
    for word, senses in nouns.senses.items():
        if word.isalpha() and len(word) > 3 and word not in others and not _MISFILED.fullmatch(word):
            shared = [kind for kind in above(senses[0]) if all(kind in above(other) for other in senses[1:])]
            # Anything can be a "loser" or a "promoter", but WordNet often knows only the person.
            is_doer = shared[:1] in (["person"], ["worker"], ["athlete"]) and word.endswith(("er", "or"))
            if shared and not is_doer and not any(nouns.is_name(word, sense) for sense in senses):
                found[word] = shared if len(shared) <= DEPTH else [*shared[: DEPTH - 1], shared[-1]]
    return found


def _senses(nouns: Nouns, entries: str) -> Iterator[tuple[str, str]]:
    """Each sense that the entries name, with its entry's word."""
    for entry in entries.split():
        kind, _, meant = entry.partition("=")
        for sense in (meant or kind.replace("-", "_")).split(","):
            name, _, number = sense.partition(".")
            yield from ((key, kind) for key in nouns.senses.get(name, [])[int(number or 1) - 1 :][:1])


def _lines(file: Path) -> Iterator[str]:
    """Without the licence at the top, whose lines start with a space."""
    return (line for line in file.read_text("latin-1").splitlines() if line[:1].strip())
