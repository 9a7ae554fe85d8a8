"""Which case a version on trial should be run on next, and what that rollout is worth."""

from math import inf
from typing import NamedTuple
from weakref import WeakKeyDictionary

from budwood.search.evidence import Candidate, Evidence
from budwood.search.purse import Purse
from budwood.search.standings import Entry, Standings
from budwood.search.trial import Question

LEAST_VAL = 3
"""No edit wins on train alone."""
OVERLAP = 0.55
"""Each of a version's rollouts in flight makes the next one worth this much less."""
SIZING = 0.1
"""The worth of knowing how large a gain is, beside that of knowing that it is one. The version's
own children will be measured against it."""
MOST_REPEATS = 6


class Offer(NamedTuple):
    worth: float
    case: str


_NOTHING = Offer(0, "")


def val_owed(version: Candidate) -> int:
    """The val cases that a version needs to win. Both halves of a clean merge have had theirs."""
    return 1 if version.merged_cleanly else LEAST_VAL


class Witnesses:
    def __init__(self, evidence: Evidence, standings: Standings) -> None:
        self._evidence = evidence
        self._standings = standings
        self._offers: WeakKeyDictionary[Entry, tuple[object, Offer]] = WeakKeyDictionary()

    def offer(self, entry: Entry, bar: float, purse: Purse) -> Offer:
        """`bar` is the gain with which the version would win."""
        version = entry.version
        # Most trials are as they were at the last decision.
        state = version.asked.total(), len(version.running), round(bar, 3)
        last = self._offers.get(entry)
        if last is None or last[0] != state:
            last = self._offers[entry] = state, self._best(entry, bar, purse)
        return last[1]

    def _best(self, entry: Entry, bar: float, purse: Purse) -> Offer:
        version, trial = entry.version, entry.trial
        winning, asked, question = trial.gain > bar, version.asked.total(), trial.question(bar)
        on_val = len(self._evidence.in_val.intersection(version.asked))
        owed = winning and on_val < val_owed(version)
        if owed and (case := self._most_telling(version, question, new_on_val=True).case):
            return Offer(inf, case)
        if asked >= max(10, purse.rollouts / 6):
            return _NOTHING
        offer = self._most_telling(version, question)
        if winning:
            sizing = self._most_telling(version, trial.question(trial.gain))
            offer = max(offer, Offer(SIZING * sizing.worth, sizing.case))
        scale = self._standings.noise.weight * OVERLAP ** len(version.running)
        return Offer(scale * offer.worth if asked else inf, offer.case)

    def _most_telling(
        self, version: Candidate, question: Question, new_on_val: bool = False
    ) -> Offer:
        cases = self._standings.cases
        may_repeat = self._standings.noise.repeats_tell and not new_on_val
        for row in question.order:
            case = cases.ids[row]
            asked = version.asked[case]
            again = may_repeat and len(version.scores.get(case, ())) == asked < MOST_REPEATS
            if (not asked or again) and (cases.in_val[row] or not new_on_val):
                return Offer(float(question.worths[row]), case)
        return _NOTHING
