"""What each part of `race` contributes: the same runs, with that part taken out."""

from contextlib import ExitStack
from unittest.mock import patch

import numpy as np

from bench.search.curves import gains
from bench.search.versus import BUDGET
from bench.search.world import Rules
from bench.search.worlds import HELD_OUT, TUNED
from budwood.search import race
from budwood.search.court import Court
from budwood.search.noise import Noise
from budwood.search.race import Race
from budwood.search.standings import Entry
from budwood.search.trial import Question, Trial

_question = Trial.question


def _any_case(trial: Trial, bar: float) -> Question:
    worths = _question(trial, bar).worths
    order = np.random.default_rng(int(1e9 * worths.sum())).permutation(len(worths))
    return Question(np.full_like(worths, worths.max()), order.tolist())


def _only_the_leaders(court: Court, entry: Entry) -> bool:
    return entry.rival is court._standings.leader


def _few_at_once(seed: int) -> Race:
    return Race(seed, overlap=0.2)


_NO_WEIGHT = Noise, "weight", 1.0
_NO_SHARPNESS = Noise, "sharpness", np.array([1.0, 0])

# Each is what to replace, and options for the simulation.
VARIANTS = {
    "all of it": ([], {}),
    "no diagnoses": ([], {"logs_read": 0}),
    "cases picked at random": ([(Trial, "question", _any_case)], {}),
    "no survey of the seed": ([(race, "SURVEY", 0)], {}),
    "no merges": ([(Court, "_adds", _only_the_leaders)], {}),
    "no learning of noise": ([_NO_WEIGHT, _NO_SHARPNESS], {}),
    "`search.overlap=0.2`": ([], {"make": _few_at_once}),
}

# The tuned worlds are near the priors, so the learning of noise is also tried where it is needed.
NICHES = {
    "how much a graded score tells": (_NO_WEIGHT, HELD_OUT["no shared causes"], {}),
    "how far luck decides a case": (_NO_SHARPNESS, Rules(sharpness=20), {"logs_read": 0}),
}


def report(seeds: int) -> None:
    print(f"| Variant | Gain at 1,000 | Change | {' | '.join(TUNED)} | Slots busy |")
    print("|---" * (4 + len(TUNED)) + "|")
    whole, _ = _runs(TUNED.values(), seeds, [], {})
    for name, (replacements, options) in VARIANTS.items():
        gain, busy = _runs(TUNED.values(), seeds, replacements, options)
        each = " | ".join(f"{x:+.1f}" for x in (gain - whole).reshape(len(TUNED), -1).mean(axis=1))
        cells = f"{gain.mean():.1f} | {_change(gain - whole)} | {each} | {busy.mean():.0f}%"
        print(f"| {name} | {cells} |", flush=True)
    for name, (replacement, rules, options) in NICHES.items():
        whole, gain = (_runs([rules], 4 * seeds, out, options)[0] for out in ([], [replacement]))
        print(f"Without learning {name}: {_change(gain - whole)}, of {whole.mean():.1f}.")


def _runs(worlds, seeds: int, replacements: list, options: dict) -> np.ndarray:
    """Each run's gain and share of slots busy, in points."""
    with ExitStack() as stack:
        for replacement in replacements:
            stack.enter_context(patch.object(*replacement))
        variant = " ".join(attribute for _, attribute, _ in replacements)
        chosen = {"make": Race, "variant": variant, "budget": BUDGET, "seeds": seeds, **options}
        return 100 * np.concatenate([gains(rules, **chosen) for rules in worlds]).T


def _change(changes: np.ndarray) -> str:
    return f"{changes.mean():+.1f} ± {changes.std() / len(changes) ** 0.5:.1f}"
