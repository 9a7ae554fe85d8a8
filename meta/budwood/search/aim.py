"""Where an edit would pay most: a large cause with room to rise, and a sure example of it."""

from collections.abc import Iterable, Sequence

import numpy as np

from budwood.search.evidence import Candidate
from budwood.search.levels import Floats
from budwood.search.standings import Standings
from budwood.search.stories import PASSES_AFTER, USUAL, USUAL_LIFTS, lift_odds

BUSY, TAKEN = 0.45, 0.09
"""Each edit under way scales the appeal of its cause, and of its own case, by this."""
CAUSE_TRIED, CASE_TRIED = 0.2, 0.25
"""Each edit that was aimed at a cause, and at a case, makes it about this much less appealing."""
IN_HAND = 1.3
"""The appeal of a failure that needs no rollout to find, beside one that is only certain."""
MOST_SHOWN = 3


class Aim:
    def __init__(self, standings: Standings) -> None:
        self._standings = standings
        self._cases = standings.cases
        self._tries = np.zeros(len(self._cases))

    def tried(self, cases: Sequence[str]) -> None:
        self._tries[self._cases.rows_of(cases[:1])] += 1

    def ranked(self, busy: Iterable[str]) -> list[str]:
        """The train cases that the leader fails or may fail, the most worth an edit first.

        `busy` holds the main case of each edit that is under way.
        """
        standings, cases = self._standings, self._cases
        leader, shares = standings.leader, standings.causes.shares
        profile = standings.profile(leader)
        passes = np.tensordot(standings.noise.sharpness, profile.levels.beliefs @ PASSES_AFTER, 1)
        rooms = np.maximum(passes[:, USUAL_LIFTS] - passes[:, [USUAL]], 0)

        rows = cases.rows_of(busy)
        taken = np.bincount(rows, minlength=len(cases))
        tries = self._tries @ shares
        prizes = (shares.T @ rooms * lift_odds(profile.mended)).sum(axis=1)
        cause, sure = shares.argmax(axis=1), shares.max(axis=1)
        appeal = (
            prizes[cause] ** 1.5
            * BUSY ** (shares @ shares[rows].sum(axis=0))
            * TAKEN**taken
            / (1 + CAUSE_TRIED * (shares @ tries))
            # The case should be a sure failure of that cause, yet one on which a mend would show.
            * sure**2
            * self._fails(leader, 1 - passes[:, USUAL]) ** 0.8
            * np.sqrt(rooms[:, 2] + 1e-6)
            / (1 + CASE_TRIED * self._tries)
        )
        appeal[~cases.in_train] = 0
        return [cases.ids[row] for row in np.argsort(-appeal)[: np.count_nonzero(appeal)]]

    def with_kin(self, main: str, failed: Sequence[str]) -> tuple[str, ...]:
        """The main case, and then those of the failed ones that share its cause."""
        shares, rows = self._standings.causes.shares, self._cases.rows
        kin = (c for c in failed if c != main and shares[rows[c]] @ shares[rows[main]] > 0.5)
        return (main, *kin)[:MOST_SHOWN]

    def _fails(self, version: Candidate, chances: Floats) -> Floats:
        chances[self._cases.rows_of(version.asked)] = 0
        chances[self._cases.rows_of(version.failures(list(version.scores)))] = IN_HAND
        return chances
