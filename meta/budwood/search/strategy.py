"""The seam between the loop and a search method."""

import random
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from budwood.search.actions import Action
from budwood.search.evidence import Candidate, Estimate, Evidence

# The loop checks a config's values against the hints of the strategy's `__init__`.
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Share = Annotated[float, Field(gt=0, le=1)]

_A_GAIN = 0.02


class Strategy(ABC):
    """Decides what to buy next.

    A resumed run builds it afresh, so whatever it keeps must follow from the evidence.
    """

    def __init__(self, seed: int = 0) -> None:
        self.random = random.Random(seed)

    @abstractmethod
    def next(self, evidence: Evidence) -> Action | None:
        """An action that the budget allows, or None to wait. With nothing in flight, None ends."""

    def best(self, evidence: Evidence) -> str:
        """The highest score among the versions that have had about as much of val as any."""
        most = max(len(version.val_scores) for version in evidence.versions)
        tried = [v for v in evidence.versions if len(v.val_scores) >= 0.75 * most]
        return self.ranked(evidence, tried)[0].id

    def gainers(self, evidence: Evidence) -> set[str]:
        """The versions that beat their first parents. The editor is told, so that it can learn."""
        means = defaultdict(float, {id: each[0] for id, each in self.estimates(evidence).items()})
        children = (version for version in evidence.versions if version.parents)
        return {v.id for v in children if means[v.id] > means[v.parents[0].id] + _A_GAIN}

    def estimates(self, evidence: Evidence) -> dict[str, Estimate]:
        return {version.id: version.estimate for version in evidence.versions if version.val_scores}

    def ranked(self, evidence: Evidence, versions: Iterable[Candidate]) -> list[Candidate]:
        """The best first, and of equals the oldest."""
        return sorted(versions, key=lambda version: -self.score(evidence, version))

    def score(self, evidence: Evidence, version: Candidate) -> float:
        """The three criteria as one number, on the scale of quality."""
        return version.estimate[0] + evidence.bonus(version)
