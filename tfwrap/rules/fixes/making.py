"""From a finding to the edits that take it away."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, within
from tfwrap.facts.backends.settings import Container
from tfwrap.facts.backends.uses import written_settings
from tfwrap.language.alignment import keep_aligned
from tfwrap.language.blocks import Argument, File
from tfwrap.language.edits import Edit, apply_edits
from tfwrap.language.second_opinion import still_parses
from tfwrap.language.syntax import is_call
from tfwrap.rules import reach
from tfwrap.rules.context import Context
from tfwrap.rules.dependencies import Dependency
from tfwrap.rules.fixes import actions, attributes, gathering, grouping, templates
from tfwrap.rules.fixes.functions import FUNCTIONS
from tfwrap.rules.fixes.site import FixSite, NoFix
from tfwrap.rules.rule import Finding, Owner, Severity, Table

_ACTIONS: dict[str, Callable[[FixSite], list[Edit]]] = {
    "replace": actions.replace,
    "rewrite": actions.rewrite,
    "rename": actions.rename,
    "remove": actions.remove,
    "set": actions.set_arguments,
    "move": grouping.move,
    "expand": templates.expand,
    "wrap": templates.wrap,
    "gather": gathering.gather,
    "function": lambda site: FUNCTIONS[site.fix["function"]](site),
}


class Fix(NamedTuple):
    finding: Finding
    file: File
    edits: tuple[Edit, ...]
    changes_backend: bool  # so that `init` must be run again

    @property
    def title(self) -> str:
        return str(self.finding.rule.fix["title"])

    @property
    def start(self) -> int:
        return min(edit.start for edit in self.edits)

    @property
    def end(self) -> int:
        return max(edit.end for edit in self.edits)


def suits(fix: Table, tool: Tool, version: Version) -> bool:
    """Whether a release can run what the fix writes."""
    return "releases" not in fix or within(version, fix["releases"].get(tool.name, ()))


def make_fix(context: Context, finding: Finding, version: Version) -> Fix:
    """Work out the edits for a finding whose rule has a fix, or raise NoFix."""
    fix, place = finding.rule.fix, finding.hit.place
    if place is None:
        raise NoFix("the finding is not about a place in a file")
    if place.file.is_json:
        raise NoFix("JSON is usually generated, so change what generates it")
    if not suits(fix, context.config.tool, version):
        raise NoFix(f"{context.config.tool.title} {version} does not have the new form")
    if finding.dependency:
        _check_provider_fix(finding, finding.dependency)
    elif _only_may_fail(finding):
        raise NoFix("it only may fail, on values that tfwrap does not know")
    site = FixSite(context, finding.hit, fix, place.file.source)
    container = _backend_container(context, finding)
    if container in (Container.TERRAGRUNT, Container.TERRAGRUNT_GENERATE):
        raise NoFix("Terragrunt reads these settings too, and what it accepts depends on its own release")
    if fix.get("unreached") and site.node.at in _guarded_starts(site.argument):
        raise NoFix("`try` or `can` hides its failure, so mending it would change the value on newer releases")
    if "only" in fix and not re.search(fix["only"], site.text(site.node).decode(errors="replace")):
        raise NoFix("with this value there is more than one way to mend it")
    return Fix(finding, place.file, tuple(_edits(site)), container in (Container.BLOCK, Container.FILE))


def _edits(site: FixSite) -> list[Edit]:
    if site.hit.read:
        return attributes.edit_read(site, site.hit.read)
    return [edit for key, action in _ACTIONS.items() if key in site.fix for edit in action(site)]


def _check_provider_fix(finding: Finding, provider: Dependency) -> None:
    """A provider's schema holds whether or not the code is reached, so an unsure match is fixed too."""
    if not provider.accepts_fix(finding.rule):
        raise NoFix(f"{provider} does not have the new form")
    block = finding.hit.block
    if block and not finding.hit.read and (block.top.overrides or block.file.is_override):
        raise NoFix("an override file changes this block")


def _only_may_fail(finding: Finding) -> bool:
    """True for an unsure match of a built-in error. Code that may be working is not rewritten."""
    rule = finding.rule
    is_built_in_error = rule.owner is Owner.CATALOGUE and rule.severity == Severity.ERROR
    return is_built_in_error and finding.hit.severity != Severity.ERROR


@lru_cache(maxsize=1)  # one argument may hold thousands of findings, which come together
def _guarded_starts(argument: Argument) -> set[int]:
    """Return where each part of an argument starts that is inside a `try` or a `can`."""
    starts = set()
    for node, path in reach.parts(argument.expression):
        if any(is_call(guard.node, "try", "can") for guard in path):
            starts.add(node.at)
    return starts


def _backend_container(context: Context, finding: Finding) -> Container | None:
    """Where the backend setting that a finding is about is written, if it is about one."""
    argument = finding.hit.argument
    if argument is None or argument.block.type != "backend":
        return None
    for part in written_settings(context.evaluator, context.world, context.invocation, context.unit_folder):
        if (part.file.path, part.body.start) == (argument.block.file.path, argument.block.start):
            return part.container
    return None


def fixed_source(source: bytes, fixes: list[Fix]) -> bytes | None:
    """The file with these fixes, which must not overlap. None if that would not parse."""
    edited = apply_edits(source, [edit for fix in fixes for edit in fix.edits])
    return keep_aligned(source, edited) if still_parses(source, edited) else None
