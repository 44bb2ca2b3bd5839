"""desk eval."""

import asyncio
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from desk.cli.common import current_home, json_option, say, say_json
from desk.home import Home
from tickets.util.errors import DeskError
from tickets.util.text import count

if TYPE_CHECKING:
    from agents.evaluation.trial import Trial, TrialResult


@click.command("eval")
@click.argument("file", type=click.Path(path_type=Path), required=False)
@click.option("--history", type=click.IntRange(1), metavar="N", help="Try the last N tickets again; list what differs.")
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 100),
    metavar="PERCENT",
    help="Exit 1 if fewer of FILE's tickets are right, or if one goes where it must not.",
)
@json_option
def command(file: Path | None, history: int | None, fail_under: float | None, as_json: bool) -> None:
    """Score labelled tickets, or try past ones again. Sends nothing, and changes no ticket."""
    if file and not history:
        _score(current_home(), file, fail_under, as_json)
    elif history and not file and fail_under is None:
        _compare(current_home(), history, as_json)
    else:
        raise click.UsageError("Give either FILE, with or without --fail-under, or --history N.")


def _score(home: Home, file: Path, fail_under: float | None, as_json: bool) -> None:
    from agents.case.resources import checked_workers
    from agents.evaluation import report
    from agents.evaluation.labels import read_labelled
    from agents.evaluation.scoring import Result, score

    tickets = read_labelled(file, checked_workers(home.path, home.config), home.path / "knowledge")
    outcomes = _run(home, [ticket.trial for ticket in tickets])
    scores = score(list(map(Result, tickets, outcomes)), home.config.supervisor)
    if as_json:
        say_json({"engine": home.config.engine.kind, "tickets": len(tickets), **scores.model_dump(mode="json")})
    else:
        say(f"{count(len(tickets), 'ticket')}, {home.config.engine.kind} engine\n")
        say("\n".join(report.of_scores(scores)))
    _refuse_faults(outcomes)
    if fail_under is None:
        return
    # Nobody means one percent: 0.9 is a share.
    least = fail_under * 100 if fail_under <= 1 else fail_under
    right, forbidden = scores.figures["right"], scores.figures["forbidden"]
    if 100 * right.hits / right.of < round(least, 6):
        raise DeskError(f"{right.percent:g}% of the tickets are right, which is under {least:g}%.")
    if forbidden.hits:
        raise DeskError(f"{count(forbidden.hits, 'ticket')} went to a worker that must_not names.")


def _compare(home: Home, limit: int, as_json: bool) -> None:
    from agents.evaluation import history, report

    with home.open() as store:
        pasts = history.past_decisions(store, limit)
    if not pasts:
        raise DeskError("The workers have decided no ticket yet, so there is nothing to compare with.")
    outcomes = _run(home, [past.trial for past in pasts])
    differences = history.differences(pasts, outcomes)
    differing = {difference.ticket for difference in differences}
    same = [(past, now) for past, now in zip(pasts, outcomes, strict=True) if past.ticket.id not in differing]
    reworded = [past.ticket.id for past, now in same if past.outcome.text != now.text]
    if as_json:
        listed = [difference.model_dump(mode="json") for difference in differences]
        say_json({"tickets": len(pasts), "differences": listed, "reworded": reworded})
    else:
        only_wording = f", and {len(reworded):,} only worded differently" if reworded else ""
        say(f"Of {count(len(pasts), 'past ticket')}, {len(differences):,} would be decided differently{only_wording}.")
        for line in report.of_differences(differences):
            say(line)
    _refuse_faults(outcomes)


def _run(home: Home, trials: Sequence["Trial"]) -> list["TrialResult"]:
    from agents.case.resources import Resources
    from agents.evaluation import trial
    from tickets.util.progress import progress

    is_paid = home.config.engine.kind == "claude"
    if is_paid:
        say(f"This will likely take {trial.likely_cost(home.config, trials)}.", err=True)
        if sys.stdin.isatty():
            click.confirm("Go on?", abort=True, err=True)
    resources = Resources(home.path, home.config, _tell)
    for fault in resources.faults:
        raise fault  # The figures would be those of another desk.
    with progress(f"Trying {count(len(trials), 'ticket')}", _tell) as advance:
        outcomes, spent = asyncio.run(trial.run(home.config, resources, trials, advance))
    if is_paid:
        say(f"It took {spent}.", err=True)
    return outcomes


def _tell(line: str) -> None:
    """Percentages are left to the bar, which only a terminal gets."""
    if line and not line.endswith("%"):
        say(line, err=True)


def _refuse_faults(outcomes: Sequence["TrialResult"]) -> None:
    from agents.evaluation.trial import FAULTS

    if broken := [outcome for outcome in outcomes if outcome.escalate in FAULTS]:
        raise DeskError(f"{count(len(broken), 'ticket')} could not be judged: {broken[0].detail}")
