"""What an edit may have done, and how likely each such story is.

A story shifts every case's level a little, and may lift some cases much further.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from budwood.search.levels import GRID, PASSES, Floats, normalised


class Reach(IntEnum):
    """Which cases a story lifts."""

    NONE = 0
    CAUSE = 1
    """Those that fail for the reason that the edit was aimed at."""
    SCATTERED = 2
    """Those that fail for some other reason."""
    WIDE = 3
    """A large part of the task, which no diagnosis has marked out."""
    SHOWN = 4
    """Only those that the editor was shown. That is no gain."""
    TRAIN = 5
    """All of train, learned by heart. Nor is that."""


class Story(NamedTuple):
    kind: str
    odds: float
    shift: float
    reach: Reach = Reach.NONE
    lift: float = 0.0


DRIFT = -0.06
"""What an edit usually does to the cases that it was not about, in logits: a little harm."""
JITTER = 0.3
"""The spread of what it does to each case besides."""
LIFTS = np.array([0.5, 1.0, 1.7, 2.8])
TYPICAL_LIFT, WEAR = 1.7, 0.4
"""The first mend of a cause lifts it by about the one, and each later mend by the other's share."""

_DRIFTS = {DRIFT - 0.17: 0.25, DRIFT: 0.5, DRIFT + 0.17: 0.25}
_BROAD = {-2.4: 0.05, -1.1: 0.05, -0.55: 0.008, 0.5: 0.004, 1.2: 0.002, 2.5: 0.001, 5.0: 0.001}
STORIES = [
    *(Story("nothing", 0.44 * odds, drift) for drift, odds in _DRIFTS.items()),
    *(Story("shown", 0.22 * odds, drift, Reach.SHOWN, 6.0) for drift, odds in _DRIFTS.items()),
    *(
        Story("mend", 0.22 * odds, drift, reach, lift)
        for drift, odds in _DRIFTS.items()
        for reach in (Reach.CAUSE, Reach.SCATTERED)
        for lift in LIFTS
    ),
    # As a new tool does, where wording only helps.
    *(Story("solve", 0.04, DRIFT, reach, 6.0) for reach in (Reach.CAUSE, Reach.WIDE)),
    *(Story("all alike", odds, shift) for shift, odds in _BROAD.items()),
    *(Story("by heart", 0.002, shift, Reach.TRAIN, 6.0) for shift in (DRIFT, -2.4)),
]

_kinds, _ODDS, _shift, REACH, _lift = map(np.array, zip(*STORIES, strict=True))
_MENDS = _kinds == "mend"
_OTHER_CAUSE = np.isin(REACH, [Reach.SCATTERED, Reach.WIDE])
_SHIFTS, _places = np.unique([*_shift, *(_shift + _lift)], return_inverse=True)
SHIFTED, LIFTED = _places.reshape(2, -1)
"""For each story, the number of the move made by a case that it does not lift, and that it does."""
USUAL = int(np.searchsorted(_SHIFTS, DRIFT))
USUAL_LIFTS = np.searchsorted(_SHIFTS, DRIFT + LIFTS)
SLIGHT = np.isin(_shift, list(_DRIFTS))

_landings = (GRID + _SHIFTS[:, None]).clip(GRID[0], GRID[-1])
MOVES = normalised(np.exp(-(((GRID - _landings[..., None]) / JITTER).clip(-9, 9) ** 2) / 2))
"""The chance of each level after an edit, by move and by the level before."""
PASSES_AFTER = (MOVES @ PASSES.T).T
"""The expected score after an edit, by sharpness, level before and move."""

UNAIMED = normalised(np.where(REACH == Reach.NONE, np.exp(-abs(_shift)), 0.02 * _OTHER_CAUSE))
"""The odds for a version that claims nothing, such as a person's."""


def lift_odds(mended: Floats) -> Floats:
    """The chance of each of `LIFTS`, for causes that have been mended so many times."""
    typical = TYPICAL_LIFT * WEAR ** mended[..., None]
    return normalised(np.exp(-2 * np.log(LIFTS / typical) ** 2) + 0.01)


def odds_of_edit(sure: float, mended: float) -> Floats:
    """`sure` is the chance that its cause is rightly named. That cause was `mended` before."""
    odds = _ODDS.copy()
    odds[_MENDS] *= lift_odds(np.array(mended))[np.searchsorted(LIFTS, _lift[_MENDS])]
    odds[REACH == Reach.CAUSE] *= sure
    odds[_OTHER_CAUSE] *= 1 - sure
    return normalised(odds)
