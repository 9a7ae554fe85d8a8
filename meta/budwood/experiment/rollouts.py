"""Runs an agent on a case and judges it, storing each half as soon as it is paid for."""

import time
from collections import deque
from collections.abc import Callable
from functools import lru_cache

from budwood.archive.records import Rollout
from budwood.archive.writer import ArchiveWriter
from budwood.experiment.crew import for_each
from budwood.experiment.lab import Lab
from budwood.experiment.ledger import Ledger
from budwood.runtime.child import Child
from budwood.runtime.errors import OutsideFault
from budwood.runtime.outcome import Outcome
from budwood.task.model import Case

JUDGE_FAILING = "The judge keeps failing."
_UNSCORED, _OF_THE_LAST = 5, 6


class Rollouts:
    def __init__(self, lab: Lab, archive: ArchiveWriter, ledger: Ledger, slots: int) -> None:
        self._lab = lab
        self._archive = archive
        self._ledger = ledger
        self._slots = slots
        self._unscored: deque[bool] = deque(maxlen=_OF_THE_LAST)
        self.child: Callable[[str], Child] = lru_cache(maxsize=256)(archive.child)

    async def play(self, version: str, case: str) -> Rollout:
        rollout, _ = await self.run(self.child(version), self._lab.task.by_id[case], version)
        return rollout

    async def run(self, child: Child, case: Case, version: str | None) -> tuple[Rollout, Outcome]:
        started = time.time()
        with self._ledger.claim("rollouts"):
            outcome = await self._lab.run(child, case)
            rollout = self._archive.add_rollout(version, case, outcome, started)
        judged = await self._judge(rollout, outcome)
        self._unscored.append(judged.quality is None)
        if sum(self._unscored) >= _UNSCORED and judged.verdict:
            raise OutsideFault(f"{JUDGE_FAILING} The last time: {judged.verdict.feedback}")
        return judged, outcome

    async def fill_in(self, versions: list[str], cases: list[str]) -> None:
        """Runs each version on each case that it lacks."""
        done = {(v, rollout.case) for v in versions for rollout in self._archive.rollouts(v)}
        missing = [(v, case) for case in cases for v in versions if (v, case) not in done]
        budget = self._ledger.budget
        # Case by case, a cap leaves pairs. Version by version, a server reuses its cached prompt.
        if not (budget.usd or budget.minutes or self._ledger.left("rollouts") < len(missing)):
            missing.sort(key=lambda pair: pair[0])
        await for_each(missing, lambda pair: self.play(*pair), self._slots)

    async def judge_leftovers(self, *, unscored_too: bool) -> None:
        """Judges the rollouts that an earlier stop left without a verdict."""
        await for_each(
            self._archive.unjudged(unscored_too=unscored_too),
            lambda left: self._judge(left, self._archive.outcome(left.id, with_files=True)),
            self._slots,
        )

    async def _judge(self, rollout: Rollout, outcome: Outcome) -> Rollout:
        verdict = await self._lab.judge(self._lab.task.by_id[rollout.case], outcome)
        return self._archive.set_verdict(rollout, verdict)
