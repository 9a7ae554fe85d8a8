from dataclasses import replace
from random import Random
from statistics import fmean

import pytest

from bench.search.simulate import Simulation
from bench.search.world import Rules, World
from budwood.search.actions import Appraise, Diagnose, Propose, Roll
from budwood.search.evidence import Evidence, Weights
from budwood.search.race import Race
from budwood.search.sample import Sample
from tests.search.driving import MENDS_OR_NOT, drive

TRAIN, VAL = [f"t{n}" for n in range(12)], [f"x{n}" for n in range(24)]


def start(edits, rollouts=None, **weights):
    evidence = Evidence(TRAIN, VAL, Weights(**weights), slots=1)
    evidence.add_version("v0")
    evidence.edits_left, evidence.rollouts_left = edits, rollouts
    return evidence


@pytest.mark.parametrize(("rollouts", "edits"), [(60, 3), (60, 6), (100, 6)])
def test_a_tiny_budget_finds_the_best_version_with_hardly_a_repeat(rollouts, edits):
    for seed in range(8):
        run = Simulation(
            World(MENDS_OR_NOT, seed), Race(seed), rollouts, edits, slots=1, logs_read=0
        )
        assert run.run().true_score > max(agent.true_score for agent in run.agents.values()) - 0.05
        assert len(run.evidence.edits) >= 3
        asked = [count for version in run.evidence.versions for count in version.asked.values()]
        assert sum(asked) - len(asked) <= 2


def test_edits_that_change_nothing_stall_the_run():
    evidence, race = start(edits=12, rollouts=200), Race()
    actions = drive(race, evidence, lambda _, case: float(int(case[1:]) % 2))
    _, low, high = race.estimates(evidence)[race.best(evidence)]
    assert low < 0.5 < high
    stalled = [action.stalled for action in actions if isinstance(action, Propose)]
    assert any(stalled) and not stalled[0]
    appraised = [action.version for action in actions if isinstance(action, Appraise)]
    assert len(appraised) == len(set(appraised))


def test_a_child_that_learned_train_by_heart_and_lost_on_val_does_not_win():
    def score(version, case):
        return float(int(case[1:]) % 2 if version == "v0" else case in TRAIN)

    evidence, race = start(edits=1, rollouts=100), Race()
    drive(race, evidence, score)
    assert race.best(evidence) == "v0"


@pytest.mark.parametrize(("weight", "winner"), [(0.01, "v1"), (3, "v0")])
def test_being_small_beats_a_real_gain_only_if_the_weights_say_so(weight, winner):
    evidence, race = start(edits=0, steps=weight, complexity=weight), Race()
    evidence.add_version("v1", ["v0"])
    evidence.appraised("v0", 1, 1)
    evidence.appraised("v1", 0, 0)
    drive(
        race, evidence, lambda version, case: float(int(case[1:]) < (8 if version == "v0" else 16))
    )
    assert race.best(evidence) == winner


def test_siblings_that_each_gained_are_merged_once():
    passes = {"v0": range(0), "v1": range(10), "v2": range(10, 18), "v3": range(18)}
    evidence, race = start(edits=2, rollouts=150), Race()
    for id in ("v1", "v2"):
        evidence.add_version(id, ["v0"])
    for version in evidence.versions:
        for number, case in enumerate(VAL):
            evidence.rolled(Roll(version.id, case), float(number in passes[version.id]))
    actions = drive(race, evidence, lambda id, case: float(int(case[1:]) in passes.get(id, ())))
    merges = [a for a in actions if isinstance(a, Propose) and a.merge_with]
    assert [{merge.parent, merge.merge_with} for merge in merges] == [{"v1", "v2"}]
    assert race.best(evidence) == "v3"


def test_an_old_champion_still_wins_when_a_long_run_is_resumed():
    evidence = start(edits=0)
    for number in range(1, 120):
        evidence.add_version(f"v{number}", ["v0"])
        for case in VAL:
            evidence.rolled(Roll(f"v{number}", case), 0.9 if number == 2 else 0.3)
    race = Race()
    assert race.best(evidence) == "v2"
    assert len(race.estimates(evidence)) == 119


def test_a_resumed_race_keeps_the_gains_of_its_line():
    changes = []
    for seed in range(8):
        run = Simulation(World(Rules(sharpness=4), seed), Race(seed), 600)
        winner = run.run()
        changes.append(run.agents[Race(seed).best(run.evidence)].true_score - winner.true_score)
    assert fmean(changes) > -0.01 and min(changes) > -0.05


def diagnosed_run(score):
    """One edit aimed at the cause of the cases numbered under 4, which the seed fails."""
    evidence, race = start(edits=20, rollouts=300), Race()
    for case in TRAIN + VAL:
        evidence.rolled(Roll("v0", case), float(int(case[1:]) >= 12))
        if int(case[1:]) < 12:
            cause = f"cause {int(case[1:]) // 4}"
            evidence.diagnosed(Diagnose((("v0", case),) * 2), [cause] * 2)
    evidence.proposed(Propose("v0", ("t0",)), "v1", ["t0"])

    def scored(version, case):
        return float(int(case[1:]) >= 12 or (version == "v1" and score(case)))

    drive(race, evidence, scored, edits_work=False)
    return evidence, race


def test_a_mended_cause_is_confirmed_on_val_cases_that_share_it():
    evidence, race = diagnosed_run(lambda case: int(case[1:]) < 4)
    assert race.best(evidence) == "v1" and "v1" in race.gainers(evidence)
    first = [case for version, case, _ in evidence.rollouts if version.id == "v1"][:5]
    assert all(int(case[1:]) < 4 for case in first) and set(first) & set(VAL)


def test_its_estimate_allows_for_having_been_run_where_it_would_do_well():
    evidence, race = diagnosed_run(lambda case: int(case[1:]) < 4)
    mean, low, high = race.estimates(evidence)["v1"]
    assert low < 16 / 24 < high and mean == pytest.approx(16 / 24, abs=0.08)


def test_peer_fault_4_a_child_that_mends_only_what_it_saw_is_stopped_in_a_few_rollouts():
    evidence, race = diagnosed_run(lambda case: case == "t0")
    assert race.best(evidence) == "v0"
    assert evidence["v1"].asked.total() <= 12 and "v1" not in race.gainers(evidence)


def test_a_large_gain_is_sized_so_that_a_worse_child_of_it_does_not_win():
    for seed in range(10):
        passes = {"v0": 2, "v1": 22, "v2": 15}
        evidence, race = start(edits=2, rollouts=200), Race(seed)
        drive(race, evidence, lambda id, case, p=passes: float(7 * int(case[1:]) % 24 < p[id]))
        assert race.best(evidence) == "v1"


def test_ten_thousand_cases_cost_no_more_than_the_budget_allows():
    run = Simulation(World(replace(MENDS_OR_NOT, train=5000, val=5000), 0), Race(), budget=300)
    assert run.run().true_score > 0.9


@pytest.mark.slow
def test_it_gains_far_more_than_scoring_every_version_on_all_of_val():
    def gain(kind, seed):
        world = World(Rules(judge_noise=0.2), seed)
        return Simulation(world, kind(seed), 1000).run().true_score - world.seed_agent.true_score

    assert fmean(gain(Race, s) for s in range(10)) > 2 * fmean(gain(Sample, s) for s in range(10))


def test_the_seed_has_a_score_even_if_no_edit_gives_a_version():
    evidence, race = start(edits=50, rollouts=12), Race()
    drive(race, evidence, lambda *_: 0.0, edits_work=False)
    assert "v0" in race.estimates(evidence)


def test_the_better_of_two_lines_wins_if_their_merge_fails():
    passes = {"v0": range(0), "v1": range(6), "v2": range(6, 22)}
    evidence, race = start(edits=4, rollouts=200), Race()
    for id in ("v1", "v2"):
        evidence.add_version(id, ["v0"])
    drive(race, evidence, lambda id, case: float(int(case[1:]) in passes[id]), edits_work=False)
    assert race.best(evidence) == "v2"


@pytest.mark.parametrize("siblings", [0, 1, 12])
def test_a_lucky_winner_hands_the_lead_back_when_later_scores_go_against_it(siblings):
    evidence, race = start(edits=0), Race()
    for case in VAL:
        evidence.rolled(Roll("v0", case), int(case[1:]) % 2)
    evidence.proposed(Propose("v0"), "v1")
    evidence.proposed(Propose("v1"), None)
    for case in VAL[:8]:
        evidence.rolled(Roll("v1", case), 1)
    for id in (f"v{2 + number}" for number in range(siblings)):
        evidence.proposed(Propose("v0"), id)
        evidence.proposed(Propose("v1", merge_with=id), None)
        for case in VAL:
            evidence.rolled(Roll(id, case), int(case[1:]) % 2 * (case != "x1"))
    assert race.best(evidence) == "v1" and "v1" in race.gainers(evidence)
    for case in VAL[8:]:
        evidence.rolled(Roll("v1", case), 0)
    assert race.best(evidence) != "v1" and "v1" not in race.gainers(evidence)
    assert race.estimates(evidence)["v1"][0] == pytest.approx(8 / 24)


def test_rollouts_that_are_left_over_go_to_the_seed_as_well_as_the_winner():
    evidence, race = start(edits=1, rollouts=80), Race()
    drive(race, evidence, lambda id, case: float(int(case[1:]) < (6 if id == "v0" else 18)))
    estimates = race.estimates(evidence)
    assert (race.best(evidence), estimates["v0"][0], estimates["v1"][0]) == ("v1", 0.25, 0.75)


def test_a_parents_later_failures_do_not_sink_its_proven_child():
    evidence, race = start(edits=0), Race()
    for case in VAL:
        evidence.rolled(Roll("v0", case), int(case[1:]) % 2)
    for parent, child, passed in (("v0", "v1", 4), ("v1", "v2", 12)):
        evidence.proposed(Propose(parent), child)
        evidence.proposed(Propose(child), None)
        for case in VAL[:passed]:
            evidence.rolled(Roll(child, case), 1)
    assert race.best(evidence) == "v2"
    for case in VAL[4:]:
        evidence.rolled(Roll("v1", case), 0)
    evidence.rolled(Roll("v2", VAL[12]), 1)
    assert race.best(evidence) == "v2"


def test_a_child_that_only_a_sibling_beat_has_still_gained():
    evidence, race, passes = start(edits=0, rollouts=200), Race(), {"v0": 0, "v1": 14, "v2": 23}
    for case in VAL:
        evidence.rolled(Roll("v0", case), 0)
    for id in ("v1", "v2"):
        evidence.add_version(id, ["v0"])
    drive(race, evidence, lambda id, case: float(int(case[1:]) < passes[id]))
    assert (race.best(evidence), race.gainers(evidence)) == ("v2", {"v1", "v2"})


@pytest.mark.parametrize(("size", "rollouts", "seeds"), [(8, 72, 50), (40, 400, 10)])
def test_in_sample_no_version_that_was_run_on_every_case_scores_above_the_winner(
    size, rollouts, seeds
):
    cases = [f"t{n}" for n in range(size)]
    for seed in range(seeds):
        evidence, race = Evidence(cases, cases, Weights(), slots=1), Race(seed)
        evidence.add_version("v0")
        evidence.edits_left, evidence.rollouts_left = 4, rollouts

        def score(version, case, seed=seed):
            return float(Random(f"{seed} {version} {case}").random() < 0.6)

        drive(race, evidence, score)
        means = {v.id: v.estimate[0] for v in evidence.versions if len(v.scores) == len(cases)}
        assert means[race.best(evidence)] == max(means.values())


def test_an_edited_version_that_is_far_worse_does_not_lead_after_a_resume():
    evidence = start(edits=0)
    for parent, child in (("v0", "v1"), ("v1", "v2"), ("v2", "v3")):
        evidence.proposed(Propose(parent), child)
    for version, score in zip(evidence.versions, (0.5, 0.95, 0.2, 0.2), strict=True):
        for case in VAL:
            evidence.rolled(Roll(version.id, case), score)
    assert Race().best(evidence) == "v1"


@pytest.mark.parametrize("score", [1.0, None])
def test_the_search_for_a_failure_leaves_room_for_edits(score):
    evidence = Evidence([f"t{n}" for n in range(500)], VAL, Weights(), slots=1)
    evidence.add_version("v0")
    evidence.edits_left, evidence.rollouts_left = 5, 400
    drive(Race(), evidence, lambda *_: score, edits_work=False)
    assert len(evidence.edits) == 5 and len(evidence.rollouts) < 120


def test_a_flawless_leader_is_not_edited_for_as_long_as_the_rollouts_last():
    evidence, race = start(edits=None, rollouts=1000), Race()
    drive(race, evidence, lambda id, _: float(id != "v0"))
    assert list(evidence[race.best(evidence)].val_scores.values()) == [1] * len(VAL)
    assert len(evidence.edits) <= 12


def test_a_child_outlasts_a_moment_with_no_rollouts_to_spare():
    evidence, race = start(edits=0, rollouts=0), Race()
    evidence.add_version("v1", ["v0"])
    assert race.next(evidence) is None
    evidence.rollouts_left = 60
    drive(race, evidence, lambda version, _: float(version == "v1"))
    assert race.best(evidence) == "v1"


def test_a_merge_is_not_bought_again_after_it_failed_nor_when_it_could_not_be_tried():
    def siblings(rollouts):
        evidence = start(edits=3, rollouts=rollouts)
        for id, passes in (("v0", ()), ("v1", range(10)), ("v2", range(10, 18))):
            if passes:
                evidence.add_version(id, ["v0"])
            for number, case in enumerate(VAL):
                evidence.rolled(Roll(id, case), float(number in passes))
        return evidence

    def merges(evidence):
        evidence.edits_left = 3
        actions = drive(Race(), evidence, lambda *_: 0.0, edits_work=False)
        return [action for action in actions if isinstance(action, Propose) and action.merge_with]

    assert not merges(siblings(rollouts=2))
    resumed = siblings(rollouts=300)
    assert len(merges(resumed)) == 1 and not merges(resumed)


def test_one_good_val_score_does_not_crown_a_child_when_the_run_stops():
    evidence = start(edits=0, rollouts=0)
    evidence.rolled(Roll("v0", "t0"), 0)
    evidence.proposed(Propose("v0", ("t0",)), "v1", ["t0"])
    for case in ("t0", "x0"):
        evidence.rolled(Roll("v1", case), 1)
    assert Race().best(evidence) == "v0"


def test_edits_that_overlap_take_different_cases_even_with_no_diagnoses():
    evidence, race = start(edits=100, rollouts=2000), Race()
    for case in TRAIN + VAL:
        evidence.rolled(Roll("v0", case), 0)
    evidence.appraised("v0", None, None)
    for _ in range(8):
        evidence.begin(race.next(evidence))
    assert len({propose.failures[0] for propose in evidence.editing}) == 8
