"""What an upgrade means for the state, and the commands to run after it."""

import shlex
from collections.abc import Iterator, Sequence

from tfwrap.assessment.assessments import Assessment, ReadingRoot
from tfwrap.base.text import counted, series
from tfwrap.base.tools import OPENTOFU, TOOLS
from tfwrap.facts.state_formats import Incompatibility
from tfwrap.project.evidence import some_of
from tfwrap.report.outline import Item
from tfwrap.report.trials import init_items
from tfwrap.versions.provider_locks import Platforms
from tfwrap.versions.subjects import ProviderSubject, ReleaseSubject, SubjectKind, version_in
from tfwrap.workflows.upgrade.results import MoveResult


def in_root(name: str) -> str:
    return "" if name == "." else f" in {name}"


def state_items(result: MoveResult) -> Iterator[Item]:
    if types := unreadable_types(result):
        yield Item(
            f"there is no way back: once {result.target} has applied, {result.current} cannot read "
            f"{some_of(tuple(types))} in the state"
        )
    if result.kind is not SubjectKind.RELEASE or result.chosen is None:
        return
    target = f"{result.new_tool.title} {result.target}"
    kinds: dict[tuple[str, Incompatibility | None], list[str]] = {}
    for each in result.chosen.assessments:
        if move := each.change.release_move:
            kinds.setdefault((f"{result.tool.title} {move.old}", each.findings.cannot_go_back), []).append(each.name)
    for (old, problem), sharing in kinds.items():
        where = in_root(some_of(tuple(sharing))) if len(kinds) > 1 else ""
        if problem:
            yield Item(f"once {target} has applied{where}, {old} cannot read the state: {problem.value}")
        else:
            yield Item(f"{old} can still read the state that {target} writes{where}")
    if result.new_tool != result.tool:
        renames = [Item(f"provider {old} becomes {new}") for old, new in result.renamed_providers]
        yield Item(f"the first apply records {result.target} as the state's writer", inner=renames)
    for reader in readers_of(result):
        reads = "reads" if reader.certain else "may read"
        owner = "this state" if reader.producer == "." else f"the state of {reader.producer}"
        moving = "moves too" if reader.root in result.roots else f"runs {reader.release}"
        yield Item(f"{reader.root} {reads} {owner}, and {moving}")


def readers_of(result: MoveResult) -> list[ReadingRoot]:
    assessments = result.deciding.assessments if result.deciding else ()
    return list(dict.fromkeys(reader for each in assessments for reader in each.findings.readers))


def unreadable_types(result: MoveResult) -> list[str] | None:
    """Return the types in the state that a provider's old version could not read again. None if that is not known."""
    found = [trial.comparison.newer_schemas for trial in result.chosen.trials] if result.chosen else []
    provider = next((each.source.short for each in result.subjects if isinstance(each, ProviderSubject)), None)
    if provider is None or not found:
        return None
    types = sorted({name for each in found for source, name in each or () if source == provider})
    return types if types or None not in found else None


def platform_items(result: MoveResult) -> Iterator[Item]:
    narrowings: dict[tuple[Platforms, Platforms], list[str]] = {}
    for entry in result.narrowed:
        narrowings.setdefault((entry.before, entry.after), []).append(entry.path)
    for (before, after), paths in narrowings.items():
        had = "every platform" if before.has_archives and not after.has_archives else str(before.unpacked)
        yield Item(
            f"the new entry in {some_of(tuple(paths))} covers {counted(after.unpacked, 'platform')}, and the old one "
            f"covered {had}; name yours in the setting `platforms`, or run `{result.tool.command} providers lock`"
        )


def pins_left(result: MoveResult) -> list[str]:
    """Return the pins that must move too and that tfwrap does not write, each with how to move it."""
    target = version_in(result.target)
    pins = [
        pin for each in result.subjects if isinstance(each, ReleaseSubject) for pin in each.pins if pin.changed_with
    ]
    stale = [pin for pin in pins if target and (result.new_tool != result.tool or not pin.spec.allows(target))]
    return list(dict.fromkeys(f"{pin.source}, with {pin.changed_with}" for pin in stale))


def own_steps(result: MoveResult) -> Iterator[Item]:
    """Yield the steps that one move calls for, apart from `init`."""
    if result.apply_first:
        yield _apply_first(".".join(map(str, result.apply_first)))
    for pin in pins_left(result):
        yield Item(f"also move the pin in {pin}")
    if result.target and result.new_tool != result.tool:
        yield from _steps_of_switch(result)


def init_steps(final: Sequence[Assessment]) -> Iterator[Item]:
    """Say where `init` must run before the next plan, given the last assessment of each root that changes."""
    edited = [each.name for each in final if any(mend.changes_backend for mend in each.mends)]
    if edited:
        where = in_root(series(edited))
        yield Item(f"a fix changed the backend{where}, so run `init -reconfigure`; the state stays where it is")
    for tool in TOOLS:
        trials = []
        is_unrehearsed = False
        for each in (
            each for each in final if each.after and each.after.program.tool == tool and each.name not in edited
        ):
            is_switch = each.change.root.tool != tool  # whose own steps begin with `init`
            trials += [trial for trial in each.trials if trial.comparison.needs_reconfigure or not is_switch]
            is_unrehearsed |= not each.trials
        if is_unrehearsed:
            yield Item(f"run `{tool.command} init` wherever something moved")
        yield from init_items(trials, tool.command)


def _apply_first(line: str) -> Item:
    advice = []
    if line == "0.13":
        command = "terraform state replace-provider -- -/NAME hashicorp/NAME"
        advice.append(Item(f"if `init` cannot find a provider -/NAME, as with a mirror, first run `{command}`"))
    return Item(
        f"no later release can use the state until {line} has applied to it: in each root and workspace run "
        f"`terraform {line}upgrade`, `terraform init` and `terraform apply`, and then `tfwrap upgrade` again",
        inner=advice,
    )


def _steps_of_switch(result: MoveResult) -> Iterator[Item]:
    old, new = result.tool.command, result.new_tool.command
    yield Item(f"run `{new} init`, and before any apply keep a copy of the state: `{new} state pull > backup.tfstate`")
    yield Item("check that .terraform.lock.hcl has the same provider versions as before, and commit it")
    if result.new_tool != OPENTOFU:
        yield from _replace_providers(new, result.renamed_providers, "before the first plan, run")
    yield Item(f"run `{new}` in place of `{old}` in scripts and pipelines")
    if result.has_units:
        yield Item(f"where Terragrunt is given TG_TF_PATH, set it to {new}")
    steps = [Item(f"revert the changes to {some_of((*result.files, '.terraform.lock.hcl'))}")]
    if result.new_tool == OPENTOFU:
        backwards = [(after, before) for before, after in result.renamed_providers]
        steps += _replace_providers(old, backwards, "if OpenTofu has applied, run")
    steps.append(Item(f"run `{old} init` and `{old} plan`; this works while you use nothing that {old} lacks"))
    yield Item("to go back:", inner=steps)


def _replace_providers(command: str, renames: Sequence[tuple[str, str]], lead: str) -> Iterator[Item]:
    for old, new in renames:
        yield Item(f"{lead} `{shlex.join([command, 'state', 'replace-provider', old, new])}`")
