"""Everything there is to say about one root module, with no download and no network."""

from collections.abc import Iterator, Sequence

from tfwrap.base.errors import TfwrapError, UsageError
from tfwrap.base.versions import Version
from tfwrap.facts.invocation import GUARDED, read_invocation
from tfwrap.facts.version_spec import parse_spec
from tfwrap.language.blocks import Place
from tfwrap.rules.engine import Engine, short
from tfwrap.workflows.choosing import predict_release
from tfwrap.workflows.findings import Reported, RootReport, describe, locate
from tfwrap.workflows.mismatches import lock_mismatch, plan_mismatch
from tfwrap.workflows.named_releases import release_to_check
from tfwrap.workflows.session import Root, Session


def check_root(session: Session, root: Root, *, wanted: str | None, args: Sequence[str] | None) -> RootReport:
    tool, directory = root
    world = session.world
    invocation = None if args is None else read_invocation(args, world, directory)
    report = RootReport(world.shown(directory), tool.name)
    try:
        if invocation:
            root = Root(tool, invocation.directory)
        mismatches = []
        if wanted:
            spec = parse_spec(wanted)
            if spec is None:
                raise UsageError(
                    f"--version {wanted[:60]} names no {tool.title} release that is known; give one in full"
                )
            version = release_to_check(session, root, spec)
            report = report._replace(source="--version", current=_current(session, root))
        else:
            choice = predict_release(session, root, invocation)
            version, report = choice.version, report._replace(source=choice.source)
            mismatches += lock_mismatch(session, root, choice)
        mismatches += plan_mismatch(session, root, invocation, version)
        engine = session.engine(root, invocation)
        if session.complaints(root):
            raise UsageError(session.complaints(root)[0].rpartition("; ")[0])
    except TfwrapError as error:
        return report._replace(error=str(error), misuse=isinstance(error, UsageError))
    guarded = invocation is None or invocation.operation in GUARDED
    findings = [describe(engine, finding, version) for finding in engine.findings(version, notes=True) if guarded]
    findings += [note for note in _observations(engine, version) if note.rule not in session.settings(root).ignore]
    return report._replace(version=str(version), findings=(*mismatches, *findings))


def _current(session: Session, root: Root) -> str:
    try:
        return str(predict_release(session, root).version)
    except TfwrapError:
        return ""


def _observations(engine: Engine, version: Version) -> Iterator[Reported]:
    tool, config, world = engine.tool, engine.context.config, engine.context.world

    def remark(rule: str, severity: str, message: str, place: Place | None = None) -> Reported:
        return Reported(rule, severity, message, f"{tool.title} {version}", place and locate(world, place))

    for place, what in engine.unchecked():
        yield remark("not-checked", "warning", f"not checked: {what}", place)
    for call in config.unknown_calls:
        name = f"{call.caller.path}.module.{call.block.name}".removeprefix(".")
        yield remark(
            "module-not-installed", "note", f"{name} is not installed, so it was not checked", call.block.place
        )
    known = engine.catalogue.releases(tool)
    last = next((release for release in known if release.line == version.line), known[0])
    if version.core > last.core:
        message = f"{tool.title} {version} is newer than the catalogue, which ends at {last}; its faults are not known"
        yield remark("newer-than-catalogue", "note", message)
    allowed = [r for r in reversed(known) if r.line >= (0, 12) and all(each.allows(r) for each in config.requirements)]
    if allowed and (promises := config.root.folder.requirements):
        lacking = [
            (next(release for release in allowed if not gate.affects(tool, release)), gate.title)
            for gate in engine.catalogue.gates
            if gate.affects(tool, allowed[0]) and not gate.affects(tool, allowed[-1]) and gate.severity == "error"
            if any(engine.findings_of(gate, allowed[0]))
        ]
        if lacking:
            needed, feature = max(lacking)
            message = f"required_version allows {allowed[0]}, but {feature} needs {short(needed)} or later"
            yield remark("required-version-too-low", "note", message, promises[0].place)
