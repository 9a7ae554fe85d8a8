"""The default search: buy a rollout only while it could change a decision by more than it costs.

The seed is surveyed, and failures are sorted into `Causes`. The leader is edited where `Aim` sees
most to gain. Each child has a `Trial`, and one that wins it leads, or is merged into the leader.
"""

from budwood.search.actions import Action, Appraise, Diagnose, Propose, Roll
from budwood.search.aim import Aim
from budwood.search.cases import Cases
from budwood.search.court import Court
from budwood.search.evidence import Estimate, Evidence
from budwood.search.purse import Purse
from budwood.search.standings import Standings
from budwood.search.strategy import Positive, Strategy
from budwood.search.whole_val import first_unasked
from budwood.search.witnesses import LEAST_VAL

SURVEY = 0.13
"""The share of the budget for which the seed is run, once on each case at most."""
FAILURES_SHOWN = 3
"""The failures that a leader is run for before it is edited, where the budget is not tiny."""
PROBES = 20
"""A leader is searched for failures on as many train cases as the survey has, or on this many."""
RESERVE = 11
"""The rollouts that are kept back for each child under way, to try it and merge it."""
WINNERS_VAL = 30
"""The val cases that the winner and the seed are run on, if there are rollouts over."""
STALL = 8
"""Edits in a row that gained nothing, after which the editor is told to try another kind."""


class Race(Strategy):
    def __init__(self, seed: int = 0, overlap: Positive = 1.0) -> None:
        super().__init__(seed)
        self.overlap = overlap
        self._state: _State | None = None

    def next(self, evidence: Evidence) -> Action | None:
        state, purse = self._read(evidence), Purse.of(evidence)
        return (
            state.diagnose(least=evidence.diagnosis_size)
            or state.survey(purse)
            or state.court.try_children(purse)
            or state.court.crown()
            or state.edit(purse, self.overlap)
            or state.finish()
            or state.court.appraise_the_rest()
        )

    def best(self, evidence: Evidence) -> str:
        favourite = self._read(evidence).court.favourite()
        if not evidence.in_sample:
            return favourite.id
        # In-sample, the cases are all that is claimed, so measuring them all beats inferring.
        measured = [v for v in evidence.versions if len(v.val_scores) == len(evidence.val)]
        contest = [favourite, *measured] if favourite in measured else [favourite]
        return self.ranked(evidence, contest)[0].id

    def gainers(self, evidence: Evidence) -> set[str]:
        return self._read(evidence).court.gainers()

    def estimates(self, evidence: Evidence) -> dict[str, Estimate]:
        return super().estimates(evidence) | self._read(evidence).standings.estimates()

    def _read(self, evidence: Evidence) -> "_State":
        self._state = self._state or _State(evidence, Cases(evidence, self.random))
        self._state.catch_up()
        return self._state


class _State:
    """What a race has worked out from the evidence, and the steps that `Race.next` tries."""

    def __init__(self, evidence: Evidence, cases: Cases) -> None:
        self.evidence = evidence
        self.cases = cases
        self.standings = Standings(evidence, cases)
        self.court = Court(evidence, self.standings)
        self.aim = Aim(self.standings)
        self._cursors = (0, 0, 0, 1)
        self._surveyed = bool(evidence.edits)
        self._nothing_to_mend = False
        """The leader fails no train case, and edits without an aim have stalled."""

    def catch_up(self) -> None:
        evidence, standings = self.evidence, self.standings
        rollouts, diagnoses, edits, versions = self._cursors
        self._cursors = (
            len(evidence.rollouts),
            len(evidence.diagnoses),
            len(evidence.edits),
            len(evidence.versions),
        )
        for case, cause in evidence.diagnoses[diagnoses:]:
            standings.causes.diagnosed(case, cause)
        for version, case, score in evidence.rollouts[rollouts:]:
            if score is not None:
                standings.noise.observe(version, case, score)
                standings.observe(version, case, score)
                if score < 1 and case in self.cases.rows:
                    standings.causes.failed(version.id, case)
        for propose, child in evidence.edits[edits:]:
            self.aim.tried(propose.failures)
            self.court.fruitless += child is None
        self.court.admit(evidence.versions[versions:])

    def diagnose(self, least: int) -> Diagnose | None:
        return self.standings.causes.ask(self.evidence, least) if self._can_edit(0) else None

    def survey(self, purse: Purse) -> Roll | None:
        """What the seed fails, and why, tells where to aim and which cases will be witnesses."""
        if self._surveyed or not (self.court.waiting or self._can_edit(under_way=0)):
            return None
        seed, size = self.standings.seed, max(2 * LEAST_VAL, int(SURVEY * purse.rollouts))
        roll = first_unasked(self.evidence, seed, self.cases.ids[:size])
        self._surveyed = roll is None and 2 * len(seed.running) <= seed.asked.total()
        return roll

    def edit(self, purse: Purse, overlap: float) -> Action | None:
        evidence, leader, children = self.evidence, self.standings.leader, self.standings.entries
        under_way = len(evidence.editing) + len(children)
        if not self._surveyed or not self._can_edit(under_way):
            return None
        if not evidence.diagnoses and ((first := self.diagnose(least=1)) or evidence.diagnosing):
            return first
        if leader.appraisal is None:
            return Appraise(leader.id)
        # Overlapping edits cannot build on each other, which costs a short search the most.
        if under_way + len(leader.running) >= max(1, overlap * (purse.edits / 16) ** 1.5):
            return None
        aims = [*(p.failures for p in evidence.editing), *(child.fixes for child in children)]
        cases = self.aim.ranked(busy=[*leader.running, *(aim[0] for aim in aims if aim)])
        probed = leader.asked.keys() & self.cases.train
        failed = leader.failures(self.cases.train)
        if len(probed) >= max(PROBES, SURVEY * purse.rollouts):
            cases = [case for case in cases if case in failed]
        self._nothing_to_mend = not cases and self.court.fruitless >= STALL
        if not cases:
            return None if leader.running or self._nothing_to_mend else self._propose(())
        wanting = cases[0] not in failed or len(failed) < min(FAILURES_SHOWN, purse.rollouts / 100)
        probe = first_unasked(evidence, leader, cases) if wanting else None
        return probe or self._propose(self.aim.with_kin(cases[0], failed))

    def _propose(self, failures: tuple[str, ...]) -> Propose:
        return Propose(self.standings.leader.id, failures, stalled=self.court.fruitless >= STALL)

    def finish(self) -> Roll | None:
        evidence = self.evidence
        will_edit = self._can_edit(under_way=0) and not self._nothing_to_mend
        if evidence.editing or self.standings.entries or will_edit:
            return None
        favourite = self.court.favourite()
        if evidence.in_sample and (roll := first_unasked(evidence, favourite, self.cases.val)):
            return roll
        # The winner is shown beside the seed, so the one that is less well known goes first.
        cases, pair = self.cases.val[:WINNERS_VAL], [favourite, self.standings.seed]
        behind = min(pair, key=lambda version: len(version.asked.keys() & cases))
        return first_unasked(evidence, behind, cases)

    def _can_edit(self, under_way: int) -> bool:
        """Whether the budget would still try, and merge, one more child after those under way."""
        return (
            self.evidence.spare_edits >= 1 + 0.15 * under_way
            and self.evidence.spare_rollouts >= 5 + RESERVE * under_way
        )
