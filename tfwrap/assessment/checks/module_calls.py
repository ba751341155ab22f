"""Whether a version of a module fits its call, as far as its own files tell. It costs a download, and no run."""

from collections.abc import Iterator, Mapping, Sequence

from tfwrap.assessment.checks.constraints import unmet_need
from tfwrap.assessment.reasons import Reason, ReasonKind, Weight
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.language.blocks import Block
from tfwrap.language.folder import Folder
from tfwrap.objects.provider_constraints import constraints_in, normalized
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.rehearsal.failures import Unmet
from tfwrap.versions.module_code import ModuleCode, output_uses
from tfwrap.versions.subjects import Move


def check_call(world: World, name: str, call: Block, caller: Folder, code: ModuleCode) -> Iterator[Reason]:
    """Yield each use of an input or an output that this version lacks, and each input that it now needs."""
    if code.folder.problems or not code.folder.files:
        return
    problems = [
        f"has no input `{input_}` ({argument.place.shown(world)})"
        for input_, argument in call.inputs.items()
        if input_ not in code.variables
    ]
    for variable in code.variables.values():
        if "default" not in variable.arguments and variable.name not in call.inputs:
            problems.append(f"needs the input `{variable.name}` ({call.place.shown(world)})")
    problems += missing_outputs(world, call.name, caller, code)
    yield from (Reason(ReasonKind.DOES_NOT_FIT, Weight.FAULT, text, name) for text in dict.fromkeys(problems))


def missing_outputs(world: World, call_name: str, caller: Folder, code: ModuleCode) -> Iterator[str]:
    for use in output_uses(caller, call_name) if code.folder.files and not code.folder.problems else ():
        if use.is_certain and use.name not in code.outputs:
            yield f"has no output `{use.name}` ({use.argument.place.shown(world)})"


def check_needs(
    move: Move, code: ModuleCode, release: Version, providers: Mapping[ProviderSource, Version], moves: Sequence[Move]
) -> Iterator[Reason]:
    """Yield what this version needs and the root does not have: a newer release, or a newer provider."""
    for folder in code.folders:
        for requirement in folder.requirements:
            if not requirement.allows(release):
                text = f"needs {folder.tool.title} {requirement.constraint.text}, and the root runs {release}"
                yield Reason(ReasonKind.OUTSIDE_BOUND, Weight.LIMIT, text, move.name)
        for each in constraints_in(folder):
            version = providers.get(each.source)
            if version and not each.allows(version) and version < min(each.constraint.mentioned):
                need = Unmet(each.source, tuple(normalized(each.constraint).split(", ")))
                yield unmet_need(need, moves, version, move.name)
