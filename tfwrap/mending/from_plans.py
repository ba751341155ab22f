"""The mends that a plan's differences call for: an old default, a switch that is turned off, and `moved` blocks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.values import UNKNOWN
from tfwrap.mending.callers import why_no_new_input
from tfwrap.mending.interface import ModuleChange
from tfwrap.objects.address import Address, Dialect, parse, spell
from tfwrap.rehearsal.comparison import Comparison
from tfwrap.rehearsal.differences import Difference
from tfwrap.rehearsal.plans import CREATE, DESTROY, NOTHING
from tfwrap.versions.module_code import ModuleCode

Symptom = tuple[str, str]  # an address, and the attribute that differs; none if the object comes or goes


class Remedy(NamedTuple):
    mend: Mend
    symptom: Symptom  # that it may end
    is_only_one: bool  # no other mend could end that


def symptoms_in(comparisons: Iterable[Comparison]) -> set[Symptom]:
    return {(each.address, name) for found in comparisons for each in found.differences for name in _attributes(each)}


def _attributes(difference: Difference) -> tuple[str, ...]:
    comes_or_goes = (
        CREATE in (difference.verb, difference.current_action) and difference.verb != difference.current_action
    )
    return ("",) if comes_or_goes or difference.verb == DESTROY else difference.attributes or ("",)


def remedies(change: ModuleChange, comparison: Comparison) -> Iterator[Remedy]:
    renamed = {address for pair in comparison.renames for address in pair}
    for old, new in comparison.renames:
        steps = [_within(change, address) for address in (old, new)]
        if steps[0] and steps[1]:
            yield Remedy(_moving(change, old, new), (old, ""), is_only_one=True)
    defaults = _changed_defaults(change)
    destroyed = {_type_of(each.address) for each in comparison.differences if each.verb == DESTROY}
    for difference in (each for each in comparison.differences if each.address not in renamed):
        steps_within = _within(change, difference.address)
        calls, block, scope = change.flows.located(steps_within) if steps_within else ([], None, change.new.scope)
        for attribute in _attributes(difference) if block else ():
            assert block is not None
            read = _read_by(change, calls, block, scope, attribute)
            if difference.verb == CREATE and block.labels[0] in destroyed:  # it may be a rename, with other values
                read |= change.flows.variables_behind(block.all_arguments(), scope)
            found = [defaults[name] for name in sorted(read & defaults.keys())]
            if (
                not found
                and difference.verb == CREATE
                and difference.current_action == NOTHING
                and block.labels[0] not in destroyed
            ):
                found = list(_switch(change, read))
            yield from (Remedy(mend, (difference.address, attribute), len(found) == 1) for mend in found)
    for difference in (each for each in comparison.differences if not _within(change, each.address)):
        used = {use.name for use in change.caller.output_uses(change.session, change.module.root)}
        outputs = [block for name, block in change.new.outputs.items() if name in used or change.caller.root]
        read = change.flows.variables_behind(
            [each for block in outputs for each in block.all_arguments()], change.new.scope
        )
        for name in sorted(read & defaults.keys()):  # the value may come straight from a variable
            yield Remedy(defaults[name], (difference.address, _attributes(difference)[0]), is_only_one=False)


def _type_of(address: str) -> str:
    steps = parse(address, Dialect())
    return steps[-1].name.partition(".")[0] if steps else ""


def _depth(change: ModuleChange) -> int:
    return change.module.key.count(".") + 1 if change.module.call else 0


def _within(change: ModuleChange, address: str) -> Address:
    """Return the steps of an address that lie within the module. There are none if it is not in the module."""
    steps, depth = parse(address, Dialect()) or (), _depth(change)
    is_inside = not depth or ".".join(step.name for step in steps[:depth] if step.kind == "module") == change.module.key
    return (
        steps[depth:]
        if is_inside and steps[depth:] and steps[-1].kind == "resource" and not address.startswith("output.")
        else ()
    )


def _read_by(
    change: ModuleChange, calls: list[tuple[Block, Scope]], block: Block, scope: Scope, attribute: str
) -> set[str]:
    """Return the variables behind one attribute of a resource, or with none, behind its instances."""
    if not attribute:
        repeated = [(each.repetition or each.enabled, within) for each, within in (*calls, (block, scope))]
        return {
            name
            for argument, within in repeated
            if argument
            for name in change.flows.variables_behind([argument], within)
        }
    name = attribute.removesuffix("_all")  # a provider adds its default tags to `tags`
    nested = [argument for inner in block.blocks if inner.generated_type == name for argument in inner.all_arguments()]
    return change.flows.variables_behind([*filter(None, [block.arguments.get(name)]), *nested], scope)


def _changed_defaults(change: ModuleChange) -> dict[str, Mend]:
    """Return a mend for each input that the call leaves to a default which has changed, by its new name."""
    names = {name: name for name in change.old.variables}
    names |= {gone: fresh[0] for gone, fresh in change.successors.items() if len(fresh) == 1}
    mends = {}
    for old_name, name in names.items():
        old, new = change.old.variables[old_name], change.new.variables.get(name)
        is_given = old_name in change.inputs or name in change.inputs
        if (
            new
            and "default" in old.arguments
            and not is_given
            and _default(change.old, old) != _default(change.new, new)
        ):
            mends[name] = _setting(
                change, MendKind.KEEP_DEFAULT, new, old.arguments["default"].text.decode(errors="replace")
            )
    return mends


def _default(code: ModuleCode, variable: Block) -> object:
    written = variable.arguments.get("default")
    value = code.evaluator.value(written.expression, code.scope) if written else UNKNOWN
    return (type(value), value) if value is not UNKNOWN else written and written.text.split()


def _switch(change: ModuleChange, read: set[str]) -> Iterator[Mend]:
    """Yield the new switch that is on by default and governs the fewest resources. Two as likely give none."""
    heirs = {name for names in change.successors.values() for name in names}
    fresh = [
        change.new.variables[name]
        for name in sorted(read - change.old.variables.keys() - heirs - change.inputs.keys())
        if name in change.new.variables
    ]
    sinks = change.flows.sinks()
    reach = {
        each: len({block for block, _ in sinks[each.name] if block.type != "data"})
        for each in fresh
        if each.literal("default") is True
    }
    narrowest = [each for each, count in reach.items() if count == min(reach.values())]
    if len(narrowest) == 1:
        yield _setting(change, MendKind.TURN_OFF, narrowest[0], "false")


def _setting(change: ModuleChange, kind: MendKind, variable: Block, value: str) -> Mend:
    is_sensitive = variable.is_true("sensitive")
    by_hand = (
        f"give `{variable.name}` its old default"
        if is_sensitive
        else f"set `{variable.name} = {' '.join(value.split())}`"
    )
    refusal = why_no_new_input(change.session, change.module.root, change.caller)
    new_default = (variable.text_of("default") or b"").decode(errors="replace")
    mend = change.mend(kind, variable.name, change.place, by_hand, refusal)
    return replace(mend, value=value, new_default=new_default, is_sensitive=is_sensitive)


def _moving(change: ModuleChange, old: str, new: str) -> Mend:
    """A `moved` block names objects from the module that it stands in."""
    origin, destination = (spell((parse(each, Dialect()) or ())[max(_depth(change) - 1, 0) :]) for each in (old, new))
    place = change.place if change.module.call else None
    refusal = "the file is JSON" if place and place.file.is_json else ""
    mend = change.mend(
        MendKind.MOVE_OBJECT, origin, place, f"add a `moved` block from `{origin}` to `{destination}`", refusal
    )
    return replace(mend, new_name=destination)
