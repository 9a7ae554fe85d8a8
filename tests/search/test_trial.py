import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from budwood.search.levels import Levels
from budwood.search.noise import Noise
from budwood.search.stories import Reach, odds_of_edit
from budwood.search.trial import Trial

CASES = 12
scores = st.lists(st.tuples(st.integers(0, CASES - 1), st.floats(0, 1)), max_size=60)


def trial_after(observed, weight=1.0):
    parent = Levels.from_scores(np.arange(CASES) % 2.0, 1 - np.arange(CASES) % 2.0)
    reaches = np.zeros((len(Reach), CASES))
    reaches[Reach.CAUSE, :6], reaches[Reach.SCATTERED], reaches[Reach.SHOWN, 0] = 0.8, 0.1, 0.9
    trial = Trial(parent, reaches, odds_of_edit(0.8, 0), Noise().sharpness)
    for row, score in observed:
        trial.observe(row, score, weight)
    return trial


@settings(derandomize=True, max_examples=40, deadline=None)
@given(scores, st.sampled_from([1.0, 6.0]))
def test_the_order_of_the_scores_does_not_matter_and_nothing_overflows(observed, weight):
    trial, backwards = trial_after(observed, weight), trial_after(observed[::-1], weight)
    assert trial.gain == pytest.approx(backwards.gain, abs=1e-6)
    assert trial.chances.sum() == pytest.approx(1)
    assert np.isfinite([*trial.question(0).worths, *trial.lesson()[1].ravel()]).all()
    assert trial.levels().beliefs.sum(axis=2) == pytest.approx(1, abs=1e-4)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(scores, st.integers(0, CASES - 1))
def test_what_it_expects_to_believe_after_a_rollout_is_what_it_believes_now(observed, row):
    now, passed, failed = (trial_after(observed + more) for more in ([], [(row, 1)], [(row, 0)]))
    chance = now.expected()[row]
    assert chance * passed.gain + (1 - chance) * failed.gain == pytest.approx(now.gain, abs=1e-6)
