"""Recognising a known fault, or a feature that the release lacks, in the binary's output."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import TOOLS, Tool
from tfwrap.base.versions import Version, within
from tfwrap.language.json_depth import load_json
from tfwrap.project.choosing import predict_release
from tfwrap.project.session import Root, Session
from tfwrap.rules.catalogue import Catalogue
from tfwrap.rules.engine import Engine
from tfwrap.rules.refusals import refuses
from tfwrap.rules.rule import Hit, Rule, RuleKind
from tfwrap.selection.choice import Origin
from tfwrap.workflows.explain.newer_state import newer_state_faults

MAX_BYTES = 2**20  # of the output's end, which is where a failure is
_MAX_DIAGNOSTICS = 50  # the last ones, in which gates are looked for
_MAX_DIAGNOSTIC_LENGTH = 4000
_DECORATION = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[╷│╵├─]+")
_POSITION = re.compile(r"\b[Oo]n (\S+) line (\d+)")


class Cure(NamedTuple):
    """The versions of one tool or provider in which a fault ends."""

    name: str
    releases: list[Version]


class Cause(NamedTuple):
    rule: Rule
    places: list[str]  # where this configuration has it
    cures: list[Cure]


class Diagnosis(NamedTuple):
    causes: list[Cause]
    on_other_releases: list[Rule]  # these have the symptom too


def diagnose(session: Session, root: Root, output: str, release: Version | None) -> Diagnosis:
    """Match output to known faults. Many print an everyday error, so the release and the configuration narrow them."""
    engine = session.engine(root)
    text = flatten(output)
    recognised = _with_symptom(text, engine.catalogue.all_rules) + _refused_gates(text, engine, release)
    possible = [rule for rule in recognised if _is_possible(rule, engine, release)]
    present = [rule for rule in possible if engine.hits(rule)]
    causes = [Cause(rule, [], []) for rule in newer_state_faults(text, engine)]
    for rule in present or possible:
        places = [hit.place.shown(session.world) for hit in engine.hits(rule) if hit.place]
        if rule.is_about_dependencies:
            cures = list(_provider_cures(rule, engine.catalogue))
        else:
            cures = _cures(rule, engine.catalogue, root.tool, release)
        causes.append(Cause(rule, places, cures))
    elsewhere = [rule for rule in recognised if rule not in possible and not rule.is_about_dependencies]
    return Diagnosis(causes, elsewhere)


def _is_possible(rule: Rule, engine: Engine, release: Version | None) -> bool:
    """False if a version that is known here rules the fault out."""
    if release and not rule.holds_on(engine.tool, release):
        return False
    if not rule.is_about_dependencies:
        return True
    used = engine.dependencies.named_by(rule)
    if not used or any(each.version is None for each in used):
        return True
    # The symptom of a rare fault is far more often a change that was asked for.
    return bool(engine.dependencies.affected_by(rule)) and (not rule.rare or bool(engine.hits(rule)))


def _provider_cures(rule: Rule, catalogue: Catalogue) -> Iterator[Cure]:
    for source, ranges in rule.providers.items():
        if known := catalogue.versions_of(source):
            steps = pairwise(reversed(known))
            yield Cure(source, [new for old, new in steps if within(old, ranges) and not within(new, ranges)])


def established_release(session: Session, root: Root) -> Version | None:
    """The release that this directory runs. One that would only be chosen now did not print the output."""
    try:
        choice = predict_release(session, root)
    except TfwrapError:
        return None
    return None if choice.origin is Origin.FIRST_CHOICE else choice.version


def flatten(output: str) -> str:
    """The words alone: no colour, no boxes, no wrapping, and JSON diagnostics as they would have been printed."""
    is_one_document = re.match(r"\s*\{\s*\n", output)
    documents = [output] if is_one_document else output.split("\n")
    text = " ".join(map(_as_printed, documents))
    return " ".join(_DECORATION.sub("", text).split())


def _as_printed(text: str) -> str:
    if not text.lstrip().startswith("{"):
        return text
    try:
        document = load_json(text.encode(errors="replace"))
    except ValueError:
        return text
    diagnostics = document.get("diagnostics")
    if not isinstance(diagnostics, list):
        diagnostics = [document.get("diagnostic")]
    printed = [_diagnostic_as_printed(each) for each in diagnostics if isinstance(each, dict)]
    return " ".join(printed) or str(document.get("@message") or text)


def _diagnostic_as_printed(diagnostic: dict[str, Any]) -> str:
    span = _member(diagnostic, "range")
    snippet = _member(diagnostic, "snippet")
    words = [f"{str(diagnostic.get('severity')).title()}: {diagnostic.get('summary')}"]
    if span:
        context = f", in {snippet['context']}" if snippet.get("context") else ""
        words.append(f"on {span.get('filename')} line {_member(span, 'start').get('line')}{context}:")
    words += [str(snippet.get("code", "")), str(diagnostic.get("detail", ""))]
    return " ".join(words)


def _member(document: dict[str, Any], name: str) -> dict[str, Any]:
    member = document.get(name)
    return member if isinstance(member, dict) else {}


def _with_symptom(text: str, rules: Iterable[Rule]) -> list[Rule]:
    return [rule for rule in rules if rule.symptom and re.search(rule.symptom, text)]


def _refused_gates(text: str, engine: Engine, release: Version | None) -> list[Rule]:
    """The gates that an error names, or else those that this configuration has on the line of an error."""
    gates = engine.catalogue.gates
    diagnostics = list(dict.fromkeys(_errors(text)))[-_MAX_DIAGNOSTICS:]
    found = {gate.id: gate for gate in _with_symptom(text, gates)}
    for diagnostic in diagnostics:
        named = [gate for gate in gates if refuses(diagnostic, gate)]
        position = _POSITION.search(diagnostic)
        # Without a release, any modern feature on that line would be blamed for any error there.
        if not named and position and release:
            lacking = [gate for gate in gates if gate.affects(engine.tool, release)]
            named = [gate for gate in lacking if any(_is_at(hit, position, engine) for hit in engine.hits(gate))]
        found |= {gate.id: gate for gate in named}
    return list(found.values())


def _errors(text: str) -> Iterator[str]:
    """Each error. What stands before the first counts as one, since a refused flag has no heading."""
    for part in re.split(r"\b(?=Error: |Warning: )", text):
        if part and not part.startswith("Warning: "):
            yield part[:_MAX_DIAGNOSTIC_LENGTH]


def _is_at(hit: Hit, position: re.Match[str], engine: Engine) -> bool:
    if hit.place is None:
        return False
    name, line = position.groups()
    path = os.path.join(engine.context.config.root.folder.path, name)
    if os.path.normpath(path) != os.path.normpath(hit.place.file.path):
        return False
    lines = [hit.place.line]
    if hit.argument:
        lines.append(hit.argument.place.line)
    return line in map(str, lines)


def _cures(rule: Rule, catalogue: Catalogue, running: Tool, release: Version | None) -> list[Cure]:
    cures = []
    for tool in TOOLS:
        if rule.kind == RuleKind.GATE or not rule.affected.get(tool.name):
            continue  # a gate's own ranges say which releases have the feature
        oldest_first = reversed(catalogue.releases(tool))
        fixes = [new for old, new in pairwise(oldest_first) if rule.affects(tool, old) and not rule.affects(tool, new)]
        if release and tool is running:
            fixes = [fix for fix in fixes if fix.core > release.core] or fixes
        cures.append(Cure(tool.title, fixes))
    return cures
