"""A rule, as `rules`, `explain` and the reference describe it."""

from collections.abc import Iterator

from tfwrap.base.text import printable
from tfwrap.base.tools import TOOLS
from tfwrap.rules.rule import Rule

_EVIDENCE = {"run": "run on a binary", "read": "read from source", "": ""}


def ranges(rule: Rule) -> str:
    each = (f"{tool.title} {' or '.join(rule.affected[tool.name])}" for tool in TOOLS if rule.affected.get(tool.name))
    return "; ".join(each)


def facts(rule: Rule) -> Iterator[tuple[str, str]]:
    harm = {"fails": "the command fails", "silent": "silent harm"}[rule.harm] + " on some runs" * rule.flaky
    for label, text in (
        ("available in" if rule.kind == "gate" else "affects", ranges(rule)),
        ("severity", rule.severity if rule.severity == "note" else f"{rule.severity}; {harm}"),
        ("commands", ", ".join(rule.commands)),
        ("what happens", rule.explanation),
        ("workaround", rule.workaround),
        ("range", ": ".join(filter(None, (_EVIDENCE[rule.evidence], rule.basis)))),
        *(("upstream", link) for link in rule.upstream),
    ):
        if text:
            yield label, " ".join(text.split())


def describe_rule(rule: Rule, *more: tuple[str, str]) -> str:
    lines = [f"{rule.id}: {rule.title}", *(f"  {label}: {text}" for label, text in (*more, *facts(rule)))]
    return "".join(f"{printable(line)}\n" for line in lines)


def rule_fields(rule: Rule) -> dict[str, object]:
    return {name: value for name, value in rule._asdict().items() if name not in ("trigger", "fixture")}
