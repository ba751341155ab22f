"""Which input or output of a new version takes the place of one that is gone. Where two are as likely, none does."""

import re
from collections.abc import Mapping
from collections.abc import Set as AbstractSet
from difflib import SequenceMatcher

from tfwrap.language.blocks import Block
from tfwrap.language.syntax import Names
from tfwrap.mending.flows import Flows
from tfwrap.versions.module_code import ModuleCode

_LEAST_SCORE = 0.3
_LEAST_LEAD = 0.05  # over the next best
_SHAPES = {"set": "list", "tuple": "list", "object": "map", "number": "string"}

Successors = dict[str, list[str]]  # for each name that is gone: none, the one that replaces it, or several as likely


def input_successors(old: ModuleCode, new: ModuleCode, old_flows: Flows, new_flows: Flows) -> Successors:
    """Match variables by where each one's value goes, and then by its type, description and name."""
    gone_names = [name for name in old.variables if name not in new.variables]
    new_names = [name for name in new.variables if name not in old.variables]
    scores: dict[str, dict[str, float]] = {gone: {} for gone in gone_names}
    for gone in gone_names:
        old_roles = {sink.role for sink in old_flows.sinks[gone]}
        for name in new_names:
            new_roles = {sink.role for sink in new_flows.sinks[name]}
            # A new version may well use a variable in more places, so what it keeps counts apart.
            same_flow = (_overlap(old_roles, new_roles) + _overlap(old_roles, old_roles & new_roles)) / 2
            if _take_alike_values(old.variables[gone], new.variables[name]):
                scores[gone][name] = _score(same_flow, old.variables[gone], new.variables[name])

    # A new variable that clearly continues one old variable is no successor to another.
    best_claims = {name: max((own.get(name, 0) for own in scores.values()), default=0) for name in new_names}
    successors = {}
    for gone, own in scores.items():
        unclaimed = {name: score for name, score in own.items() if best_claims[name] - score < _LEAST_LEAD}
        successors[gone] = _likeliest(unclaimed)
    return successors


def output_successors(old: ModuleCode, new: ModuleCode, old_flows: Flows, new_flows: Flows) -> Successors:
    """Match outputs by what each one's expression reads. One that was there before may take another's place too."""
    new_reads = {name: _objects_read(new_flows, output) for name, output in new.outputs.items()}
    successors = {}
    for gone, old_output in old.outputs.items():
        if gone in new.outputs:
            continue
        was = _objects_read(old_flows, old_output)
        scores = {}
        for name, now in new_reads.items():
            same_flow = (_overlap(was, now) + 2 * _overlap(_unnamed(was), _unnamed(now))) / 3
            scores[name] = _score(same_flow, old_output, new.outputs[name])
        successors[gone] = _likeliest(scores)
    return successors


def _objects_read(flows: Flows, output: Block) -> set[Names]:
    """Return the attributes that an output reads, or the variables if it reads no object."""
    read = flows.attributes_behind(output)
    return {names for names in read if names[0] != "var"} or read


def _unnamed(attributes: set[Names]) -> set[Names]:
    """Leave out each object's own name, as it may have been renamed too."""
    return {(kind, *rest) for kind, _, *rest in attributes}


def _likeliest(scores: Mapping[str, float]) -> list[str]:
    best = max(scores.values(), default=0)
    if best < _LEAST_SCORE:
        return []
    return sorted(name for name, score in scores.items() if best - score < _LEAST_LEAD)


def _score(same_flow: float, was: Block, now: Block) -> float:
    """Join the evidence that `now` continues `was`. The words count for little, unless they are the same."""
    same_description = _likeness(_description(was), _description(now))
    same_name = _overlap(_words_in_name(was), _words_in_name(now))
    if not same_flow:
        return _LEAST_SCORE + 0.1 * same_name if same_description == 1 and same_name else 0
    if same_flow <= 0.5 and not same_name and same_description <= 0.5:
        return 0
    return _LEAST_SCORE + 0.4 * same_flow + 0.15 * same_description + 0.15 * same_name


def _description(block: Block) -> list[str]:
    return str(block.literal("description") or "").lower().split()


def _words_in_name(block: Block) -> set[str]:
    return set(re.split(r"[_-]", block.name))


def _likeness(first: list[str], second: list[str]) -> float:
    return SequenceMatcher(None, first, second).ratio() if first and second else 0


def _overlap(first: AbstractSet[object], second: AbstractSet[object]) -> float:
    return len(first & second) / len(first | second) if first or second else 0


def _take_alike_values(first: Block, second: Block) -> bool:
    """True unless the variables' types rule it out, as a list and a string do."""
    types = {variable.type_name for variable in (first, second) if variable.constrains_type}
    return len({_SHAPES.get(name, name) for name in types}) < 2
