"""The releases on this machine or on the server, each with what the catalogue knows of it."""

from typing import NamedTuple

from tfwrap.base.tools import Tool
from tfwrap.base.versions import Version, newest_first
from tfwrap.binaries.store import Binary
from tfwrap.project.evidence import Basis, Evidence, coverage
from tfwrap.project.session import Root, Session
from tfwrap.rules.rule import Rule, RuleKind

_FAULTS = (RuleKind.REGRESSION, RuleKind.RELEASE)


class Listed(NamedTuple):
    tool: Tool
    version: Version
    binary: Binary | None
    regressions: list[Rule]
    evidence: Evidence


def list_releases(session: Session, root: Root, *, remote: bool) -> list[Listed]:
    releases = session.releases(root)
    catalogue = session.catalogue(root)
    binaries = releases.machine.binaries()
    versions = releases.listed() if remote else {*binaries, *releases.machine.store.versions()}
    faults = [rule for rule in catalogue.rules if rule.kind in _FAULTS]
    listed = []
    for version in newest_first(versions):
        regressions = [rule for rule in faults if rule.affects(root.tool, version)]
        evidence = Evidence(Basis.RULES, coverage(catalogue, root.tool, version))
        listed.append(Listed(root.tool, version, binaries.get(version), regressions, evidence))
    return listed
