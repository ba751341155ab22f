"""The mends that two versions of a module give with no plan: for inputs and outputs that are renamed or gone."""

from collections.abc import Iterator, Sequence

from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.base.text import series
from tfwrap.language.blocks import Argument, Place
from tfwrap.mending.defaults import changed_defaults
from tfwrap.mending.module_change import ModuleChange


def interface_mends(change: ModuleChange) -> list[Mend]:
    mends = [
        *_of_written_inputs(change),
        *_of_computed_inputs(change),
        *_of_lost_defaults(change),
        *_of_output_uses(change),
        *_of_unit_outputs(change),
    ]
    return list(dict.fromkeys(mends))


def stale_inputs(change: ModuleChange, mends: Sequence[Mend]) -> set[str]:
    """Return the inputs that the call gave, or may have given, and whose values no longer reach the module."""
    gone = change.old.variables.keys() - change.new.variables.keys()
    renamed = {mend.name for mend in mends if mend.kind is MendKind.RENAME_INPUT}
    given = gone if change.site.unknown else gone & change.site.given
    return given - (renamed - change.site.computed.keys())


def _of_written_inputs(change: ModuleChange) -> Iterator[Mend]:
    for argument in change.site.inputs:
        name = argument.name
        if name not in change.old.variables or name in change.new.variables:
            continue
        choices = _free_successors(change, name)
        if len(choices) > 1 or _rivals(change, name):
            yield change.by_hand(name, argument.place, _choice("input", name, choices))
        elif choices:
            renaming = Mend(MendKind.RENAME_INPUT, change.module.name, name, new_name=choices[0])
            yield change.edit(renaming, argument.place, f"rename the input `{name}` to `{choices[0]}`")
        elif not change.site.is_inherited(argument):
            yield _removal(change, argument)


def _free_successors(change: ModuleChange, name: str) -> list[str]:
    return [each for each in change.input_successors[name] if each not in change.site.given]


def _rivals(change: ModuleChange, name: str) -> list[str]:
    """Return the call's other inputs that would take the same new name."""
    choices = _free_successors(change, name)
    others = (change.site.given & change.input_successors.keys()) - {name}
    return [other for other in others if choices and _free_successors(change, other) == choices]


def _removal(change: ModuleChange, argument: Argument) -> Mend:
    removal = Mend(MendKind.REMOVE_INPUT, change.module.name, argument.name, is_removal=True)
    obstacle = "the file is JSON" if argument.block.file.is_json else ""
    return change.edit(removal, argument.place, f"remove the input `{argument.name}`", obstacle)


def _of_computed_inputs(change: ModuleChange) -> Iterator[Mend]:
    """Yield what a person must rename in the parts of a unit's `inputs` that are not written out."""
    site = change.site
    if not (site.computed or site.unknown):
        return
    possible = []
    for name in change.input_successors:
        choices = _free_successors(change, name)
        renaming = f"`{name}` to {_either(choices)}"
        if choices and name in site.computed:
            yield change.by_hand(name, site.computed[name], f"rename the input {renaming}, since it is computed")
        elif choices and name not in site.given:
            possible.append(renaming)
    if possible and site.unknown:
        yield change.by_hand("", site.unknown, f"if the computed inputs have the old name, rename {series(possible)}")


def _of_lost_defaults(change: ModuleChange) -> Iterator[Mend]:
    """Yield the old default of each input that is now required, as no plan can be made without it."""
    required = {name for name, variable in change.new.variables.items() if "default" not in variable.arguments}
    if required - change.site.given and not change.site.unknown:
        yield from (mend for name, mend in changed_defaults(change).items() if name in required)


def _of_output_uses(change: ModuleChange) -> Iterator[Mend]:
    for use in change.site.output_uses:
        if use.name not in change.old.outputs or use.name in change.new.outputs:
            continue
        place = Place(use.argument.block.file, use.node.at)
        choices = change.output_successors[use.name]
        if len(choices) == 1:
            renaming = Mend(MendKind.RENAME_OUTPUT, change.module.name, use.name, new_name=choices[0])
            yield change.edit(renaming, place, f"rename the output `{use.name}` to `{choices[0]}`")
        else:
            yield change.by_hand(use.name, place, _choice("output", use.name, choices))


def _of_unit_outputs(change: ModuleChange) -> Iterator[Mend]:
    """Yield a unit's renamed outputs. Other units read them from its state, so they can follow only after an apply."""
    for name, choices in change.output_successors.items() if change.site.is_unit else ():
        if choices:
            instruction = f"once this is applied, rename `outputs.{name}` to {_either(choices)} in units that read it"
            yield change.by_hand(name, change.site.place, instruction)


def _choice(kind: str, name: str, choices: list[str]) -> str:
    if not choices:
        return f"the {kind} `{name}` is gone, and nothing is seen to take its place"
    return f"the {kind} `{name}` is gone; it may now be {_either(choices)}, so choose by hand"


def _either(names: list[str]) -> str:
    return series([f"`{name}`" for name in names], "or") if names else ""
