"""The keys that the engine can act on in a trigger. schema.py says what each may hold."""

from collections.abc import Iterator

from tfwrap.rules.rule import Table, listed

# Of a pattern, which is about one expression.
SHAPE_KEYS = frozenset(("node", "call", "operator", "args", "any_arg", "members", "refers_to", "target"))
VALUE_KEYS = frozenset(("equals", "matches", "below", "above", "null", "empty", "known", "type"))
MARK_KEYS = frozenset(("sensitive", "ephemeral", "computed"))
INNER_PATTERN_KEYS = ("args", "any", "any_arg", "contains", "not")
PATTERN_KEYS = SHAPE_KEYS | VALUE_KEYS | MARK_KEYS | {"any", "contains", "not", "direct"}

# Of a pattern that is about a value in the state.
STORED_KEYS = (VALUE_KEYS - {"known", "type"}) | {"absent", "changed", "contains", "any", "not"}

# Of a table that is about one block.
EXPRESSION_KEYS = ("value", "contains", "anywhere")
ARGUMENT_KEYS = frozenset(("argument", "reads", "reads_as", *EXPRESSION_KEYS))
BLOCK_KEYS = ARGUMENT_KEYS | {"block", "has", "lacks", "repeats", "where", "parent", "child", "syntax"}
BLOCK_KEYS |= {"nested", "instances", "module", "state", "stored"}

COMMAND_KEYS = frozenset(("flags", "no_flags", "subcommand", "saved_plan"))
TRIGGER_KEYS = BLOCK_KEYS | COMMAND_KEYS | {"backend", "env", "files", "mentions", "tool"}
TRIGGER_KEYS |= {"also", "unless", "detector", "severity"}


def inner_patterns(pattern: Table) -> Iterator[Table]:
    for key in INNER_PATTERN_KEYS:
        if key in pattern:
            yield from listed(pattern[key])
    yield from pattern.get("members", {}).values()


def block_patterns(spec: Table) -> list[Table]:
    """The patterns that a block's arguments must match."""
    patterns = [spec[key] for key in EXPRESSION_KEYS if key in spec]
    return patterns + list(spec.get("where", {}).values())


def unknown_keys(trigger: Table) -> Iterator[str]:
    yield from _unknown_in_block(trigger, TRIGGER_KEYS)
    for key in ("also", "unless"):
        for other in listed(trigger.get(key, ())):
            yield from unknown_keys(other)


def _unknown_in_block(spec: Table, known: frozenset[str]) -> Iterator[str]:
    yield from sorted(spec.keys() - known)
    for key in ("parent", "child"):
        if key in spec:
            yield from _unknown_in_block(spec[key], BLOCK_KEYS)
    for pattern in block_patterns(spec):
        yield from _unknown_in_pattern(pattern)


def _unknown_in_pattern(pattern: Table) -> Iterator[str]:
    yield from sorted(pattern.keys() - PATTERN_KEYS)
    if "target" in pattern:
        yield from _unknown_in_block(pattern["target"], BLOCK_KEYS)
    for inner in inner_patterns(pattern):
        yield from _unknown_in_pattern(inner)
