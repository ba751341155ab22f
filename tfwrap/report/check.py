"""What `check` found, for a terminal or a log."""

from collections import Counter
from collections.abc import Sequence

from tfwrap.base.text import counted, printable
from tfwrap.base.tools import BY_NAME
from tfwrap.project.findings import Location, Reported
from tfwrap.report import table, text
from tfwrap.rules.rule import SEVERITIES, Severity
from tfwrap.workflows.check.run import Readiness, RootReport
from tfwrap.workflows.check.waived import NOT_INSTALLED, TOO_NEW

_IN_THE_EVIDENCE = (NOT_INSTALLED, TOO_NEW)  # notes that the evidence line already gives


def render(reports: Sequence[RootReport], *, colour: bool, quiet: bool) -> str:
    """Each root's name, then its findings. With `quiet`, only errors and warnings."""
    parts = []
    shown: set[Reported] = set()
    for report in reports:
        listed = [finding for finding in report.findings if not finding.folded]
        if quiet:
            listed = [finding for finding in listed if finding.severity != Severity.NOTE]
        if report.error or (quiet and not listed):
            continue
        release = f"{BY_NAME[report.tool].title} {report.version}"
        parts.append(printable(f"{report.directory}: {_counts(listed) or 'no findings'} on {release}") + "\n")
        if not quiet:
            parts.append(f"  {printable(_evidence(report))}\n")
        fresh = [finding for finding in listed if finding not in shown]
        shown.update(fresh)
        if len(fresh) < len(listed):
            parts.append(f"  {counted(len(listed) - len(fresh), 'finding')} in shared files, shown above\n")
        if fresh:
            parts.append("\n" + text.render(fresh, colour=colour, chosen_by=report.source))
    if not quiet:
        parts += [notes(reports), totals(reports)]
    return "".join(parts)


def render_table(reports: Sequence[RootReport], *, width: int | None, quiet: bool) -> str:
    """One row for each root, for a question about one release."""
    listed = [report for report in reports if not quiet or report.readiness is not Readiness.READY]
    rows = [("root", "release now", "verdict", "reason"), *map(_row, listed)]
    if quiet:
        return table.plain(rows, width) if listed else ""
    known = dict.fromkeys(str(report.evidence.coverage) for report in reports if report.evidence)
    return table.plain(rows, width) + "\n" + "".join(f"{line}\n" for line in known) + totals(reports)


def notes(reports: Sequence[RootReport], *, beside_evidence: bool = True) -> str:
    """Fold the notes that someone might act on into one line. Empty if there are none."""
    folded = [each for report in reports for each in report.findings if each.folded and not each.is_routine]
    places: dict[str, set[Location | None]] = {}
    for finding in folded:
        if not (beside_evidence and finding.rule in _IN_THE_EVIDENCE):
            places.setdefault(finding.rule, set()).add(finding.location)
    if not places:
        return ""
    names = [f"{rule} ({_where(locations)})" if any(locations) else rule for rule, locations in places.items()]
    return printable(f"notes: {', '.join(names)}; `--format json` has them in full") + "\n"


def _where(locations: set[Location | None]) -> str:
    first, *others = filter(None, locations)
    return counted(len(others) + 1, "place") if others else f"{first.file}:{first.line}"


def totals(reports: Sequence[RootReport]) -> str:
    counts = Counter(report.readiness for report in reports)
    findings = {each for report in reports for each in report.findings if not each.folded}
    roots = ", ".join(f"{counts[readiness]} {readiness}" for readiness in Readiness if counts[readiness])
    parts = [f"{counted(len(reports), 'root')}: {roots}, by the rules alone", _counts(list(findings))]
    extras = {
        "not fully read": sum(bool(report.evidence and report.evidence.unread) for report in reports),
        "waived": len({finding for report in reports for finding in report.waived}),
        "that `tfwrap fix` can fix": sum(finding.fix is not None for finding in findings),
    }
    parts += [f"{count} {what}" for what, count in extras.items() if count]
    return "; ".join(filter(None, parts)) + "\n"


def _counts(findings: Sequence[Reported]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(counted(counts[severity], severity) for severity in reversed(SEVERITIES) if counts[severity])


def _evidence(report: RootReport) -> str:
    line = str(report.evidence)
    if any(finding.rule == NOT_INSTALLED for finding in report.findings):
        line += " (`init` installs modules)"
    return line


def _row(report: RootReport) -> tuple[str, ...]:
    severity = Severity.ERROR if report.failed else Severity.WARNING
    worst = [finding for finding in report.findings if finding.severity == severity]
    worst = sorted(worst, key=lambda each: each.until_init) or [each for each in report.findings if each.until_init]
    reasons = [report.error]
    if worst:
        first = worst[0]
        place = f" ({first.location.file}:{first.location.line})" if first.location else ""
        more = f", and {len(worst) - 1} more" if len(worst) > 1 else ""
        reasons.append(f"{first.rule}{place}: {first.message}{more}")
    elif not report.error:
        reasons.append("no rule matches")
    if report.evidence and report.evidence.unread:
        reasons.append(f"{counted(len(report.evidence.unread), 'module')} not read")
    return report.directory, report.current or "?", report.readiness, "; ".join(filter(None, reasons))
