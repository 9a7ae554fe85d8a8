"""Tries the task, each model and the sandbox, and estimates what the budget buys.

It takes the settings of `budwood run`, and pays for one rollout and a few words from each model.
"""

from argparse import ArgumentParser, Namespace

from budwood.api import runs as api
from budwood.cli.options import add_overrides
from budwood.cli.progress import shown
from budwood.runtime.messages import Json
from budwood.views import words
from budwood.views.terminal.screen import Screen, emit


def arguments(parser: ArgumentParser) -> None:
    add_overrides(parser)


def main(args: Namespace) -> None:
    with shown() as progress:
        result = api.check(*args.overrides, config_dir=args.config_dir, progress=progress)
    emit(result, _print, as_json=args.json)


def _print(found: Json) -> None:
    screen, trial, estimate = Screen(), found["trial"], found["estimate"]
    cases = ", ".join(f"{count} {split}" for split, count in found["cases"].items())
    warning = " With no val, the result will be in-sample." if found["in_sample"] else ""
    screen.line(("Ready to run.", "bold green"))
    screen.field("Task", f"{found['task']}: {cases}, judged by {found['evaluator']}.{warning}")
    screen.field("Models", ", ".join(f"{role} {name}" for role, name in found["models"].items()))
    screen.field("Sandbox", found["sandbox"])
    screen.field(
        "One case",
        f"{trial['case']} scored {words.score(trial['quality'])}, in"
        f" {words.duration(trial['seconds'])}, {words.dollars(trial['usd'])}: {trial['answer']}",
    )
    caps = {f"budget.{name}": cap for name, cap in found["budget"].items() if cap is not None}
    screen.field("Budget", words.overrides(caps))
    screen.field(
        "Estimate",
        f"About {words.count(estimate['edits'], 'edit')} and {estimate['rollouts']} rollouts, with"
        f" {estimate['test_cases']} test cases; {words.dollars(estimate['usd'])};"
        f" at least {words.duration(estimate['minutes'] * 60)}. It is rough: agents that gain tools"
        " often cost several times as much as the seed, and the time leaves out edits.",
    )
