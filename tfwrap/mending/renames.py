"""Which input or output of a new version takes the place of one that is gone. Where two are as likely, none does."""

import re
from collections.abc import Callable, Collection, Mapping
from collections.abc import Set as AbstractSet
from difflib import SequenceMatcher

from tfwrap.language.blocks import Block
from tfwrap.mending.flows import Flows
from tfwrap.versions.module_code import ModuleCode

_LEAST_SCORE = 0.3
_LEAST_LEAD = 0.05  # over the next best
Successors = dict[str, list[str]]  # for each name that is gone: none, the one that replaces it, or several as likely


def input_successors(old: ModuleCode, new: ModuleCode) -> Successors:
    """Judge by where each variable's value goes, and then by its type, description and name."""
    old_sinks, new_sinks = (
        {name: {sink for _, sink in found} for name, found in Flows(code).sinks().items()} for code in (old, new)
    )

    def score(gone: str, fresh: str) -> float:
        was, now = old.variables[gone], new.variables[fresh]
        if _shape(was) and _shape(now) and _shape(was) != _shape(now):
            return 0
        return _weighed(_overlap(old_sinks[gone], new_sinks[fresh]), was, now)

    return _matched(old.variables, new.variables.keys() - old.variables.keys(), new.variables, score)


def output_successors(old: ModuleCode, new: ModuleCode) -> Successors:
    """Judge by what each output's expression reads. One that was there before may take another's place too."""
    old_flows, new_flows = Flows(old), Flows(new)

    def score(gone: str, fresh: str) -> float:
        was, now = old_flows.attributes_behind(old.outputs[gone]), new_flows.attributes_behind(new.outputs[fresh])
        was, now = ({names for names in read if names[0] != "var"} or read for read in (was, now))
        unnamed = [{(names[0], *names[2:]) for names in read} for read in (was, now)]  # the resource may be renamed
        return _weighed((_overlap(was, now) + _overlap(*unnamed)) / 2, old.outputs[gone], new.outputs[fresh])

    return _matched(old.outputs, new.outputs, new.outputs, score)


def _matched(
    before: Collection[str], choices: Collection[str], after: Mapping[str, Block], score: Callable[[str, str], float]
) -> Successors:
    successors = {}
    for gone in (name for name in before if name not in after):
        scores = {fresh: score(gone, fresh) for fresh in sorted(choices)}
        best = max(scores.values(), default=0)
        successors[gone] = [
            fresh for fresh, each in scores.items() if best >= _LEAST_SCORE and best - each < _LEAST_LEAD
        ]
    return successors


def _weighed(same_flow: float, was: Block, now: Block) -> float:
    """Join the evidence. The words count for little, unless they are the same."""
    old_words, new_words = (str(block.literal("description") or "").lower().split() for block in (was, now))
    same_description = SequenceMatcher(None, old_words, new_words).ratio() if old_words and new_words else 0
    same_name = _overlap(*(set(re.split(r"[_-]", block.name)) for block in (was, now)))
    if not same_flow:
        return _LEAST_SCORE + 0.1 * same_name if same_description == 1 and same_name else 0
    if same_flow <= 0.5 and not same_name and same_description <= 0.5:
        return 0
    return _LEAST_SCORE + 0.4 * same_flow + 0.15 * same_description + 0.15 * same_name


def _overlap(first: AbstractSet[object], second: AbstractSet[object]) -> float:
    return len(first & second) / len(first | second) if first or second else 0


def _shape(variable: Block) -> str:
    """Return the kind of value that a variable takes. Empty if it takes any."""
    name = variable.type_name if "type" in variable.arguments else "any"
    return {"set": "list", "tuple": "list", "object": "map", "number": "string", "any": ""}.get(name, name)
