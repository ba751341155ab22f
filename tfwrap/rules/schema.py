"""Checks that a rule.toml says something that the engine can act on."""

import re
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from typing import Any

from tfwrap.base.versions import parse_constraint
from tfwrap.facts.invocation import GUARDED
from tfwrap.language.syntax import NodeKind
from tfwrap.language.values import Kind
from tfwrap.rules.context import Instances
from tfwrap.rules.dependencies import module_name, provider_named
from tfwrap.rules.keys import ARGUMENT_KEYS, STORED_KEYS
from tfwrap.rules.rule import SEVERITIES, Harm, RuleKind, listed

Check = Callable[[Any, str], None]
_MAX_NESTING = 20


class Invalid(ValueError):
    def __init__(self, where: str, problem: str) -> None:
        super().__init__(f"{where.lstrip('.') or 'the rule'}: {problem}")


def _hint(word: object, choices: Collection[str]) -> str:
    for closest in get_close_matches(str(word).lower(), choices, 1):
        return f"did you mean {str(closest)!r}?"
    return f"use one of {', '.join(sorted(choices))}"


def _is(description: str, *types: type) -> Check:
    def check(value: Any, where: str) -> None:
        if type(value) not in types:
            raise Invalid(where, f"must be {description}")

    return check


_text = _is("a string", str)
_flag = _is("true or false", bool)
_number = _is("a number", int, float)


def _one_of(*choices: str) -> Check:
    def check(value: Any, where: str) -> None:
        if value not in choices:
            raise Invalid(where, f"{value!r} is not known; {_hint(value, choices)}")

    return check


def _list(each: Check, *, or_one: bool = False) -> Check:
    def check(value: Any, where: str) -> None:
        if not or_one:
            _is("a list", list)(value, where)
        for index, item in enumerate(listed(value)):
            each(item, f"{where}[{index}]")

    return check


def _table(keys: Mapping[str, Check]) -> Check:
    def check(value: Any, where: str) -> None:
        _is("a table", dict)(value, where)
        if where.count(".") > _MAX_NESTING:
            raise Invalid(where, f"is nested more than {_MAX_NESTING} deep")
        for key, item in value.items():
            if key not in keys:
                raise Invalid(where, f"{key!r} is not a key here; {_hint(key, keys)}")
            keys[key](item, f"{where}.{key}")

    return check


def _regex(value: Any, where: str) -> None:
    _text(value, where)
    try:
        re.compile(value)
    except re.error as error:
        raise Invalid(where, f"is not a regular expression: {error}") from None


def _attribute(value: Any, where: str) -> None:
    if not isinstance(value, str) or not re.fullmatch(r"(data\.)?[\w-]+\.[\w-]+", value):
        raise Invalid(where, f'{value!r} is not an attribute such as "aws_eip.vpc" or "data.aws_region.name"')


def _constraint(value: Any, where: str) -> None:
    if not isinstance(value, str) or parse_constraint(value) is None:
        raise Invalid(where, f'{value!r} is not a constraint such as ">= 1.9.0, < 1.9.5"')


def _by_name(each: Check) -> Check:
    def check(value: Any, where: str) -> None:
        _is("a table", dict)(value, where)
        _table(dict.fromkeys(value, each))(value, where)

    return check


def _by_source(parse: Callable[[str], object], example: str) -> Check:
    """Checks a table from the source of a provider or a module to its affected versions."""

    def check(value: Any, where: str) -> None:
        _by_name(_list(_constraint))(value, where)
        if not value:
            raise Invalid(where, f'is empty; write "{example}" = ["< 2.0"]')
        for source, ranges in value.items():
            if not parse(source):
                raise Invalid(where, f'{source!r} is not a source such as "{example}", with no version or ref')
            if not ranges:
                raise Invalid(where, f"{source!r} has no constraint, so the rule would never hold")

    return check


def _none_ignored(check_keys: Check) -> Check:
    """Also refuses a key that another one would make the engine ignore."""

    def check(value: Any, where: str) -> None:
        check_keys(value, where)
        displaced = {"detector": [*BLOCK, "backend"], "backend": ["block"], "contains": ["anywhere"]}
        displaced |= {"nested": sorted(ARGUMENT_KEYS), "reads": ["contains", "anywhere"]}
        for key, others in displaced.items():
            for other in others:
                if key in value and other in value:
                    raise Invalid(where, f"{other!r} would be ignored beside {key!r}; remove it, or put it in 'also'")
        if "reads_as" in value and "reads" not in value:
            raise Invalid(where, "'reads_as' would be ignored without 'reads'")

    return check


def _condition(value: Any, where: str) -> None:
    """Checks a trigger in `also` or `unless`, which gives no finding of its own."""
    check_trigger(value, where)
    if "severity" in value:
        raise Invalid(where, "'severity' would be ignored here; remove it, or move it to the [[trigger]]")


# These three refer to each other, so they are made first and filled in afterwards.
PATTERN: dict[str, Check] = {}
BLOCK: dict[str, Check] = {}
TRIGGER: dict[str, Check] = {}
_pattern = _table(PATTERN)
_block = _none_ignored(_table(BLOCK))
check_trigger = _none_ignored(_table(TRIGGER))
_names = _list(_text, or_one=True)
_NODES = set(NodeKind) - {NodeKind.SYMBOL, NodeKind.SPREAD, NodeKind.OPAQUE}
PATTERN |= {
    "equals": _is("a string, a number, true or false", str, int, float, bool),
    "matches": _regex,
    "below": _number,
    "above": _number,
    "null": _flag,
    "empty": _flag,
    "known": _flag,
    "type": _list(_one_of(*Kind), or_one=True),
    "sensitive": _flag,
    "ephemeral": _flag,
    "computed": _flag,
    "node": _list(_one_of(*_NODES), or_one=True),
    "call": _names,
    "operator": _names,
    "args": _list(_pattern),
    "any_arg": _pattern,
    "members": _by_name(_pattern),
    "refers_to": _names,
    "target": _block,
    "contains": _pattern,
    "not": _pattern,
    "any": _list(_pattern),
    "direct": _flag,
}
STORED: dict[str, Check] = {}
_stored_pattern = _table(STORED)
STORED |= {key: check for key, check in PATTERN.items() if key in STORED_KEYS}
STORED |= {"absent": _flag, "changed": _flag, "any": _list(_stored_pattern)}
STORED |= {"not": _stored_pattern, "contains": _stored_pattern}
BLOCK |= {
    "block": _names,
    "has": _names,
    "lacks": _names,
    "repeats": _text,
    "where": _by_name(_pattern),
    "argument": _names,
    "nested": _names,
    "reads": _list(_attribute, or_one=True),
    "reads_as": _regex,
    "value": _pattern,
    "contains": _pattern,
    "anywhere": _pattern,
    "parent": _block,
    "child": _block,
    "syntax": _one_of("native", "json"),
    "instances": _list(_one_of(*Instances), or_one=True),
    "module": _list(_one_of("root", "child", "repeated", "empty", "maybe-empty"), or_one=True),
    "state": _one_of("has", "lacks"),
    "stored": _table(
        {"schema_version": _stored_pattern, "tainted": _flag}
        | dict.fromkeys(("attributes", "identity"), _by_name(_stored_pattern))
    ),
}
TRIGGER |= BLOCK | {
    "backend": _names,
    "flags": _names,
    "no_flags": _names,
    "subcommand": _names,
    "saved_plan": _flag,
    "env": _names,
    "files": _names,
    "mentions": _names,
    "tool": _one_of("terraform", "opentofu"),
    "also": _list(_condition, or_one=True),
    "unless": _list(_condition, or_one=True),
    "detector": _text,
    "severity": _one_of(*SEVERITIES),
}
_RELEASES = dict.fromkeys(("terraform", "opentofu"), _list(_constraint))
_DEPENDENCIES = {
    "providers": _by_source(provider_named, "hashicorp/tls"),
    "modules": _by_source(module_name, "terraform-aws-modules/vpc/aws"),
}
_ranges = _table(_RELEASES)
_ACTIONS = ("replace", "rewrite", "rename", "remove", "set", "move", "expand", "wrap", "gather", "function")


def _texts_by_name(value: Any, where: str) -> None:
    _is("a table", dict)(value, where)
    for name, text in value.items():
        _one_line(text, f"{where}.{name}")


def _names_by_name(value: Any, where: str) -> None:
    _is("a table", dict)(value, where)
    for name, new_name in value.items():
        _identifier(new_name, f"{where}.{name}")


def _identifier(value: Any, where: str) -> None:
    if not isinstance(value, str) or not re.fullmatch(r"[A-Za-z_][\w-]*", value):
        raise Invalid(where, "must be the name of an argument")


def _one_line(value: Any, where: str) -> None:
    _text(value, where)
    if "\n" in value:
        raise Invalid(where, "must be one line")


def _substitutions(value: Any, where: str) -> None:
    _texts_by_name(value, where)
    for pattern, replacement in value.items():
        try:
            re.sub(pattern, replacement, "")
        except (re.error, IndexError) as error:
            raise Invalid(where, f"{pattern!r} and {replacement!r} are not a substitution: {error}") from None


def _templates(value: Any, where: str) -> None:
    _by_name(_text)(value, where)
    for pattern in value:
        _regex(pattern, f"{where}.{pattern}")


def _template_with_body(value: Any, where: str) -> None:
    _text(value, where)
    if [line.strip() for line in value.splitlines()].count("<body>") != 1:
        raise Invalid(where, "must have one line that is only <body>")


_move = _table(
    {"into": _identifier, "names": _names_by_name, "needs": _text, "suffixes": _texts_by_name, "block": _flag}
)
_gather = _table({"shape": _one_of("list", "object"), "into": _identifier, "distinct": _identifier})
_fix_keys = _table(
    {
        "title": _one_line,
        "unreached": _flag,
        "only": _regex,
        "releases": _ranges,
        "providers": _DEPENDENCIES["providers"],
        "replace": _one_line,
        "rewrite": _substitutions,
        "rename": _names_by_name,
        "remove": _one_of("argument", "item", "block"),
        "set": _texts_by_name,
        "move": _move,
        "expand": _templates,
        "wrap": _template_with_body,
        "gather": _gather,
        "function": _text,
    }
)


def check_fix(value: Any, where: str) -> None:
    if isinstance(value, dict) and value.keys() == {"same_as"}:
        return
    _fix_keys(value, where)
    if not value.get("title"):
        raise Invalid(where, "'title' is required")
    actions = [key for key in _ACTIONS if key in value]
    if len(actions) != 1 and actions not in (["replace", "rename"], ["rewrite", "rename"]):
        raise Invalid(where, f"needs one of {', '.join(_ACTIONS[:-1])}; only rename goes with replace or rewrite")
    if "set" in value and len(value["set"]) != 1:
        raise Invalid(f"{where}.set", "must set one argument")
    for name in value.get("set", ()):
        _identifier(name, f"{where}.set")
    if "move" in value and not value["move"].keys() >= {"into", "names"}:
        raise Invalid(f"{where}.move", "needs 'into' and 'names'")
    if "gather" in value and "shape" not in value["gather"]:
        raise Invalid(f"{where}.gather", "needs 'shape'")


_rule = _table(
    dict.fromkeys(("title", "explanation", "workaround", "basis"), _text)
    | {
        "severity": _one_of(*SEVERITIES),
        "affected": _table(_RELEASES | _DEPENDENCIES),
        "kind": _one_of(*set(RuleKind) - {RuleKind.GATE, RuleKind.PROJECT}),
        "harm": _one_of(*Harm),
        "until_init": _flag,
        "flaky": _flag,
        "rare": _flag,
        "commands": _list(_one_of(*GUARDED)),
        "warns": _list(_one_of(*GUARDED)),
        "upstream": _list(_text),
        "symptom": _regex,
        "evidence": _one_of("run", "read"),
        "trigger": _list(check_trigger),
        "fix": check_fix,
        "fixture": _table(
            dict.fromkeys(
                ("steps", "ok_steps", "earlier_steps", "ok_earlier_steps", "servers", "providers"), _list(_text)
            )
            | dict.fromkeys(("needs_binary", "depends_on_go"), _flag)
            | {"at": _text, "earlier_version": _text, "release": _text, "releases": _ranges, "unrunnable": _text}
            | {"fixed_plan": _regex}
        ),
    }
)


def _check_dependency_rule(table: dict[str, Any]) -> None:
    if table.get("kind") == RuleKind.CHANGE:
        raise Invalid("kind", f"{table['kind']!r} is for releases only, not for providers or modules")
    if "modules" not in table["affected"]:
        return
    if table.get("kind") in (RuleKind.DEPRECATION, RuleKind.REMOVAL):
        raise Invalid("kind", f"{table['kind']!r} is not for modules")
    if "fix" in table:
        raise Invalid("fix", "is not for rules about modules; say what to do in 'workaround'")


def _check_release_rule(table: dict[str, Any]) -> None:
    if table.get("kind") == RuleKind.REMOVAL:
        raise Invalid("kind", f"{table['kind']!r} is for providers only")
    if "providers" in table.get("fix", {}):
        raise Invalid("fix", "'providers' is for rules about providers only")


def check_rule(table: dict[str, Any], *, builtin: bool) -> None:
    _rule(table, "")
    for key in ("title", "severity", "affected"):
        if not table.get(key):
            raise Invalid("", f"{key!r} is required")
    for key in ("function", "same_as"):
        if key in table.get("fix", {}) and not builtin:
            raise Invalid("fix", f"{key!r} is for built-in rules only")
    if table["affected"].keys() & _DEPENDENCIES.keys():
        _check_dependency_rule(table)
    else:
        _check_release_rule(table)
    triggers = table.get("trigger", [])
    if (table.get("kind") == RuleKind.RELEASE) == bool(triggers):
        raise Invalid("", 'needs either a [[trigger]] or kind = "release", and not both')
    pending = list(triggers)
    for trigger in pending:
        if not trigger.keys() - {"severity"}:
            raise Invalid("trigger", "is empty, so it would match everything")
        if "detector" in trigger and not builtin:
            raise Invalid("trigger", "'detector' is for built-in rules only")
        pending += [*listed(trigger.get("also", [])), *listed(trigger.get("unless", []))]
