"""How much one rollout tells, learned from the run's own scores."""

import numpy as np

from budwood.search.evidence import Candidate
from budwood.search.levels import Floats, normalised

MOST_WEIGHT = 6.0


class Noise:
    def __init__(self) -> None:
        self._last: dict[str, float] = {}
        self._first: dict[tuple[str, str], float] = {}
        self._rollouts = self._repeats = self._changed = 0
        self._scatter = 0.25
        self._partial = 0.0
        self._foresight = np.array([0.0, -1.0])

    def observe(self, version: Candidate, case: str, score: float) -> None:
        self._rollouts += 1
        if case in self._last:
            self._scatter += (score - self._last[case]) ** 2 / 2
            self._partial += score * (1 - score)
        self._last[case] = score
        if (version.id, case) in self._first:
            self._repeats += 1
            self._changed += score != self._first[version.id, case]
        self._first.setdefault((version.id, case), score)

    def learn_sharpness(self, foresight: Floats) -> None:
        """Take in a trial's log likelihood under each sharpness."""
        self._foresight += foresight

    @property
    def sharpness(self) -> Floats:
        """The chance of each of `levels.SHARPNESS`."""
        return normalised(np.exp(np.maximum(self._foresight - self._foresight.max(), -30)))

    @property
    def weight(self) -> float:
        """How many pass/fail scores one score is worth: 1 for those, and more for graded ones.

        It is p(1 - p) over the scatter between successive scores on the same case.
        """
        return min(1 + self._partial / self._scatter, MOST_WEIGHT)

    @property
    def repeats_tell(self) -> bool:
        """Whether running a case again can change its score. A few repeats go on finding out."""
        return self._repeats + 1 <= 10 * self._changed + self._rollouts / 40
