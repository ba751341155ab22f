"""Which move a fault points to, by the address that differs or the place of the error."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tfwrap.assessment.assessments import Assessment, Fault, Faults
from tfwrap.assessment.verdicts import Trial, Verdict
from tfwrap.language.blocks import Block
from tfwrap.objects.address import Dialect, parse
from tfwrap.project.session import Session
from tfwrap.versions.subjects import UNIT_SOURCE, ModuleSubject, Move, ProviderSubject, ReleaseSubject


def causes_of(session: Session, assessment: Assessment, fault: Fault) -> list[Move]:
    """Return the root's moves that could have brought a fault, the likeliest first. None if there is no clue."""
    moves = assessment.change.own_moves
    releases = [move for move in moves if isinstance(move.subject, ReleaseSubject)]
    if fault.subject:
        return [move for move in moves if move.subject.name == fault.subject]
    if not fault.address and not fault.place:
        return releases if fault.is_of_release else []
    keys, types = _clues(session, assessment, fault)
    modules = [move for move in moves if isinstance(move.subject, ModuleSubject) and _holds(move.subject, keys)]
    providers = [move for move in moves if isinstance(move.subject, ProviderSubject) and _serves(move.subject, types)]
    return [*modules[::-1], *providers, *releases] if keys or types else []


def _clues(session: Session, assessment: Assessment, fault: Fault) -> tuple[list[str], list[str]]:
    """Return the keys of the module calls, and the types of the resources, that a fault is in. "*" is any type."""
    key = fault.module_key
    if fault.address:
        steps = parse(fault.address, Dialect()) or ()
        is_output = fault.address.startswith("output.")
        return ([], []) if is_output or not steps else ([key], [steps[-1].name.partition(".")[0]])
    if key:
        return [key], ["*"]
    keys = [""]
    types: list[str] = []
    for block, text in _code_at(session, assessment, fault.place):
        keys += [block.name] if block.type == "module" else re.findall(r"\bmodule\.([\w-]+)", text)
        types += (
            block.labels[:1] if block.type in ("resource", "data", "provider") else re.findall(r"(\w+_\w+)\.", text)
        )
    return keys, types


def _code_at(session: Session, assessment: Assessment, place: str) -> Iterator[tuple[Block, str]]:
    """Yield the top-level block at a file and line, with the text of that line."""
    root = assessment.change.root
    name, _, line = place.rpartition(":")
    path = os.path.normpath(os.path.join(root.directory, name))
    edited = session.with_files(assessment.after.files if assessment.after else {})
    for block in edited.loader.folder(root.tool, os.path.dirname(path)).blocks if line.isdigit() else ():
        file = block.file
        if file.path == path and file.line_at(block.start) <= int(line) <= file.line_at(block.end):
            yield block, file.source.split(b"\n")[int(line) - 1].decode(errors="replace")


def _holds(module: ModuleSubject, keys: Sequence[str]) -> bool:
    if module.key == UNIT_SOURCE:
        return bool(keys)
    return any(f"{key}.".startswith(f"{module.key}.") or (key and module.key.endswith(f".{key}")) for key in keys)


def _serves(provider: ProviderSubject, types: Sequence[str]) -> bool:
    return any(type_ == "*" or type_.partition("_")[0] in provider.local_names for type_ in types)


def with_only(assessment: Assessment, faults: Faults) -> Assessment:
    """Return an assessment without the differences and the reasons that point to other moves."""
    addresses = {fault.address for fault in faults}
    subjects = {fault.subject for fault in faults}

    def narrowed(trial: Trial) -> Trial:
        found = trial.comparison
        kept = tuple(each for each in found.differences if each.address in addresses)
        comparison = found._replace(differences=kept, failure=found.failure if "" in addresses else None)
        is_cleared = found.differs and not comparison.differs
        return trial._replace(comparison=comparison, verdict=Verdict.CANNOT_TELL if is_cleared else trial.verdict)

    holds = [reason for reason in assessment.holds if reason.subject in subjects]
    trials = [narrowed(trial) for trial in assessment.trials]
    return replace(assessment, faults=assessment.faults & faults, holds=holds, trials=trials)
