"""Finding the places where a trigger matches."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial
from importlib import import_module
from typing import TYPE_CHECKING

from tfwrap.language.blocks import Argument, Block, Place
from tfwrap.language.evaluate import Scope
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Literal, Node
from tfwrap.language.tree import Configuration, Module
from tfwrap.rules import prefilter, reach
from tfwrap.rules.circumstances import circumstances_hold
from tfwrap.rules.context import Context, Instances
from tfwrap.rules.keys import ARGUMENT_KEYS, BLOCK_KEYS, SHAPE_KEYS, block_patterns
from tfwrap.rules.patterns import Patterns, glob, has_wildcard, is_about_content, uses_values
from tfwrap.rules.rule import Hit, Severity, Table, argument_hit, listed, node_hit

if TYPE_CHECKING:
    from tfwrap.rules.backends import Backends

_ANY_DEPTH = "**"
_IN_TESTS = "test/"
_LEADING_ELSEWHERE = [b"local", b"var", b"module"]


class Triggers:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.patterns = Patterns(context, self._matches)

    def hits(self, trigger: Table, *, validated: bool) -> list[Hit]:
        """Return the places that match. `validated` says that `validate` shows the fault, even with no instances."""
        if not circumstances_hold(trigger, self.context):
            return []
        found = list(self._own_hits(trigger, validated))
        if not found:
            return []
        if not all(self.hits(other, validated=validated) for other in listed(trigger.get("also", ()))):
            return []
        if any(self.hits(other, validated=validated) for other in listed(trigger.get("unless", ()))):
            return []
        return [hit.at_most(trigger.get("severity", Severity.ERROR)) for hit in found]

    def _own_hits(self, trigger: Table, validated: bool) -> Iterable[Hit]:
        if "detector" in trigger:
            file, _, function = trigger["detector"].partition(".")
            detector = getattr(import_module(f"tfwrap.rules.detectors.{file}"), function)
            return list(detector(self.context))
        if "backend" in trigger:
            return self._backends.hits(trigger, validated=validated) if self._may_have_backend else []
        if BLOCK_KEYS.isdisjoint(trigger):
            return [Hit()]
        return self._search(trigger, validated)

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
            yield from self._block_hits(spec, block, scope, arguments, validated=True)

    def _search(self, spec: Table, validated: bool) -> Iterator[Hit]:
        config = self.context.config
        in_tests = any(path.startswith(_IN_TESTS) for path in listed(spec.get("block", ())))
        if not in_tests and not all(prefilter.possible(pattern, config) for pattern in block_patterns(spec)):
            return
        if not in_tests and not _may_be_declared(spec, config):
            return
        for module in config.readable:
            for block, arguments in self._candidates(spec, module):
                if _structure_matches(spec, block):
                    yield from self._worst_in_any_scope(spec, block, arguments, module, validated)

    def _worst_in_any_scope(
        self, spec: Table, block: Block, arguments: list[Argument] | None, module: Module, validated: bool
    ) -> Iterable[Hit]:
        found: dict[Place | None, Hit] = {}
        for scope in self.context.evaluator.scopes[module]:
            for hit in self._block_hits(spec, block, scope, arguments, validated=validated):
                if hit.severity == Severity.ERROR or hit.place not in found:
                    found[hit.place] = hit
        return found.values()

    def _candidates(self, spec: Table, module: Module) -> Iterator[tuple[Block, list[Argument] | None]]:
        """The blocks that may match, each with the arguments that may, or with None if any may."""
        for path in listed(spec.get("block", ())):
            for block in self._blocks_at(path, spec, module):
                yield block, None
        if "block" in spec:
            return
        if "reads" in spec:
            from tfwrap.rules.reads import arguments_to_read

            for argument in arguments_to_read(spec, module.folder, self.context.config):
                yield argument.block, [argument]
            return
        pattern = spec.get("contains") or spec.get("anywhere") or {}
        texts = prefilter.own_needles(pattern)
        if texts is None:
            for block in _along([_ANY_DEPTH], module.folder.blocks):
                yield block, None
            return
        called = "call" in pattern and not any(map(has_wildcard, listed(pattern["call"])))
        for argument in prefilter.arguments_with(module.folder, texts, called=called):
            yield argument.block, [argument]

    def _blocks_at(self, path: str, spec: Table, module: Module) -> Iterable[Block]:
        steps = path.removeprefix(_IN_TESTS).split("/")
        if path.startswith(_IN_TESTS):
            return [] if module.callers else _along(steps, self.context.test_blocks)
        folder = module.folder
        top_type = _type_in(steps[0])
        blocks = folder.blocks if has_wildcard(top_type) else folder.of(top_type)
        if not blocks or not _mentions_names(folder, _type_in(steps[-1]), spec):
            return []
        found = _along(steps, blocks)
        if "argument" not in spec or any(map(has_wildcard, listed(spec["argument"]))):
            return found
        return _with_argument(found, listed(spec["argument"]), spec.get("value", {}))

    def _matches(self, spec: Table, block: Block, scope: Scope) -> bool:
        """Whether one block matches a `target`, `parent` or `child` table, where `block` is one step."""
        if "block" in spec and not any(_step_matches(step, block) for step in listed(spec["block"])):
            return False
        return _structure_matches(spec, block) and any(self._block_hits(spec, block, scope, None, validated=True))

    def _block_hits(
        self, spec: Table, block: Block, scope: Scope, arguments: Iterable[Argument] | None, *, validated: bool
    ) -> Iterator[Hit]:
        if not self._surroundings_match(spec, block, scope):
            return
        hits = []
        if "nested" in spec:
            hits += [Hit(inner.place, inner) for inner in block.blocks if glob(spec["nested"], inner.generated_type)]
        elif ARGUMENT_KEYS.isdisjoint(spec):
            hits.append(Hit(block.place, block))
        else:
            for argument in _named_arguments(spec, arguments or block.arguments.values()):
                hits += self._argument_hits(spec, argument, scope, validated)
        certain = reach.all_of(self._state_answers(spec, block.top, scope)) if hits else False
        if certain is not False:
            for hit in hits:
                yield hit.at_most(reach.severity_of(certain))

    def _surroundings_match(self, spec: Table, block: Block, scope: Scope) -> bool:
        if "module" in spec and not any(self._module_is(kind, scope) for kind in listed(spec["module"])):
            return False
        for name, pattern in spec.get("where", {}).items():
            if not self.patterns.match(pattern, block.arguments[name].expression, scope):
                return False
        if "parent" in spec and not (block.parent and self._matches(spec["parent"], block.parent, scope)):
            return False
        if "child" in spec and not any(self._matches(spec["child"], inner, scope) for inner in block.blocks):
            return False
        return "instances" not in spec or self.context.instances(block.top, scope) in listed(spec["instances"])

    def _module_is(self, kind: str, scope: Scope) -> bool:
        match kind:
            case "root":
                return scope.call is None
            case "child":
                return scope.call is not None
            case "repeated":
                return any(block.repetition for block, _ in scope.calls())
            case "empty":
                return self.context.module_instances(scope) is Instances.NONE
        return self.context.module_instances(scope) is Instances.UNKNOWN

    def _state_answers(self, spec: Table, block: Block, scope: Scope) -> Iterator[bool | None]:
        """Yield whether each key about the state holds. None does for a block with no instances."""
        if "state" not in spec and "stored" not in spec:
            return
        yield self.context.exists(block, scope)
        if "state" in spec:
            from tfwrap.rules.stored import stored

            found = stored(self.context, block, scope)
            yield found.has_any if spec["state"] == "has" else found.lacks_any
        if "stored" in spec:
            from tfwrap.rules.object_patterns import holds_object

            yield holds_object(self.context, spec, block, scope)

    def _argument_hits(self, spec: Table, argument: Argument, scope: Scope, validated: bool) -> Iterator[Hit]:
        whole = spec.get("value")
        if whole is not None and not self._value_matches(whole, argument, scope):
            return
        if "reads" in spec:
            from tfwrap.rules.reads import read_hits

            yield from read_hits(spec, argument, scope, self.context.evaluator)
            return
        pattern = spec.get("contains", spec.get("anywhere"))
        if pattern is None:
            yield _quoting(argument_hit(argument), whole or {})
            return
        instances = not validated or uses_values(pattern)
        for part, path in self._matching_parts(spec, pattern, argument, scope):
            certain: bool | None = True
            if "contains" in spec:
                certain = reach.evaluated(self.context, argument, path, scope, instances=instances)
            if certain is not False:
                yield _quoting(node_hit(argument, part, reach.severity_of(certain)), pattern)

    def _value_matches(self, pattern: Table, argument: Argument, scope: Scope) -> bool:
        return prefilter.could_be(pattern, argument.text) and self.patterns.match(pattern, argument.expression, scope)

    def _matching_parts(
        self, spec: Table, pattern: Table, argument: Argument, scope: Scope
    ) -> Iterator[tuple[Node, reach.Path]]:
        # A search of every block comes to each definition by itself. One of some blocks has to follow references.
        follows = "block" in spec and not pattern.get("direct") and not SHAPE_KEYS.isdisjoint(pattern)
        texts = prefilter.own_needles(pattern)
        if texts and follows:
            texts = texts + _LEADING_ELSEWHERE
        if texts and not prefilter.may_hold(argument.text, texts):
            return
        for part, path in reach.parts(argument.expression):
            matches = self.patterns.match(pattern, part, scope, direct=True)
            if matches or (follows and self.patterns.leads_to(pattern, part, scope)):
                yield part, path


def _may_be_declared(spec: Table, config: Configuration) -> bool:
    """False if the configuration has no resource of any type that the trigger names."""
    if "block" in spec:
        starts = [tuple(path.partition("/")[0].split(".")[:2]) for path in listed(spec["block"])]
    elif "reads" in spec:
        paths = [path.split(".") for path in listed(spec["reads"])]
        starts = [("data" if len(names) > 2 else "resource", names[-2]) for names in paths]
    else:
        return True
    declared = _first_labels(config)
    return any(len(start) < 2 or any(map(has_wildcard, start)) or start in declared for start in starts)


@lru_cache(maxsize=1)
def _first_labels(config: Configuration) -> set[tuple[str, ...]]:
    return {(block.type, *block.labels[:1]) for folder in config.folders for block in folder.blocks}


def _quoting(hit: Hit, pattern: Table) -> Hit:
    if is_about_content(pattern) and isinstance(hit.node, Literal):
        return hit._replace(quoted=hit.node)
    return hit


def _named_arguments(spec: Table, arguments: Iterable[Argument]) -> Iterator[Argument]:
    for argument in arguments:
        if "argument" in spec:
            if glob(spec["argument"], argument.name):
                yield argument
        elif not (argument.name == "type" and argument.block.type in ("variable", "output")):
            yield argument  # a type only looks like a call


def _with_argument(blocks: Iterable[Block], names: Sequence[str], pattern: Table) -> Iterator[Block]:
    """Yield the blocks whose argument's text may match. That rules out most of a module's variables cheaply."""
    could_be = cache(partial(prefilter.could_be, pattern))  # hundreds of variables have one of a few types
    for block in blocks:
        for name in names:
            text = block.text_of(name)
            if text is not None and could_be(text):
                yield block
                break


def _mentions_names(folder: Folder, block_type: str, spec: Table) -> bool:
    """False if the folder's text lacks a name that a matching block would have."""
    needed = [block_type, *spec.get("where", ()), *listed(spec.get("has", ()))]
    if not all(_may_mention(folder, name) for name in needed):
        return False
    return "argument" not in spec or any(_may_mention(folder, name) for name in listed(spec["argument"]))


def _may_mention(folder: Folder, pattern: str) -> bool:
    return has_wildcard(pattern) or folder.mentions(pattern.encode())


def _structure_matches(spec: Table, block: Block) -> bool:
    if "syntax" in spec and block.file.is_json != (spec["syntax"] == "json"):
        return False
    if "where" in spec and not all(name in block.arguments for name in spec["where"]):
        return False
    if "repeats" in spec and len(block.children(spec["repeats"])) < 2:
        return False
    if "lacks" in spec and any(glob(spec["lacks"], name) for name in block.written):
        return False
    return all(any(glob(wanted, name) for name in block.written) for wanted in listed(spec.get("has", ())))


def _type_in(step: str) -> str:
    type_, _, _ = step.partition(".")
    return type_


def _step_matches(step: str, block: Block) -> bool:
    return bool(_matching(step, [block]))


def _matching(step: str, blocks: list[Block]) -> list[Block]:
    """Return the blocks that match a step, which is a type and then some labels, joined by dots."""
    type_, *labels = step.split(".")
    if type_ != "*":
        blocks = [block for block in blocks if block.type == type_ or (has_wildcard(type_) and glob(type_, block.type))]
    for position, label in enumerate(labels):
        blocks = [block for block in blocks if position < len(block.labels)]
        if has_wildcard(label):
            blocks = [block for block in blocks if glob(label, block.labels[position])]
        else:
            blocks = [block for block in blocks if block.labels[position] == label]
    return blocks


def _along(steps: list[str], blocks: list[Block]) -> Iterator[Block]:
    step, *rest = steps
    if step == _ANY_DEPTH:
        for block in blocks:
            yield from block.walk()
        return
    for block in _matching(step, blocks):
        if rest in ([], [_ANY_DEPTH]):
            yield block
        if rest and block.blocks:
            yield from _along(rest, block.blocks)
