"""Whether enough is known of a release to take it."""

from collections.abc import Iterable, Iterator

from tfwrap.assessment.reasons import Proof, Reason, ReasonKind, Weight
from tfwrap.base.versions import Version
from tfwrap.project.evidence import Coverage
from tfwrap.selection.objections import UnknownMajor, awaits_patch, patched_lines


def check_coverage(known: Coverage) -> Iterator[Reason]:
    if known.major_known and not known.line_known:
        text = f"was not rehearsed, and the catalogue does not know its minor version (it ends at {known.end})"
        yield Reason(ReasonKind.NO_EVIDENCE, Weight.CAUTION, text, settled_by=Proof.RUN)


def check_due(known: Coverage, offered: Iterable[Version]) -> Iterator[Reason]:
    """Yield why tfwrap would not propose a release yet. Someone who has moved to it has made that choice."""
    if not known.major_known:
        yield Reason(ReasonKind.UNKNOWN_MAJOR, Weight.CAUTION, str(UnknownMajor(known.version.major)))
    if not known.version.patch and (waiting := awaits_patch(known.version, patched_lines(offered))):
        yield Reason(ReasonKind.AWAITS_PATCH, Weight.DOUBT, str(waiting))
