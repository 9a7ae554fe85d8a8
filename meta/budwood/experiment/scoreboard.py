"""Where the search stands: its evidence, and the estimates that are published from it."""

import time

from budwood.archive.records import Milestone
from budwood.archive.writer import ArchiveWriter
from budwood.experiment.ledger import Ledger
from budwood.search.evidence import Estimate, Evidence
from budwood.search.strategy import Strategy

_ROLLOUTS_BETWEEN, _SECONDS_BETWEEN = 25, 1.0


class Scoreboard:
    def __init__(
        self,
        strategy: Strategy,
        evidence: Evidence,
        ledger: Ledger,
        archive: ArchiveWriter,
    ) -> None:
        self.strategy = strategy
        self.evidence = evidence
        self._ledger = ledger
        self._archive = archive
        self.best = archive.info().best
        self._estimates: dict[str, Estimate] = {
            version.id: (version.quality, *version.interval)
            for version in archive.versions()
            if version.quality is not None and version.interval
        }
        self._published = (0, 0.0)

    def quality(self, version: str) -> float | None:
        return self._estimates[version][0] if version in self._estimates else None

    def publish_when_due(self) -> None:
        rollouts, at = self._published
        due = len(self.evidence.rollouts) - rollouts >= max(_ROLLOUTS_BETWEEN, rollouts / 10)
        if due or time.monotonic() - at >= _SECONDS_BETWEEN:
            self.publish()

    def publish(self) -> None:
        estimates = {
            version: (round(quality, 4), round(low, 4), round(high, 4))
            for version, (quality, low, high) in self.strategy.estimates(self.evidence).items()
        }
        changed = {v: each for v, each in estimates.items() if self._estimates.get(v) != each}
        self._estimates, self.best = estimates, self.strategy.best(self.evidence)
        self._archive.set_estimates(changed)
        self._archive.update_info(best=self.best, seconds=self._ledger.seconds)
        self._archive.add_milestone(
            Milestone(
                self._ledger.finished["rollouts"],
                self._ledger.finished["edits"],
                self._ledger.usd,
                self._ledger.seconds,
                self.best,
                self.quality(self.best),
            )
        )
        self._published = (len(self.evidence.rollouts), time.monotonic())
