"""Runs the trials of a race: which rollout to buy, when to stop, and what a winner gets."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import cache
from heapq import nlargest

from budwood.search.actions import Action, Appraise, Propose, Roll
from budwood.search.evidence import Candidate, Evidence
from budwood.search.purse import Purse
from budwood.search.standings import SWITCH, Entry, Standings
from budwood.search.witnesses import LEAST_VAL, Witnesses, val_owed

MARGIN = 0.004
"""The least gain that is worth a change. A better mend of the same cause may yet come."""
CLOSE_CALL = 0.05
"""How far a retraced trial may fall short, and yet stand because the run built on it."""


class Court:
    """A version waits, and is then tried. One that loses is settled. One that wins queues for
    the crown, and either takes it or is merged into the leader; the merge is tried in its turn.
    """

    def __init__(self, evidence: Evidence, standings: Standings) -> None:
        self.waiting: list[Candidate] = []
        """Versions whose trials have not opened."""
        self.fruitless = 0
        """Edits in a row that gained nothing."""
        self._evidence = evidence
        self._standings = standings
        self._witnesses = Witnesses(evidence, standings)
        self._winners: list[Candidate] = []
        self._merged: list[Candidate] = []
        """Winners whose merges are under way."""
        self._settled: deque[Candidate] = deque()

    def admit(self, versions: Sequence[Candidate]) -> None:
        self.waiting += (version for version in versions if not version.asked)
        if resumed := [version for version in versions if version.asked]:
            self._retrace(resumed)

    def _retrace(self, versions: Sequence[Candidate]) -> None:
        """Try the versions of a resumed run on the scores that they have. The latest may go on."""
        standings, evidence = self._standings, self._evidence
        built_on = {parent.id for version in evidence.versions for parent in version.parents}
        built_on.update(propose.merge_with for propose, _ in evidence.edits if propose.merge_with)
        trunk, latest = standings.leader, evidence.versions[-2 * evidence.slots :]
        for version in versions:
            standings.enter(version)
            merit, to_beat = standings.merit(version), standings.merit(standings.leader)
            led = version.edits and trunk.id in version.line
            if led and merit > standings.merit(trunk) - CLOSE_CALL:
                self._promote(version)
                trunk = standings.leader = version
            elif version.id in built_on:
                self._promote(version)
            elif version in latest:
                continue
            elif merit > to_beat + MARGIN and self._vouched_for(version):
                self._promote(version)
            else:
                self._dismiss(version)

    def try_children(self, purse: Purse) -> Action | None:
        """The most valuable rollout of all the trials. One with none worth its price is ended."""
        standings = self._standings
        while self.waiting:
            standings.enter(self.waiting.pop(0))
        if self._evidence.spare_rollouts < 1:
            return None  # Under a cap on dollars or minutes, there may be room again.
        best, most, can_merge = None, purse.price, self._can_merge
        front = cache(lambda: nlargest(2, standings.entries, key=standings.merit))
        for entry in list(standings.entries.values()):
            version = entry.version
            if version in self._winners:
                continue
            bar = self._bar(entry, can_merge and self._adds(entry), front)
            worth, case = self._witnesses.offer(entry, bar, purse)
            if worth > most:
                best, most = Roll(version.id, case), worth
            elif worth > purse.price or version.running or version in self._evidence.appraising:
                continue
            elif version.appraisal is None and abs(entry.trial.gain - bar) < self._slack:
                return Appraise(version.id)
            elif entry.trial.gain > bar and version.val_scores:
                self._winners.append(version)
            else:
                self._dismiss(version)
                front.cache_clear()
        return best

    def crown(self) -> Propose | None:
        """A winner leads if its parent still does. If not, it is merged into the leader."""
        standings = self._standings
        while (self._winners or self._merged) and not self._merging():
            # A merge goes first: the winners that wait would leave it behind again.
            self._winners.sort(key=lambda winner: (len(winner.parents), standings.merit(winner)))
            if self._merged and not any(len(winner.parents) > 1 for winner in self._winners):
                # Its merge may have failed, and it may be the better of the two lines.
                standings.challenge(self._merged.pop())
                continue
            version, leader = self._winners.pop(), standings.leader
            adds = self._can_merge and self._adds(standings.entries[version])
            if leader.id in version.line or not adds:
                self._promote(version)
            else:
                standings.keep(version)
                self._settled.append(version)
                self._merged.append(version)
                return Propose(leader.id, merge_with=version.id)
        return None

    def appraise_the_rest(self) -> Appraise | None:
        """Every version is appraised in the end, so an idle slot may as well do it now."""
        while self._settled:
            if (version := self._settled.popleft()).appraisal is None:
                return Appraise(version.id)
        return None

    def favourite(self) -> Candidate:
        """The winner, if the run ended now."""
        standings = self._standings
        to_beat = standings.merit(standings.leader) + MARGIN
        vouched = filter(self._vouched_for, standings.entries)
        hopefuls = (version for version in vouched if standings.merit(version) > to_beat)
        return max([standings.leader, *standings.kept, *hopefuls], key=standings.merit)

    def gainers(self) -> set[str]:
        """Those that beat their parents, whether or not a sibling did better still."""
        bonus = self._evidence.bonus
        return {
            version.id
            for version, gain in self._standings.gains.items()
            if version.parents
            and gain + bonus(version) - bonus(version.parents[0]) > MARGIN
            and self._vouched_for(version)
        }

    def _bar(self, entry: Entry, adds: bool, front: Callable[[], list[Candidate]]) -> float:
        """The gain over its rival with which it would win. `front` gives the best two on trial."""
        standings, version = self._standings, entry.version
        to_beat = standings.merit(entry.rival if adds else standings.leader)
        to_beat += 0 if version.merged_cleanly else MARGIN
        if entry.overtaken:
            to_beat += SWITCH
        elif not adds:
            others = (other for other in front() if other is not version)
            to_beat = max([to_beat, *map(standings.merit, others)])
        return to_beat - standings.merit(version) + entry.trial.gain

    def _adds(self, entry: Entry) -> bool:
        """Whether its gain could be added to the leader's, so that it need not beat that."""
        rival = entry.rival
        on_the_line = rival in entry.version.parents and rival.id in self._standings.leader.line
        return on_the_line and not entry.overtaken

    @property
    def _can_merge(self) -> bool:
        return self._evidence.spare_edits >= 1 and self._evidence.spare_rollouts >= LEAST_VAL

    def _vouched_for(self, version: Candidate) -> bool:
        return len(version.val_scores) >= min(val_owed(version), len(self._evidence.val))

    def _merging(self) -> bool:
        on_trial = (v for v in [*self.waiting, *self._standings.entries] if v not in self._winners)
        return any(propose.merge_with for propose in self._evidence.editing) or any(
            len(version.parents) > 1 for version in on_trial
        )

    @property
    def _slack(self) -> float:
        """How far behind in quality a version can be, and yet win on steps and complexity."""
        weights = self._evidence.weights
        return 0.25 * (weights.steps + weights.complexity) / weights.quality

    def _promote(self, version: Candidate) -> None:
        self._standings.keep(version)
        self._standings.challenge(version)
        self._settled.append(version)
        self.fruitless = 0

    def _dismiss(self, version: Candidate) -> None:
        self._standings.dismiss(version)
        self._settled.append(version)
        self.fruitless += 1
