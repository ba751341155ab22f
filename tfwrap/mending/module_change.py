"""One call whose module moves, with both versions of that module."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.language.blocks import Place
from tfwrap.mending.callers import caller_of
from tfwrap.mending.flows import Flows
from tfwrap.mending.renames import Successors, input_successors, output_successors
from tfwrap.objects.address import Address, Dialect, parse
from tfwrap.project.session import Session
from tfwrap.versions.module_code import ModuleCode
from tfwrap.versions.subjects import ModuleSubject

Refusal = Callable[[str], str]  # says why a file may not be edited, or nothing if it may
Setting = tuple[str, str]  # an address without keys, and an attribute or "" for any


class ModuleChange:
    def __init__(
        self, session: Session, module: ModuleSubject, old: ModuleCode, new: ModuleCode, version: str, refusal: Refusal
    ) -> None:
        self.module = module
        self.root = module.root
        self.old = old
        self.new = new
        self.version = version  # the new one
        self.old_flows = Flows(old)
        self.new_flows = Flows(new)
        self.caller = caller_of(module)
        self.site = self.caller.read(session, module.root)  # before any edit
        self.call_path = module.key.split(".") if module.call else []  # the calls that lead from the root to it
        self.prefix = "".join(f"module.{name}." for name in self.call_path)  # of its objects' addresses
        self._refusal = refusal

    @cached_property
    def input_successors(self) -> Successors:
        return input_successors(self.old, self.new, self.old_flows, self.new_flows)

    @cached_property
    def output_successors(self) -> Successors:
        return output_successors(self.old, self.new, self.old_flows, self.new_flows)

    def steps_within(self, address: str) -> Address:
        """Return the steps of a resource's address that lie within the module. There are none if it is outside."""
        steps = () if address.startswith("output.") else parse(address, Dialect()) or ()
        calls, within = steps[: len(self.call_path)], steps[len(self.call_path) :]
        is_inside = [step.name for step in calls if step.kind == "module"] == self.call_path
        return within if is_inside and within and within[-1].kind == "resource" else ()

    def once_set_by(self, name: str) -> Iterator[Setting]:
        """Yield what an input reached in the old version."""
        for block, path in self.old_flows.sinks[name]:
            if block.type == "module":
                yield f"{self.prefix}module.{block.name}", ""
            elif block.type == "resource":
                is_of_instances = path[0] in ("count", "for_each")
                yield self.prefix + ".".join(block.labels), "" if is_of_instances else path[0]

    def edit(self, mend: Mend, place: Place, instruction: str, obstacle: str = "") -> Mend:
        """Put a mend at its place. If that cannot be edited, return the instruction for a person instead."""
        path = os.path.realpath(place.file.path)
        if obstacle := obstacle or self._refusal(path):
            return self.by_hand(mend.name, place, f"{instruction}, since {obstacle}")
        return replace(mend, path=path, line=place.line)

    def by_hand(self, name: str, place: Place, instruction: str) -> Mend:
        path = os.path.realpath(place.file.path)
        return Mend(MendKind.BY_HAND, self.module.name, name, text=instruction, path=path, line=place.line)
