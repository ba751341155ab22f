"""Finding the places where a trigger matches."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from tfwrap.facts.invocation import Flag
from tfwrap.language.blocks import Argument, Block, Place
from tfwrap.language.evaluate import Scope
from tfwrap.language.tree import Module
from tfwrap.rules import needles, reach
from tfwrap.rules.context import Context
from tfwrap.rules.patterns import SHAPE_KEYS, Patterns, glob, uses_values
from tfwrap.rules.rule import Hit, Table, argument_hit, listed, lowest, node_hit

if TYPE_CHECKING:
    from tfwrap.rules.backends import Backends

_ARGUMENT_KEYS = frozenset(("argument", "value", "contains", "anywhere"))
_BLOCK_KEYS = _ARGUMENT_KEYS | {"block", "has", "lacks", "where", "parent", "child", "instances", "module", "syntax"}
COMMAND_KEYS = frozenset(("flags", "no_flags", "subcommand", "saved_plan"))


class Triggers:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.patterns = Patterns(context, self._matches)

    def hits(self, trigger: Table, *, validated: bool) -> list[Hit]:
        """`validated` says that the fault shows in `validate`, which looks even at blocks with no instances."""
        if not self._circumstances(trigger):
            return []
        if "detector" in trigger:
            module, _, function = trigger["detector"].partition(".")
            found = list(getattr(import_module(f"tfwrap.rules.detectors.{module}"), function)(self.context))
        elif "backend" in trigger:
            found = list(self._backends.hits(trigger, validated=validated)) if self._may_have_backend else []
        elif _BLOCK_KEYS.isdisjoint(trigger):
            found = [Hit()]
        else:
            found = list(self._search(trigger, validated))
        if not found or not all(self.hits(other, validated=validated) for other in listed(trigger.get("also", []))):
            return []
        if any(self.hits(other, validated=validated) for other in listed(trigger.get("unless", []))):
            return []
        return [hit._replace(severity=lowest(hit.severity, trigger.get("severity", "error"))) for hit in found]

    @cached_property
    def _may_have_backend(self) -> bool:
        config = self.context.config
        if self.context.invocation is None:  # Terragrunt may give it one
            return True
        return config.root.folder.storage is not None or config.mentions(b"terraform_remote_state")

    @cached_property
    def _backends(self) -> "Backends":
        from tfwrap.rules.backends import Backends

        return Backends(self.context, self._settings_hits)

    def _settings_hits(self, spec: Table, block: Block, scope: Scope, arguments: Iterable[Argument]) -> Iterator[Hit]:
        if _structure_matches(spec, block):
            yield from self._block_hits(spec, block, scope, arguments, True)

    def _circumstances(self, trigger: Table) -> bool:
        context = self.context
        invocation = context.invocation
        flags = invocation.flags if invocation else ()
        for key, wanted in trigger.items():
            if key in ("flags", "no_flags"):
                holds = any(_flag_matches(wanted, flag) for flag in flags) == (key == "flags")
            elif key == "subcommand":
                holds = invocation is not None and glob(wanted, invocation.subcommand)
            elif key == "saved_plan":
                holds = (context.plan is not None) == wanted
            elif key == "env":
                holds = any(self._is_set(name) for name in listed(wanted))
            elif key == "files":
                holds = any(self._has_file(name) for name in listed(wanted))
            else:
                holds = key != "tool" or wanted == context.config.tool.name
            if not holds:
                return False
        return True

    def _is_set(self, pattern: str) -> bool:
        variables = self.context.world.env_starting(pattern.replace("?", "*").partition("*")[0])
        return any(value and glob(pattern, name) for name, value in variables.items())

    def _has_file(self, pattern: str) -> bool:
        folder, name = os.path.split(os.path.join(self.context.config.root.folder.path, pattern))
        ending = name.replace("?", "*").rpartition("*")[2]
        return any(glob(name, found) for found in self.context.world.names(folder, (ending,)))

    def _search(self, spec: Table, validated: bool) -> Iterator[Hit]:
        config = self.context.config
        in_tests = any(path.startswith("test/") for path in listed(spec.get("block", [])))
        patterns = [spec[key] for key in ("value", "contains", "anywhere") if key in spec]
        if not in_tests and not all(needles.possible(p, config) for p in (*patterns, *spec.get("where", {}).values())):
            return
        for module in config.readable:
            for block, arguments in self._candidates(spec, module):
                if not _structure_matches(spec, block):
                    continue
                found: dict[Place | None, Hit] = {}
                for scope in self.context.evaluator.scopes[module]:
                    for hit in self._block_hits(spec, block, scope, arguments, validated):
                        if hit.severity == "error" or hit.place not in found:
                            found[hit.place] = hit
                yield from found.values()

    def _candidates(self, spec: Table, module: Module) -> Iterator[tuple[Block, Iterable[Argument] | None]]:
        folder = module.folder
        if "block" in spec:
            for path in listed(spec["block"]):
                steps = path.split("/")
                if steps[0] == "test":
                    blocks, steps = ([] if module.callers else self.context.test_blocks), steps[1:]
                else:
                    type_ = steps[0].partition(".")[0]
                    blocks = folder.blocks if "*" in type_ or "?" in type_ else folder.of(type_)
                    last = steps[-1].partition(".")[0]
                    if last.isidentifier() and not folder.mentions(last.encode()):
                        continue
                yield from ((block, None) for block in _along(steps, blocks))
            return
        pattern = spec.get("contains") or spec.get("anywhere") or {}
        if (texts := needles.own_needles(pattern)) is None:
            yield from ((block, None) for block in _along(["**"], folder.blocks))
            return
        called = "call" in pattern and not any("*" in name or "?" in name for name in listed(pattern["call"]))
        for argument in needles.arguments_with(folder, texts, called=called):
            yield argument.block, [argument]

    def _matches(self, spec: Table, block: Block, scope: Scope) -> bool:
        """For `target`, `parent` and `child`, where `block` is one step."""
        if "block" in spec and not any(_step_matches(step, block) for step in listed(spec["block"])):
            return False
        return _structure_matches(spec, block) and any(self._block_hits(spec, block, scope, None, True))

    def _block_hits(
        self, spec: Table, block: Block, scope: Scope, arguments: Iterable[Argument] | None, validated: bool
    ) -> Iterator[Hit]:
        if "module" in spec and not any(self._module_is(kind, scope) for kind in listed(spec["module"])):
            return
        for name, pattern in spec.get("where", {}).items():
            if not self.patterns.match(pattern, block.arguments[name].expression, scope):
                return
        if "parent" in spec and not (block.parent and self._matches(spec["parent"], block.parent, scope)):
            return
        if "child" in spec and not any(self._matches(spec["child"], inner, scope) for inner in block.blocks):
            return
        if "instances" in spec and self.context.instances(block.top, scope) not in listed(spec["instances"]):
            return
        if _ARGUMENT_KEYS.isdisjoint(spec):
            yield Hit(block.place, block)
            return
        for argument in arguments or block.arguments.values():
            is_type = argument.name == "type" and block.type in ("variable", "output")
            if glob(spec["argument"], argument.name) if "argument" in spec else not is_type:
                yield from self._argument_hits(spec, argument, scope, validated)

    def _argument_hits(self, spec: Table, argument: Argument, scope: Scope, validated: bool) -> Iterator[Hit]:
        if "value" in spec and not needles.could_be(spec["value"], argument.text):
            return
        if "value" in spec and not self.patterns.match(spec["value"], argument.expression, scope):
            return
        pattern = spec.get("contains", spec.get("anywhere"))
        if pattern is None:
            yield argument_hit(argument)
            return
        # A search of every block comes to each definition by itself. One of some blocks has to follow references.
        follows = "block" in spec and not pattern.get("direct") and not SHAPE_KEYS.isdisjoint(pattern)
        texts = needles.own_needles(pattern)
        if texts and not any(text in argument.text for text in texts + [b"local", b"var", b"module"] * follows):
            return
        for part, path in reach.parts(argument.expression):
            matches = self.patterns.match(pattern, part, scope, direct=True)
            if not matches and not (follows and self.patterns.leads_to(pattern, part, scope)):
                continue
            certain: bool | None = True
            if "contains" in spec:
                instances = not validated or uses_values(pattern)
                certain = reach.evaluated(self.context, argument, path, scope, instances=instances)
            if certain is not False:
                yield node_hit(argument, part, "error" if certain else "warning")

    def _module_is(self, kind: str, scope: Scope) -> bool:
        if kind in ("root", "child"):
            return (scope.call is None) == (kind == "root")
        if kind == "repeated":
            return any(block.repetition for block, _ in scope.calls())
        return self.context.module_instances(scope) == ("none" if kind == "empty" else "unknown")


def _flag_matches(patterns: object, flag: Flag) -> bool:
    for pattern in listed(patterns):
        name, equals, value = pattern.lstrip("-").partition("=")
        if glob(name, flag.name) and (glob(value, flag.setting) if equals else flag.setting != "false"):
            return True
    return False


def _structure_matches(spec: Table, block: Block) -> bool:
    if "syntax" in spec and block.file.is_json != (spec["syntax"] == "json"):
        return False
    if any(name not in block.arguments for name in spec.get("where", ())):
        return False
    if "has" not in spec and "lacks" not in spec:
        return True
    names = block.written
    if any(glob(spec.get("lacks", []), name) for name in names):
        return False
    return all(any(glob(wanted, name) for name in names) for wanted in listed(spec.get("has", [])))


def _step_matches(step: str, block: Block) -> bool:
    wanted, written = step.split("."), (block.type, *block.labels)
    return len(wanted) <= len(written) and all(map(glob, wanted, written))


def _along(steps: list[str], blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        if steps[0] == "**":
            yield from block.walk()
        elif _step_matches(steps[0], block):
            if steps[1:] in ([], ["**"]):
                yield block
            if steps[1:]:
                yield from _along(steps[1:], block.blocks)
