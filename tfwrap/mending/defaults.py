"""The mends that give a call a new input: an old default that is kept, or a new switch that is turned off."""

from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.language.blocks import Block
from tfwrap.language.values import UNKNOWN
from tfwrap.mending.module_change import ModuleChange
from tfwrap.versions.module_code import ModuleCode


def changed_defaults(change: ModuleChange) -> dict[str, Mend]:
    """Return a mend for each input that the call leaves to a default which has changed, by the input's new name."""
    mends = {}
    for old_name, old in change.old.variables.items():
        names = [old_name] if old_name in change.new.variables else change.input_successors[old_name]
        if len(names) != 1 or "default" not in old.arguments or not change.site.given.isdisjoint([old_name, *names]):
            continue
        new = change.new.variables[names[0]]
        if _default(change.old, old) != _default(change.new, new):
            is_sensitive = old.is_true("sensitive") or new.is_true("sensitive")
            mends[new.name] = _setting(change, MendKind.KEEP_DEFAULT, new, _default_text(old), is_sensitive)
    return mends


def switch_among(change: ModuleChange, names: set[str]) -> Mend | None:
    """Turn off the new switch, of these variables, that governs the fewest blocks. Two as likely give no mend."""
    renamed = {name for successors in change.input_successors.values() for name in successors}
    new_names = change.new.variables.keys() - change.old.variables.keys() - renamed - change.site.given
    reach = {}
    for name in names & new_names:
        if change.new.variables[name].literal("default") is True:
            reach[name] = len({sink.block for sink in change.new_flows.sinks[name] if sink.block.type != "data"})
    narrowest = [name for name, count in reach.items() if count == min(reach.values())]
    if len(narrowest) != 1:
        return None
    return _setting(change, MendKind.TURN_OFF, change.new.variables[narrowest[0]], "false", is_sensitive=False)


def _default(code: ModuleCode, variable: Block) -> object:
    """Return a default in a form to compare: its value with its type, as `1 == True`, or else its words."""
    written = variable.arguments.get("default")
    if written is None:
        return UNKNOWN
    value = code.evaluator.value(written.expression, code.scope)
    return written.text.split() if value is UNKNOWN else (type(value), value)


def _default_text(variable: Block) -> str:
    return (variable.text_of("default") or b"").decode(errors="replace")


def _setting(change: ModuleChange, kind: MendKind, variable: Block, value: str, is_sensitive: bool) -> Mend:
    name = variable.name
    new_default = _default_text(variable)
    mend = Mend(kind, change.module.name, name, value=value, new_default=new_default, is_sensitive=is_sensitive)
    instruction = f"give `{name}` its old default" if is_sensitive else f"set `{name} = {' '.join(value.split())}`"
    return change.edit(mend, change.site.place, instruction, change.site.why_no_new_input)
