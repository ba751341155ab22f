"""What makes `init` fail on providers, for `check`. The shim leaves these to the binary, which explains them."""

from collections.abc import Iterator

from tfwrap.base.versions import Version, parse_version
from tfwrap.language.blocks import Place
from tfwrap.language.folder import Folder
from tfwrap.objects.provider_constraints import ProviderConstraint, can_be_met, constraints_in
from tfwrap.objects.provider_lock import ProviderLock, read_provider_lock
from tfwrap.objects.provider_lock_faults import lock_faults
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.project.session import Session
from tfwrap.rules.context import Context
from tfwrap.rules.engine import Engine
from tfwrap.rules.rule import Finding, Hit, Rule, RuleKind, Severity

PROVIDER_LOCK_RULE = Rule(
    id="provider-lock",
    title="`init` refuses the provider lock",
    severity=Severity.ERROR,
    affected={},
    kind=RuleKind.PROJECT,
    commands=("init", "plan", "apply", "destroy", "plan-destroy", "refresh"),
    workaround="Mend the entry, or delete it and run `init`.",
)
CONSTRAINTS_RULE = PROVIDER_LOCK_RULE._replace(
    id="provider-constraints",
    title="no version of a provider meets all its constraints",
    workaround="Change one of the constraints, or call a version of the module that agrees with the others.",
)
_Constraints = dict[ProviderSource, list[ProviderConstraint]]


def init_refusals(session: Session, engine: Engine, version: Version) -> list[Finding]:
    context = engine.context
    if context.plan or version.line < (0, 13):  # before 0.13, a provider had no source
        return []
    constraints: _Constraints = {}
    for folder in _folders(session, context, version):
        for each in constraints_in(folder):
            constraints.setdefault(each.source, []).append(each)
    impossible = {source: all_of for source, all_of in constraints.items() if not can_be_met(all_of)}
    # What Terragrunt generates may override a constraint.
    certainty = Severity.WARNING if context.unit_folder else Severity.ERROR
    conflicts = [_conflict(source, all_of).at_most(certainty) for source, all_of in impossible.items()]
    in_lock = []
    if version.line >= (0, 14):
        lock = read_provider_lock(session.world, context.unit_folder or context.config.root.folder.path)
        in_lock = [Hit(place, detail=problem) for place, problem in lock_faults(lock)]
        if not (context.invocation and context.runs("init") and context.invocation.enabled("upgrade")):
            possible = {source: all_of for source, all_of in constraints.items() if source not in impossible}
            in_lock += [hit.at_most(certainty) for hit in _ruled_out(lock, possible)]
    found = list(engine.findings_of(CONSTRAINTS_RULE, version, conflicts))
    return found + list(engine.findings_of(PROVIDER_LOCK_RULE, version, in_lock))


def _folders(session: Session, context: Context, version: Version) -> list[Folder]:
    """From 1.6, `init` also installs the providers of the modules that tests name."""
    root = context.config.root.folder.path
    configs = [context.config]
    for run in context.tests.runs_with_module if version.line >= (1, 6) else ():
        if tested := session.loader.load_test_module(context.config.tool, root, run):
            configs.append(tested)
    return list(dict.fromkeys(module.folder for config in configs for module in config.readable))


def _conflict(source: ProviderSource, constraints: list[ProviderConstraint]) -> Hit:
    """Name only those that it takes to conflict."""
    needed = list(constraints)
    for each in reversed(constraints):
        others = [other for other in needed if other is not each]
        if not can_be_met(others):
            needed = others
    first, *rest = needed
    return Hit(first.place, detail=f"{source.short} {first.constraint.text}", related=_asking(rest))


def _ruled_out(lock: ProviderLock, constraints: _Constraints) -> Iterator[Hit]:
    for source, entry in lock.entries.items():
        version = parse_version(entry.version)
        if version is None or version.pre:
            continue
        if refusing := [each for each in constraints.get(source, ()) if not each.allows(version)]:
            detail = f"{source.short} {version} is locked, and a constraint rules it out"
            workaround = "Run `init -upgrade`, and commit the lock."
            yield Hit(entry.block.place, detail=detail, related=_asking(refusing), workaround=workaround)


def _asking(constraints: list[ProviderConstraint]) -> tuple[tuple[Place, str], ...]:
    return tuple((each.place, f"this asks for {each.constraint.text}") for each in constraints)
