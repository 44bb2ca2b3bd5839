"""Checks how the files in workers/ fit together: which team each worker is in, and which actions it owns."""

from collections.abc import Mapping
from pathlib import Path

from agents.workers.actions import KINDS
from agents.workers.worker import Worker
from tickets.util import toml
from tickets.util.errors import DeskError

_NOT_FOR_TEAMS = ("examples", "owns", "actions")


class Misfit(DeskError):
    """A worker's file is sound by itself, but does not fit with the others."""

    def __init__(self, path: Path, message: str) -> None:
        super().__init__(message)
        self.path = path


def organised(found: Mapping[str, Worker], paths: Mapping[str, Path]) -> dict[str, Worker]:
    """Returns the workers and teams, each knowing the teams above it and the built-in actions that it owns."""
    team_of, owner_of = _teams(found, paths), _owners(found, paths)
    everyone = {}
    for name, worker in found.items():
        above: list[str] = []
        while team := team_of.get(above[0] if above else name):
            if team in above:
                raise _fault(paths[team], "members", f"the team {team} is inside itself")
            above.insert(0, team)
        everyone[name] = worker.placed(above, [kind for kind in KINDS if owner_of[kind] == name])
    return everyone


def _teams(found: Mapping[str, Worker], paths: Mapping[str, Path]) -> dict[str, str]:
    """Returns each member's team."""
    team_of: dict[str, str] = {}
    for name, team in found.items():
        for key in _NOT_FOR_TEAMS:
            if team.members and getattr(team, key):
                raise _fault(paths[name], key, f"a team has no {key}; give them to one of its members")
        if team.members and any(kind.worker == name for kind in KINDS.values()):
            raise _fault(paths[name], "members", f"{name} is a built-in worker; give the team a name of its own")
        for member in team.members:
            if member not in found:
                raise _fault(paths[name], "members", f"there is no worker or team called {member}")
            if team_of.setdefault(member, name) != name:
                raise _fault(paths[name], "members", f"{member} is in the team {team_of[member]} already")
    return team_of


def _owners(found: Mapping[str, Worker], paths: Mapping[str, Path]) -> dict[str, str]:
    """Returns each action's one owner."""
    claimed: dict[str, str] = {}
    for name, worker in found.items():
        for kind in worker.owns:
            if kind not in KINDS:
                raise _fault(paths[name], "owns", f"there is no action called {kind}; choose from {', '.join(KINDS)}")
        for kind in worker.actions:
            if kind in KINDS:
                raise _fault(paths[name], "actions", f'{kind} is built in; take it over with owns = ["{kind}"]')
        for kind in [*worker.owns, *worker.actions]:
            if claimed.setdefault(kind, name) != name:
                key = "owns" if kind in KINDS else "actions"
                raise _fault(paths[name], key, f"{claimed[kind]} owns {kind} already, and an action has one owner")
    return {kind.name: kind.worker for kind in KINDS.values()} | claimed


def _fault(path: Path, key: str, what: str) -> Misfit:
    return Misfit(path, f"{toml.where(path, [key])}: {what}.")
