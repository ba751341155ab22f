"""The checks of a set-up."""

import os
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.text import without_credentials
from tfwrap.base.tools import TOOLS
from tfwrap.base.versions import newest_first
from tfwrap.binaries.system import is_ours, on_path
from tfwrap.facts.pins import Pin, pins
from tfwrap.project.choosing import lock_candidate, predict_release
from tfwrap.project.evidence import NEWER_CATALOGUE, catalogue_end, coverage
from tfwrap.project.session import Root, Session


class Health(StrEnum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"


class Checkup(NamedTuple):
    health: Health
    subject: str
    text: str


Results = Iterator[tuple[Health, str]]


def examine(session: Session, root: Root) -> Iterator[Checkup]:
    checks: dict[str, Callable[[Session, Root], Results]] = {
        "shim": _shim,
        "server": _server,
        "pins": _pins,
        "release": _release,
        "catalogue": _catalogue,
        "settings": _settings,
        "binaries": _binaries,
    }
    for subject, check in checks.items():
        try:
            results = list(check(session, root))
        except TfwrapError as error:
            results = [(Health.PROBLEM, str(error))]
        for health, text in results:
            yield Checkup(health, subject, text)


def _shim(session: Session, root: Root) -> Results:
    found = list(on_path(session.world, root.tool))
    ours = next(filter(is_ours, found), None)
    if ours is None:
        advice = "unless you use an alias, run `tfwrap setup`"
        yield Health.NOTE, f"no tfwrap shim for {root.tool.command} is on PATH; {advice}"
        return
    first = found[0]
    if ours != first:
        advice = f"put {os.path.dirname(ours)} first on PATH"
        if f"{os.sep}mise{os.sep}installs{os.sep}" in first:
            advice = f"`mise activate` puts it back, so set MISE_DISABLE_TOOLS={root.tool.name}"
        yield Health.PROBLEM, f"{ours} is shadowed by {first}; {advice}"
        return
    first_line = (session.world.read(ours) or b"").partition(b"\n")[0]
    interpreter = first_line.removeprefix(b"#!").partition(b" ")[0]
    if first_line.startswith(b"#!") and not os.path.exists(interpreter):
        yield Health.PROBLEM, f"{ours} names a Python that is gone; run `tfwrap setup` again"
    else:
        yield Health.OK, f"{ours} is first on PATH"


def _server(session: Session, root: Root) -> Results:
    settings, releases = session.settings(root), session.releases(root)
    if settings.without_server:
        yield Health.NOTE, "tfwrap is set to be offline"
        return
    where = without_credentials(settings.mirror or root.tool.index_url)
    try:
        newest = newest_first(releases.listed())[0]
    except TfwrapError as error:
        raise TfwrapError(f"{where} is unreachable: {error}") from None
    releases.server.release(newest)
    yield Health.OK, f"{where} offers {newest}, with a trusted signature"


def _pins(session: Session, root: Root) -> Results:
    found = list(pins(session.world, root.tool, root.directory))
    if not found:
        yield Health.OK, "there is none"
        return
    first, *others = found
    yield Health.OK, f"{first} decides"
    for other in others:
        if _agree(first, other):
            continue
        # Overriding a pin from further up, or by a variable or a local file, is what those are for.
        beside = first.path and os.path.dirname(first.path) == os.path.dirname(other.path)
        if beside and ".local." not in os.path.basename(first.path):
            yield Health.PROBLEM, f"{first} conflicts with {other}"
        else:
            yield Health.NOTE, f"{first} overrides {other}"


def _agree(one: Pin, other: Pin) -> bool:
    if one.spec.exact:
        return other.spec.allows(one.spec.exact)
    if other.spec.exact:
        return one.spec.allows(other.spec.exact)
    return one.spec.text == other.spec.text


def _release(session: Session, root: Root) -> Results:
    choice = predict_release(session, root)
    yield Health.OK, f"{root.tool.title} {choice.version}, from {choice.source}"
    lock = lock_candidate(session, root)
    if lock and lock.version != choice.version:
        yield Health.PROBLEM, f"{lock.source} has {lock.version}; run `tfwrap lock`"
    for finding in session.engine(root).errors(choice.version):
        place = finding.hit.place
        lead = f"{place.shown(session.world)}: " if place else ""
        yield Health.PROBLEM, f"{lead}{finding.message}; see `tfwrap check`"


def _catalogue(session: Session, root: Root) -> Results:
    catalogue = session.catalogue(root)
    end = catalogue_end(catalogue, root.tool)
    yield Health.OK, f"it ends at {root.tool.title} {end}. {NEWER_CATALOGUE}"
    offered = session.releases(root).last_listed()
    for version in newest_first(offered):
        if not version.pre and not coverage(catalogue, root.tool, version).known:
            yield Health.NOTE, f"the server offers {version}, whose faults are not known"
            return


def _settings(session: Session, root: Root) -> Results:
    for complaint in dict.fromkeys(session.complaints(root)):
        yield Health.PROBLEM, complaint
    for problem in session.catalogue(root).policy_problems:
        yield Health.PROBLEM, f"the policy cannot be read: {problem}"
    checks = session.settings(root).checks
    if checks != "on":
        yield Health.NOTE, f"checks are set to {checks}"
    home = session.world.writable_home
    if home:
        yield Health.OK, f"tfwrap writes to {home}"
    else:
        yield Health.PROBLEM, "there is no folder to write to; set TFWRAP_HOME"


def _binaries(session: Session, root: Root) -> Results:
    sound = 0
    for tool in TOOLS:
        store = session.releases(root._replace(tool=tool)).machine.store
        for version in newest_first(store.versions()):
            if all(store.inspect(folder, version, thorough=True) for folder in store.folders(version)):
                sound += 1
            else:
                advice = f"run `tfwrap uninstall --tool {tool.name} {version}`"
                yield Health.PROBLEM, f"{tool.title} {version} is damaged; {advice}"
    yield Health.OK, f"{sound} in the store match their receipts"
