"""A team's own rules."""

import os
import re
from collections.abc import Sequence

from tfwrap.base.errors import UsageError
from tfwrap.base.world import World
from tfwrap.rules.rule import Rule
from tfwrap.rules.schema import check_rule


def read_own_rules(world: World, folders: Sequence[str], taken: set[str]) -> list[Rule]:
    """Each is a folder with a rule.toml, or just NAME.toml."""
    rules = []
    for folder in dict.fromkeys(map(os.path.normpath, folders)):
        if not world.is_folder(folder):
            raise UsageError(f"the rules folder {world.shown(folder)} does not exist")
        for name in world.names(folder):
            path = os.path.join(folder, name if name.endswith(".toml") else f"{name}/rule.toml")
            if name.startswith(".") or (table := world.toml(path)) is None:
                continue
            rule_id = name.removesuffix(".toml")
            try:
                if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", rule_id):
                    raise ValueError("a rule's name may hold only lower-case letters, digits, - and _")
                if rule_id in taken:
                    raise ValueError(f"there is already a rule named {rule_id}")
                check_rule(table, builtin=False)
            except (ValueError, RecursionError) as error:
                raise UsageError(f"{world.shown(path)}: {error}") from None
            taken.add(rule_id)
            rules.append(Rule(rule_id, **table))
    return rules
