"""What a race believes of its versions, and which of them leads."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt

import numpy as np

from budwood.search.cases import Cases
from budwood.search.causes import MOST_CAUSES, Causes
from budwood.search.evidence import Candidate, Estimate, Evidence
from budwood.search.levels import Floats, Levels, likelihood
from budwood.search.noise import Noise
from budwood.search.stories import REACH, UNAIMED, Reach, odds_of_edit
from budwood.search.trial import Trial

SCATTERED, WIDE = 0.13, 0.35
"""The share of cases that an edit lifts, where the diagnoses are no guide."""
SETBACK = 0.01
"""How far a leader must fall behind its parent to hand the lead back."""
SWITCH = 0.04
"""How far another line must be ahead to take the lead, which strands the edits under way."""
CLEAN_MERGE, EDITED_MERGE = 0.02, 0.6
"""The chance that what an edit did in its own line is no guide to what it does in a merge."""
CONTENDERS = 8
"""How many won trials are held on to. Each takes some megabytes."""


@dataclass
class Profile:
    """Of a version that others may build on."""

    levels: Levels
    standing: float
    """Its expected gain over the seed."""
    doubt: float
    """The variance of its expected score."""
    mended: Floats
    """How many times its line has mended each cause."""
    won: tuple[Candidate, Floats] | None = None
    """Its rival, and the chance of each story when its trial ended. None for the seed."""


@dataclass(eq=False)
class Entry:
    """A version on trial."""

    version: Candidate
    rival: Candidate
    """Its parent, or the leader if too little is known of that."""
    cause: Floats
    """Its edit's chance of being about each cause. Zeros if the edit named no case."""
    trial: Trial
    overtaken: bool = False
    """Another edit has mended its cause in the meantime, so a merge would add nothing."""


class Standings:
    def __init__(self, evidence: Evidence, cases: Cases) -> None:
        self.cases = cases
        self.causes = Causes(cases.rows)
        self.noise = Noise()
        self.seed = self.leader = evidence.versions[0]
        self.entries: dict[Candidate, Entry] = {}
        self.gains: dict[Candidate, float] = {}
        """Each version's expected gain over its rival, once it has a score."""
        self._evidence = evidence
        self._profiles: dict[Candidate, Profile] = {}
        self._contenders: dict[Candidate, Entry] = {}
        """The trials of the leader and of the best kept. Later scores go on informing them."""
        self._estimates: dict[str, Estimate] = {}
        self._scored_since: set[Candidate] = set()
        """The kept versions that have a score which their estimate lacks."""
        self._begun = False

    def profile(self, version: Candidate) -> Profile:
        if self.seed not in self._profiles:
            self._profiles[self.seed] = self._survey()
        return self._profiles[version]

    @property
    def kept(self) -> list[Candidate]:
        return list(self._profiles) or [self.seed]

    def merit(self, version: Candidate) -> float:
        """The three criteria as one number, with the seed's quality as zero."""
        if entry := self.entries.get(version):
            standing = self.profile(entry.rival).standing + entry.trial.gain
        else:
            standing = self.profile(version).standing
        return standing + self._evidence.bonus(version)

    def observe(self, version: Candidate, case: str, score: float) -> None:
        if (row := self.cases.rows.get(case)) is None:
            return
        weight = self.noise.weight
        if entry := self.entries.get(version):
            entry.trial.observe(row, score, weight)
            self.gains[version] = entry.trial.gain
        elif not self._begun:
            self._profiles.clear()
        elif profile := self._profiles.get(version):
            won = np.array([weight * score])
            profile.levels.learn(np.array([row]), likelihood(won, weight - won))
            self._scored_since.add(version)
            if won_trial := self._contenders.get(version):
                self._reconsider(won_trial, row, score)

    def enter(self, version: Candidate) -> None:
        """Put a version on trial. A merge takes up where its second parent's trial left off."""
        self.profile(self.seed)
        self._begun = True
        known = bool(version.parents) and version.parents[0] in self._profiles
        rival = version.parents[0] if known else self.leader
        source = version.parents[-1] if known and len(version.parents) > 1 else version
        aimed = self.cases.rows_of(source.fixes or source.shown) if known else []
        shares = self.causes.shares
        cause = shares[aimed].sum(axis=0) / max(len(aimed), 1)
        named = np.unique(shares[aimed].argmax(axis=1))

        reaches = np.zeros((len(Reach), len(self.cases)))
        reaches[Reach.CAUSE] = shares[:, named].sum(axis=1)
        reaches[Reach.SCATTERED], reaches[Reach.WIDE] = SCATTERED, WIDE
        reaches[Reach.TRAIN] = 0.8 * self.cases.in_train
        reaches[:, aimed] = 0.98 if len(aimed) == 1 else 0.8
        reaches[Reach.NONE] = 0
        profile = self.profile(rival)
        odds = odds_of_edit(cause[named].sum(), cause @ profile.mended) if aimed else UNAIMED
        trial = Trial(profile.levels, reaches, odds, self.noise.sharpness)
        self.entries[version] = Entry(version, rival, cause, trial)
        self._check_overtaken(self.entries[version])
        if source is not version:
            self._carry_over(source, self.entries[version], odds)
        self._take_scores(version, version.scores)

    def dismiss(self, version: Candidate) -> None:
        """End a trial. Its scores still tell of the parent, and so of a leader that is like it."""
        entry = self._close(version)
        if entry.cause.any():
            rows, fits = entry.trial.lesson()
            for relative in {entry.rival, entry.rival if entry.overtaken else self.leader}:
                self.profile(relative).levels.learn(rows, fits)

    def challenge(self, version: Candidate) -> None:
        """Let a version that was kept lead, if it has more merit than the leader."""
        on_the_line = self.leader.id in version.line or version.id in self.leader.line
        if self.merit(version) > self.merit(self.leader) + (0 if on_the_line else SWITCH):
            self.leader = version
        for entry in self.entries.values():
            self._check_overtaken(entry)

    def keep(self, version: Candidate) -> None:
        """End a trial, and make the version one that others may build on."""
        entry = self._close(version)
        trial, rival = entry.trial, self.profile(entry.rival)
        mended = trial.chances @ (REACH == Reach.CAUSE) * entry.cause / max(entry.cause.max(), 1e-9)
        if len(self._contenders) >= CONTENDERS:
            del self._contenders[min(self._contenders.keys() - {self.leader}, key=self.merit)]
        self._contenders[version] = entry
        self._profiles[version] = Profile(
            trial.levels(),
            rival.standing + trial.gain,
            rival.doubt + trial.doubt,
            rival.mended + mended,
            (entry.rival, trial.chances),
        )

    def estimates(self) -> dict[str, Estimate]:
        for version in {self.seed, self.leader, *self._scored_since}:
            profile = self.profile(version)
            self._estimate(version, profile.levels.expected(self.noise.sharpness), profile.doubt)
        self._scored_since.clear()
        for entry in self.entries.values():
            self._estimate_entry(entry)
        return self._estimates

    def _reconsider(self, entry: Entry, row: int, score: float) -> None:
        """The trial holds its rival as that was then, so the rival's later scores play no part."""
        version, before = entry.version, entry.trial.gain
        entry.trial.observe(row, score, self.noise.weight)
        self.gains[version] = entry.trial.gain
        self.profile(version).standing += entry.trial.gain - before
        if version is self.leader and self.merit(version) < self.merit(entry.rival) - SETBACK:
            self.challenge(entry.rival)

    def _check_overtaken(self, entry: Entry) -> None:
        since = self.profile(self.leader).mended - self.profile(entry.rival).mended
        entry.overtaken = bool(since @ entry.cause > 0.45)

    def _survey(self) -> Profile:
        won, lost = np.zeros((2, len(self.cases)))
        for case, scores in self.seed.scores.items():
            if (row := self.cases.rows.get(case)) is not None:
                won[row], lost[row] = sum(scores), len(scores) - sum(scores)
        levels = Levels.from_scores(self.noise.weight * won, self.noise.weight * lost)
        return Profile(levels, 0.0, 0.25 / (len(self.seed.scores) + 2), np.zeros(MOST_CAUSES))

    def _carry_over(self, source: Candidate, merge: Entry, usual: Floats) -> None:
        if source not in self._profiles or (won := self._profiles[source].won) is None:
            return
        rival, chances = won
        theirs, ours = (
            self.profile(version).levels.expected(self.noise.sharpness)
            for version in (rival, merge.rival)
        )
        # Its scores hold for the merge only on the cases that the other line has left alone.
        alike = {self.cases.ids[row] for row in np.flatnonzero(abs(ours - theirs) < 0.2)}
        self._take_scores(merge.version, {c: s for c, s in source.scores.items() if c in alike})
        doubt = CLEAN_MERGE if merge.version.merged_cleanly else EDITED_MERGE
        merge.trial.assume((1 - doubt) * chances + doubt * usual)

    def _take_scores(self, version: Candidate, scores: Mapping[str, list[float]]) -> None:
        for case, repeats in scores.items():
            for score in repeats:
                self.observe(version, case, score)

    def _close(self, version: Candidate) -> Entry:
        entry = self.entries.pop(version)
        self._estimate_entry(entry)
        if len(version.parents) < 2:
            self.noise.learn_sharpness(entry.trial.foresight)
        return entry

    def _estimate_entry(self, entry: Entry) -> None:
        if entry.version.val_scores:
            doubt = self.profile(entry.rival).doubt + entry.trial.doubt
            self._estimate(entry.version, entry.trial.expected(), doubt)

    def _estimate(self, version: Candidate, expected: Floats, doubt: float) -> None:
        """Its own scores where it has them, and the expected ones for the rest of val.

        Its scores alone would mislead, since their cases were picked for what they would tell.
        """
        own, size = version.val_scores, len(self._evidence.val)
        untried = self.cases.in_val.copy()
        untried[self.cases.rows_of(own)] = False
        if own and not untried.any():
            self._estimates[version.id] = version.estimate
        elif own:
            rest = 1 - len(own) / size
            mean = sum(own.values()) / size + rest * float(expected[untried].mean())
            reach = 2 * sqrt(rest**2 * doubt + mean * (1 - mean) / size + 1 / (size + 2) ** 2)
            self._estimates[version.id] = mean, max(mean - reach, 0), min(mean + reach, 1)
