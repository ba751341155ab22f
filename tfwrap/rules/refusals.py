"""How a binary refuses a feature that it lacks. The words follow from the gate's trigger, so no gate lists them."""

import re
from collections.abc import Iterable, Iterator

from tfwrap.rules.patterns import glob
from tfwrap.rules.rule import Rule, Table, listed

_EXPRESSION_KEYS = ("value", "contains", "anywhere")
_ENCLOSING_BLOCK = r" line \d+, in ([a-z]+)"
_UNKNOWN_IN_JSON = 'No argument or block type is named "{}"'
_UNKNOWN_ARGUMENT = ('An argument named "{}" is not expected', 'name "{}" is reserved', _UNKNOWN_IN_JSON)
_UNKNOWN_BLOCK = ('Blocks of type "{}" are not expected', 'name "{}" is reserved', _UNKNOWN_IN_JSON)
_UNKNOWN_FUNCTION = ('There is no function named "{}"', 'the "{}" function was deprecated')
_UNKNOWN_LABEL = {
    "backend": ('no backend type named "{}"', 'The "{}" backend is not supported'),
    "resource": ('does not support resource type "{}"',),
    "provisioner": ('The "{}" provisioner',),
}


def refuses(diagnostic: str, gate: Rule) -> bool:
    """Whether one diagnostic, with its white space folded, names the gate's feature as unknown."""
    for trigger in gate.trigger:
        if not _is_about_block(diagnostic, trigger):
            continue
        if any(re.search(pattern, diagnostic) for pattern in _patterns(trigger)):
            return True
    return False


def _is_about_block(diagnostic: str, trigger: Table) -> bool:
    """Whether an error is about the trigger's block: `ephemeral` in a variable is not the one in an output."""
    enclosing = re.search(_ENCLOSING_BLOCK, diagnostic)
    if enclosing is None or "block" not in trigger:
        return True
    outermost = [re.split(r"[./]", path.removeprefix("test/"))[0] for path in listed(trigger["block"])]
    return glob(outermost, enclosing.group(1))


def _patterns(trigger: Table) -> Iterator[str]:
    expressions = [trigger[key] for key in _EXPRESSION_KEYS if key in trigger]
    if "flags" in trigger:
        names = [flag.lstrip("-").partition("=")[0] for flag in listed(trigger["flags"])]
        yield from _filled([r"flag provided but not defined: -{}(?![\w-])"], names)
    elif "subcommand" in trigger:
        yield from _filled(['has no command named "{}"'], listed(trigger["subcommand"]))
    elif expressions:
        for expression in expressions:
            yield from _filled(_UNKNOWN_FUNCTION, listed(expression.get("call", [])))
    elif "argument" in trigger:
        yield from _filled(_UNKNOWN_ARGUMENT, listed(trigger["argument"]))
    else:
        for path in listed(trigger.get("block", [])):
            type_, _, label = path.rpartition("/")[-1].partition(".")
            if label:
                yield from _filled(_UNKNOWN_LABEL.get(type_, ()), [label])
            else:
                yield from _filled(_UNKNOWN_BLOCK, [type_])


def _filled(sentences: Iterable[str], names: Iterable[str]) -> Iterator[str]:
    for name in names:
        pattern = re.escape(name).replace(r"\*", r"[\w:]*")
        for sentence in sentences:
            yield sentence.format(pattern)
