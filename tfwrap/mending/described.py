"""Findings as reports show them, each with its fix if `tfwrap fix` has one for it."""

from collections.abc import Sequence

from tfwrap.base.versions import Version
from tfwrap.project.findings import Reported, describe
from tfwrap.project.session import Root, Session
from tfwrap.rules.engine import Engine
from tfwrap.rules.rule import Finding


def describe_all(
    session: Session,
    root: Root,
    engine: Engine,
    findings: Sequence[Finding],
    version: Version,
    *,
    with_edits: bool = False,
) -> list[Reported]:
    described = [describe(engine, finding, version) for finding in findings]
    # A saved plan holds a copy of the configuration, which no fix can reach.
    if engine.context.plan or not any(finding.rule.fix for finding in findings):
        return described
    from tfwrap.mending.limits import Limits
    from tfwrap.mending.suggestions import suggestion

    limits = Limits(session, root)
    for index, finding in enumerate(findings):
        if finding.rule.fix:
            fix = suggestion(limits, engine.context, finding, version, edits=with_edits)
            described[index] = described[index]._replace(fix=fix)
    return described
