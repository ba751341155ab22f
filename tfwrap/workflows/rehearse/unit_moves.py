"""Which sources in Terragrunt's files differ from the base's, and whether tfwrap could work all of those out."""

import json
import os
from collections.abc import Iterator

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import OPENTOFU, STACK_FILE
from tfwrap.facts.module_calls import public_source
from tfwrap.facts.pins import TERRAGRUNT_CONSTRAINT
from tfwrap.facts.terragrunt_file import generated_file
from tfwrap.facts.terragrunt_unit import Unit
from tfwrap.facts.terragrunt_values import UnitFiles
from tfwrap.language.blocks import Argument, Block
from tfwrap.language.folder import Folder
from tfwrap.language.syntax import Literal
from tfwrap.language.values import UNKNOWN
from tfwrap.objects.providers import required_providers
from tfwrap.versions.modules import read_modules, read_stack_sources
from tfwrap.versions.rewrites import Rewrite, replacing
from tfwrap.versions.subjects import UNIT_SOURCE, ModuleSubject, WrittenMove
from tfwrap.workflows.rehearse.module_moves import replacing_value, revision_in
from tfwrap.workflows.rehearse.sides import Side


def unit_moves(base: Side, today: Side) -> Iterator[WrittenMove]:
    """A root that is no unit on one side runs its own files there."""
    old, new = base.session.unit(base.root), today.session.unit(today.root)
    was, now = (unit.source if unit else None for unit in (old, new))
    if UNKNOWN in (was, now) or was == now:
        return
    if old and new and old.local_source and old.local_source == new.local_source:
        return
    subjects = [next((each for each in read_modules(*side) if each.key == UNIT_SOURCE), None) for side in (base, today)]
    yield _source_move(today, subjects, (was, now), new.source_argument if new else None, UNIT_SOURCE)


def refuse_other_program(base: Side, today: Side) -> None:
    """Raise TfwrapError if `terraform_binary` now names another file, whose release only its own machine knows."""
    units = [side.session.unit(side.root) for side in (base, today)]
    settings = [unit.setting("terraform_binary") if unit else None for unit in units]
    was, now = (setting.value if setting else "" for setting in settings)
    if was == now or UNKNOWN in (was, now):
        return
    is_switch_of_tool = base.root.tool != today.root.tool
    if not is_switch_of_tool and not {was, now} <= {"", today.root.tool.command}:
        raise TfwrapError("`terraform_binary` has changed, and tfwrap runs only the release that a pin names; pin it")


def stack_moves(base: Side, today: Side) -> Iterator[WrittenMove]:
    """Yield each unit or inner stack whose `source` has changed."""
    before, after = _stack_sources(base), _stack_sources(today)
    by_path = {argument.block.text_of("path"): value for argument, value in before.values()}
    for name, (argument, value) in after.items():
        _, of_namesake = before.get(name, (argument, value))
        old_value = by_path.get(argument.block.text_of("path"), of_namesake)  # the path is what gives it its state
        if value != old_value and isinstance(value, str) and isinstance(old_value, str):
            read = (read_stack_sources(side.world, side.root, side.root.directory) for side in (base, today))
            subjects = [next((each for each in some if each.template.endswith(f":{name}")), None) for some in read]
            yield _source_move(today, subjects, (old_value, value), argument, name)


def _stack_sources(side: Side) -> dict[str, tuple[Argument, object]]:
    file = UnitFiles(side.world, side.root.directory).open(os.path.join(side.root.directory, STACK_FILE))
    blocks = [block for block in (*file.of("unit"), *file.of("stack")) if "source" in block.arguments] if file else []
    return {
        f"{each.type}.{each.name}": (each.arguments["source"], file and file.value_in(each, "source"))
        for each in blocks
    }


def _source_move(
    today: Side,
    subjects: list[ModuleSubject | None],
    sources: tuple[str | None, str | None],
    argument: Argument | None,
    label: str,
) -> WrittenMove:
    """Units may share the file that holds `source`, so only the version is taken back where that can be done."""
    old, new = subjects
    subject = new or ModuleSubject(root=today.root, current=None, key=UNIT_SOURCE, source=None)
    was, now = (revision_in(source or "") for source in sources)
    is_same_package = bool(was and now and sources[1] and sources[1].replace(now, was) == sources[0])
    if not is_same_package:
        was, now = (public_source(each, today.root.tool) or each if each else "its own files" for each in sources)
    if is_same_package and old and new and old.places and new.places and new.places[0].is_own:
        (place,) = new.places
        if now.replace(place.value, old.places[0].value) == was:
            undo = Rewrite([replacing(today.world, place, old.places[0].value)])
            return WrittenMove(subject, was, now, place.path, place.line, undo, label)
    if argument is None:
        return WrittenMove(subject, was, now, label=label)
    edit = replacing_value(argument, json.dumps(sources[0]).encode())
    return WrittenMove(subject, was, now, edit[0], argument.place.line, Rewrite([edit]) if sources[0] else None, label)


def is_unit_worked_out(unit: Unit) -> bool:
    """True if tfwrap knows all that gives a unit its versions, with no need to run Terragrunt."""
    settings = filter(None, map(unit.setting, (TERRAGRUNT_CONSTRAINT, "terraform_binary")))
    if not unit.has_every_include or unit.source is UNKNOWN or any(each.value is UNKNOWN for each in settings):
        return False
    is_path = isinstance(unit.source, str) and unit.source.startswith((".", os.sep))
    if is_path and unit.local_source is None:
        return False
    return not unit.has_computed_generate and all(map(_generates_no_hidden_version, unit.generate_blocks))


def is_stack_worked_out(side: Side) -> bool:
    """True if each template is a folder on disk. A remote one may take its versions from the stack's `values`."""
    sources = [value for _, value in _stack_sources(side).values()]
    folders = [os.path.join(side.root.directory, each) if isinstance(each, str) else "" for each in sources]
    return all(folder and side.world.is_folder(os.path.normpath(folder)) for folder in folders)


def _generates_no_hidden_version(generate: Block) -> bool:
    """True if the only versions in a generated file are constraints on providers that are written out."""
    path = generate.expression("path")
    if isinstance(path, Literal) and not str(path.value).endswith((*OPENTOFU.suffixes, ".hcl", ".tfvars", ".json")):
        return True
    generated = generated_file(generate)
    if generated is None or "disable" in generate.arguments:
        return False
    folder = Folder("", OPENTOFU, [generated[0]], [])
    written = [entry.text for entry in required_providers(folder).values()]
    written += [block.text_of("version") or b"" for block in folder.of("provider")]
    has_other_versions = folder.of("module") or any(
        "required_version" in block.arguments for block in folder.of("terraform")
    )
    return not has_other_versions and not any(b"${" in text or b"%{" in text for text in written)
