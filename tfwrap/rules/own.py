"""A team's own rules, and an operator's policy. One that is broken is reported, and the others still hold."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.world import World
from tfwrap.rules.rule import Owner, Rule
from tfwrap.rules.schema import check_rule


class OwnRules(NamedTuple):
    rules: list[Rule]
    problems: list[str]


def read_own_rules(world: World, folders: Sequence[str], owner: Owner, taken: Collection[str]) -> OwnRules:
    """Read each NAME/rule.toml and NAME.toml in the folders. `taken` are the names that they may not have."""
    found = OwnRules([], [])
    names = set(taken)
    for folder in dict.fromkeys(map(os.path.normpath, folders)):
        problem = _folder_problem(world, folder, owner)
        if problem:
            found.problems.append(problem)
            continue
        for rule_id, path in _rule_files(world, folder):
            try:
                found.rules.append(_read_rule(world, rule_id, path, names)._replace(owner=owner))
            except TfwrapError as error:
                found.problems.append(str(error))
            names.add(rule_id)
    return found


def _folder_problem(world: World, folder: str, owner: Owner) -> str | None:
    subject = f"the {'policy' if owner is Owner.POLICY else 'rules'} folder {world.shown(folder)}"
    if not world.is_folder(folder):
        return f"{subject} does not exist"
    if not os.access(folder, os.R_OK | os.X_OK):
        return f"{subject} cannot be read"
    if owner is Owner.POLICY and not any(_rule_files(world, folder)):
        return f"{subject} has no rules"  # which is how a volume that was not mounted looks
    return None


def _rule_files(world: World, folder: str) -> Iterator[tuple[str, str]]:
    for name in world.names(folder):
        path = os.path.join(folder, name)
        if name.startswith("."):
            continue
        if name.endswith(".toml"):
            yield name.removesuffix(".toml"), path
        elif world.is_folder(path):
            inner = os.path.join(path, "rule.toml")
            if world.is_file(inner) or os.path.lexists(inner) or not os.access(path, os.X_OK):
                yield name, inner


def _read_rule(world: World, rule_id: str, path: str, taken: Collection[str]) -> Rule:
    table = world.toml(path)
    try:
        if table is None:
            raise ValueError("this is not a file that can be read")
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", rule_id):
            raise ValueError("a rule's name may hold only lower-case letters, digits, - and _")
        if rule_id in taken:
            raise ValueError(f"there is already a rule named {rule_id}")
        check_rule(table, builtin=False)
    except (ValueError, RecursionError) as error:
        raise TfwrapError(f"{world.shown(path)}: {error}") from None
    return Rule(rule_id, **table)
