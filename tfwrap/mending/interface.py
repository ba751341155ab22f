"""The mends that two versions of a module give by themselves: renamed and dropped inputs, and renamed outputs."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.base.text import series
from tfwrap.language.blocks import Argument, Place
from tfwrap.mending.callers import Caller, caller_of
from tfwrap.mending.flows import Flows
from tfwrap.mending.renames import Successors, input_successors, output_successors
from tfwrap.project.session import Session
from tfwrap.versions.module_code import ModuleCode
from tfwrap.versions.subjects import ModuleSubject

Refusal = Callable[[str], str]  # says why a file may not be edited, or nothing if it may


class ModuleChange:
    """One call, and the two versions of its module."""

    def __init__(
        self, session: Session, module: ModuleSubject, old: ModuleCode, new: ModuleCode, refusal: Refusal
    ) -> None:
        self.session = session
        self.module = module
        self.old = old
        self.new = new
        self.caller: Caller = caller_of(module)
        self.flows = Flows(new)
        self._refusal = refusal
        self.inputs: dict[str, Argument] = self.caller.inputs(session, module.root)

    @cached_property
    def successors(self) -> Successors:
        """Of the inputs. Two that are gone cannot both take one name."""
        found = input_successors(self.old, self.new)
        taken = [names[0] for gone, names in found.items() if len(names) == 1 and gone in self.inputs]
        return {
            gone: names * 2 if len(names) == 1 and taken.count(names[0]) > 1 else names for gone, names in found.items()
        }

    @property
    def place(self) -> Place | None:
        return next((block.place for block in self.caller.blocks(self.session, self.module.root)), None)

    def mend(self, kind: MendKind, name: str, place: Place | None, by_hand: str, refusal: str = "") -> Mend:
        """Return a mend at a place. If that cannot be edited, it is `by_hand`: what a person has to do."""
        path, line = (os.path.realpath(place.file.path), place.line) if place else ("", 0)
        refusal = refusal or (self._refusal(path) if path else "")
        if kind is MendKind.BY_HAND or refusal:
            text = f"{by_hand}, since {refusal}" if refusal else by_hand
            return Mend(MendKind.BY_HAND, self.module.name, name, text=text, path=path, line=line)
        return Mend(kind, self.module.name, name, path=path, line=line)

    def once_set_by(self, mends: Sequence[Mend]) -> set[tuple[str, str]]:
        """Return the objects, each with an attribute, that the removed inputs reached in the old version."""
        removed = [mend.name for mend in mends if mend.kind is MendKind.REMOVE_INPUT]
        sinks = Flows(self.old).sinks() if removed else {}
        prefix = f"{self.module.name}." if self.module.call else ""
        return {
            (f"{prefix}module.{block.name}", "")
            if block.type == "module"
            else (prefix + ".".join(block.labels), sink[1])
            for name in removed
            for block, sink in sinks[name]
        }

    def interface_mends(self) -> Iterator[Mend]:
        yield from self._of_inputs()
        uses = [
            use for use in self.caller.output_uses(self.session, self.module.root) if use.name not in self.new.outputs
        ]
        successors = output_successors(self.old, self.new) if uses else {}
        for use in (each for each in uses if each.name in successors):
            place = Place(use.argument.block.file, use.node.at)
            match successors[use.name]:
                case [new_name]:
                    by_hand = f"rename the output `{use.name}` to `{new_name}`"
                    yield replace(self.mend(MendKind.RENAME_OUTPUT, use.name, place, by_hand), new_name=new_name)
                case names:
                    yield self.mend(MendKind.BY_HAND, use.name, place, _gone("output", use.name, names))

    def _of_inputs(self) -> Iterator[Mend]:
        for name, argument in self.inputs.items():
            if name in self.new.variables or name not in self.old.variables:
                continue
            match self.successors[name]:
                case [new_name] if new_name not in self.inputs:
                    by_hand = f"rename the input `{name}` to `{new_name}`"
                    yield replace(self.mend(MendKind.RENAME_INPUT, name, argument.place, by_hand), new_name=new_name)
                case [] | [_]:
                    is_shared = self.caller.root and os.path.dirname(argument.block.file.path) != self.caller.folder
                    if not is_shared:  # in an included file it may be for other modules, and Terragrunt ignores it
                        refusal = "the file is JSON" if argument.block.file.is_json else ""
                        yield self.mend(
                            MendKind.REMOVE_INPUT, name, argument.place, f"remove the input `{name}`", refusal
                        )
                case names:
                    yield self.mend(MendKind.BY_HAND, name, argument.place, _gone("input", name, names))


def _gone(kind: str, name: str, choices: list[str]) -> str:
    if not choices:
        return f"the {kind} `{name}` is gone, and nothing is seen to take its place"
    names = series([f"`{each}`" for each in dict.fromkeys(choices)], "or")
    return f"the {kind} `{name}` is gone; it may now be {names}, so choose by hand"
