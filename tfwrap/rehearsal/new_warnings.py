"""The warnings that the candidate's plan gives and the baseline's does not."""

import os
import re
from collections.abc import Iterable, Sequence

from tfwrap.rehearsal.diagnostics import Printed
from tfwrap.rehearsal.failures import Diagnostic, Secrets, cleaned, heading_only

_DEPRECATION = re.compile(r"deprecat", re.I)
_OF_A_CHECK = "Check block assertion"  # the plans' own checks are compared

Code = tuple[str, str, str]


def new_warnings(current: Sequence[Printed], candidate: Sequence[Printed], secrets: Secrets) -> tuple[Diagnostic, ...]:
    """Return them without values, deprecations first.

    A warning is known by the code that it is about, since lines shift and a release may reword its summary.
    """
    before = _by_code(current)
    unlisted = {warning.summary for warning in current if warning.stands_for_more}
    found = []
    for code, warnings in _by_code(candidate).items():
        old = {warning.summary for warning in before.get(code, ())}
        new = {warning.summary for warning in warnings}
        is_reworded = any(code) and len(new) <= len(old)
        fresh = set() if is_reworded else new - old - unlisted
        found += [warning for warning in warnings if warning.summary in fresh]
    found.sort(key=lambda warning: (not _is_deprecation(warning), warning.path, warning.line))
    # Any other warning's detail may quote the state or a provider's answer.
    shown = dict.fromkeys(warning if _is_deprecation(warning) else heading_only(warning) for warning in found)
    return tuple(dict.fromkeys(cleaned(warning, secrets) for warning in shown))


def _by_code(warnings: Iterable[Printed]) -> dict[Code, list[Printed]]:
    found: dict[Code, list[Printed]] = {}
    for warning in warnings:
        if not warning.summary.startswith(_OF_A_CHECK):
            code = os.path.dirname(warning.path), warning.block, "".join(warning.source_line.split())
            found.setdefault(code, []).append(warning)
    return found


def _is_deprecation(warning: Printed) -> bool:
    return _DEPRECATION.search(f"{warning.summary} {warning.detail}") is not None
