"""Holding the modules that `test` runs to a policy and to your own rules, as the root module is held."""

import os
from typing import NamedTuple

from tfwrap.facts.invocation import Invocation
from tfwrap.project.session import Session
from tfwrap.rules.context import Context
from tfwrap.rules.engine import REQUIRED_VERSION, Engine
from tfwrap.rules.rule import Owner, Rule


class TestedModules(NamedTuple):
    engines: list[Engine]
    unread: list[str]  # each is a clause, such as "x.tftest.hcl has syntax that tfwrap cannot read"


def tested_modules(session: Session, engine: Engine) -> TestedModules:
    """Returns an engine for each module that a `run` block names. There are none for a command other than `test`."""
    context = engine.context
    world = session.world
    root = context.config.root.folder.path
    invocation = context.invocation or Invocation(("test",), root, "test", (), ())
    rules = list(filter(_concerns_tested_module, engine.catalogue.all_rules))
    if invocation.subcommand != "test" or not rules:
        return TestedModules([], [])
    tests = context.tests
    if filters := invocation.values("filter"):
        tests = tests.only({os.path.normpath(os.path.join(root, name)) for name in filters})
    catalogue = engine.catalogue.with_rules(rules)._replace(gates=())
    ignored = (*engine.ignored, REQUIRED_VERSION.id)
    found = TestedModules([], [f"{world.shown(place.file.path)} {reason}" for place, reason, _ in tests.problems])
    for run in tests.runs_with_module:
        config = session.loader.load_test_module(engine.tool, root, run)
        if config is None:
            found.unread.append(f"the module of run.{run.name} ({run.place.shown(world)}) is not installed")
        else:
            found.engines.append(Engine(catalogue, Context(config, world, invocation), ignored))
    return found


def _concerns_tested_module(rule: Rule) -> bool:
    """The root's own engine judges the release and the providers, which a tested module shares with it."""
    is_about_module = rule.modules if rule.is_about_dependencies else rule.trigger
    return rule.owner is not Owner.CATALOGUE and bool(is_about_module)
