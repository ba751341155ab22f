"""The mends that a plan's differences call for: an old default, a switch that is turned off, and `moved` blocks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.language.blocks import Argument, Block
from tfwrap.mending.defaults import changed_defaults, switch_among
from tfwrap.mending.flows import ScopedBlock
from tfwrap.mending.module_change import ModuleChange
from tfwrap.objects.address import Address, Dialect, parse, spell
from tfwrap.rehearsal.comparison import Comparison
from tfwrap.rehearsal.differences import AddressChange, Difference
from tfwrap.rehearsal.plans import CREATE, DESTROY, NOTHING


class Symptom(NamedTuple):
    """One thing that differs between two plans."""

    folder: str
    address: str
    attribute: str  # empty if the whole object comes or goes


class Remedy(NamedTuple):
    change: ModuleChange
    mend: Mend
    symptom: Symptom  # that it may end
    is_only_one: bool  # no other mend could end that
    is_last_resort: bool = False  # it waits until the others for that symptom have been tried


def symptoms_in(comparison: Comparison) -> set[Symptom]:
    return {symptom for each in comparison.differences for symptom in _symptoms(comparison, each)}


def _symptoms(comparison: Comparison, difference: Difference) -> list[Symptom]:
    only_one_side_creates = (difference.verb == CREATE) != (difference.current_action == CREATE)
    is_whole = only_one_side_creates or difference.verb == DESTROY or not difference.attributes
    attributes = ("",) if is_whole else difference.attributes
    return [Symptom(comparison.folder, difference.address, attribute) for attribute in attributes]


def remedies_for(change: ModuleChange, comparisons: Sequence[Comparison]) -> Iterator[Remedy]:
    """Yield what may end the differences of one root, whose workspaces gave these comparisons."""
    old_addresses = {}
    for comparison in comparisons:
        for rename in comparison.renames:
            old, new = change.steps_within(rename.old), change.steps_within(rename.new)
            if old and new:
                old_addresses[new] = old
    for comparison in comparisons:
        if comparison.differences:
            yield from _Diagnosis(change, comparison, old_addresses).remedies()


class _Diagnosis:
    """Traces the differences of one comparison to the variables of one module."""

    def __init__(self, change: ModuleChange, comparison: Comparison, old_addresses: Mapping[Address, Address]) -> None:
        """`old_addresses` has the renamed objects that any workspace has shown, by their steps within the module."""
        self._change = change
        self._old_addresses = old_addresses
        self._comparison = comparison
        self._flows = change.new_flows
        self._defaults = changed_defaults(change)
        destroyed = [change.steps_within(each.address) for each in comparison.differences if each.verb == DESTROY]
        self._destroyed_types = {steps[-1].name.partition(".")[0] for steps in destroyed if steps}

    def remedies(self) -> Iterator[Remedy]:
        change, comparison = self._change, self._comparison
        renamed: set[str] = set()
        for rename in self._renames():
            renamed.update(rename)
            yield Remedy(change, self._moving(rename), Symptom(comparison.folder, rename.old, ""), is_only_one=True)
        for difference in comparison.differences:
            for symptom in _symptoms(comparison, difference) if difference.address not in renamed else ():
                yield from self._remedies_for(difference, symptom)

    def _renames(self) -> Iterator[AddressChange]:
        """Yield the objects that the plans have paired, and the same ones in the call's other instances.

        In an empty workspace nothing is destroyed, so the plans pair nothing there.
        """
        change, comparison = self._change, self._comparison
        paired = {rename.new: rename.old for rename in comparison.renames}
        unpaired = {each.address for each in comparison.differences} - set(paired.values())
        for difference in comparison.differences:
            new = difference.address
            within = change.steps_within(new)
            if new in paired and within and change.steps_within(paired[new]):
                yield AddressChange(paired[new], new)
            elif difference.verb == CREATE and within in self._old_addresses:
                calls = (parse(new, Dialect()) or ())[: len(change.call_path)]
                if (old := spell((*calls, *self._old_addresses[within]))) in unpaired:
                    yield AddressChange(old, new)

    def _remedies_for(self, difference: Difference, symptom: Symptom) -> list[Remedy]:
        steps = self._change.steps_within(difference.address)
        if not steps:  # an output may hand a variable straight to the caller
            mends = self._kept_defaults(self._variables_behind_outputs())
            return [Remedy(self._change, mend, symptom, is_only_one=False) for mend in mends]
        blocks = self._flows.blocks_along(steps)
        if not blocks:
            return []
        if symptom.attribute:
            mends = self._kept_defaults(self._variables_behind_attribute(blocks[-1], symptom.attribute))
        else:
            mends = self._for_whole_object(difference, blocks)
        is_only_one = len(mends) == 1
        return [Remedy(self._change, mend, symptom, is_only_one, mend.kind is MendKind.TURN_OFF) for mend in mends]

    def _for_whole_object(self, difference: Difference, blocks: list[ScopedBlock]) -> list[Mend]:
        resource, scope = blocks[-1]
        variables = self._variables_behind_instances(blocks)
        if difference.verb != CREATE or difference.current_action != NOTHING:
            return self._kept_defaults(variables)
        if resource.labels[0] in self._destroyed_types:
            # It may be a renamed object with a changed default. Once that is kept, the two can be paired.
            return self._kept_defaults(variables | self._flows.variables_behind(resource.all_arguments(), scope))
        switch = switch_among(self._change, variables)
        return self._kept_defaults(variables) + ([switch] if switch else [])

    def _kept_defaults(self, variables: set[str]) -> list[Mend]:
        return [mend for name, mend in self._defaults.items() if name in variables]

    def _variables_behind_instances(self, blocks: list[ScopedBlock]) -> set[str]:
        variables = set()
        for block, scope in blocks:
            if repetition := block.repetition or block.enabled:
                variables |= self._flows.variables_behind([repetition], scope)
        return variables

    def _variables_behind_attribute(self, resource: ScopedBlock, attribute: str) -> set[str]:
        return self._flows.variables_behind(_arguments_setting(resource.block, attribute), resource.scope)

    def _variables_behind_outputs(self) -> set[str]:
        change = self._change
        names = set(change.new.outputs) if change.site.is_unit else {use.name for use in change.site.output_uses}
        for gone in names & change.output_successors.keys():
            names.update(change.output_successors[gone])
        outputs = [block for name, block in change.new.outputs.items() if name in names]
        return self._flows.variables_behind(
            [each for block in outputs for each in block.all_arguments()], change.new.scope
        )

    def _moving(self, rename: AddressChange) -> Mend:
        change = self._change
        old, new = self._as_the_caller_names(rename.old), self._as_the_caller_names(rename.new)
        mend = Mend(MendKind.MOVE_OBJECT, change.module.name, old, new_name=new)
        obstacle = "the file is JSON" if change.site.file.is_json and not change.site.is_unit else ""
        mend = change.edit(mend, change.site.place, f"add a `moved` block from `{old}` to `{new}`", obstacle)
        if change.site.is_unit and mend.kind is MendKind.MOVE_OBJECT:
            return replace(mend, path=change.caller.unit_moves_path, line=1)
        return mend

    def _as_the_caller_names(self, address: str) -> str:
        """Leave out the calls that lead to the caller, as a `moved` block names objects from its own module."""
        outer_calls = self._change.call_path[:-1]
        steps = parse(address, Dialect()) or ()
        return spell(steps[len(outer_calls) :])


def _arguments_setting(resource: Block, attribute: str) -> Iterator[Argument]:
    """Yield the argument of that name, or all that the nested blocks of that name hold."""
    name = attribute if attribute in resource.written else attribute.removesuffix("_all")  # `tags_all` follows `tags`
    if name in resource.arguments:
        yield resource.arguments[name]
    for block in resource.blocks:
        if block.generated_type == name:
            yield from block.all_arguments()
