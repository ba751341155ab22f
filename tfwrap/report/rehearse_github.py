"""The report of `tfwrap rehearse` as GitHub Actions annotations, each at the line that holds a version."""

import os
from collections.abc import Iterator
from dataclasses import replace

from tfwrap.assessment.verdicts import Verdict
from tfwrap.base.text import printable
from tfwrap.base.world import World, repository_top
from tfwrap.report.assessments import Style
from tfwrap.report.github import command
from tfwrap.report.outline import text_lines
from tfwrap.report.rehearse import Alike, groups, headline, sections
from tfwrap.workflows.rehearse.results import Review, RootReview

_LEVELS = {Verdict.DIFFERS: "error", Verdict.CANNOT_TELL: "warning", Verdict.AGREES: "notice"}
_MOST_LINES = 30  # of one annotation


def render_annotations(review: Review, style: Style) -> str:
    """GitHub shows ten of each level, so roots that share a line share its annotation, and the worst come first."""
    if not review.results:
        return printable(headline(review)) + "\n"
    lines = [line for group in groups(review) for line in _annotations(review, group, style)]
    return "".join(dict.fromkeys(lines))


def _annotations(review: Review, group: Alike, style: Style) -> Iterator[str]:
    world = style.world
    at_line: dict[tuple[str, int], list[RootReview]] = {}
    for result in group:
        for each in result.refusals:
            path, line = (world.absolute(each.file), each.line) if each.file else ("", 0)
            yield command(
                "error",
                _place(world, path, line) | {"title": each.rule},
                "\n".join(map(printable, filter(None, [each.message, *each.details, each.workaround]))),
            )
        places = {(move.path, move.line): None for move in result.blamed or result.moves} or {("", 0): None}
        for place in () if result.refusals else places:
            at_line.setdefault(place, []).append(result)
    for place, results in at_line.items():
        title = headline(replace(review, results=results))
        items = [item for section in sections(review, results, style)[:-1] for item in section.items]
        lines = list(text_lines(items, depth=0))
        lines[_MOST_LINES:] = ["The job's summary has the rest."] if lines[_MOST_LINES:] else []
        yield command(
            _LEVELS[group[0].verdict],
            _place(world, *place) | {"title": title},
            "\n".join([printable(title), *lines]),
        )


def _place(world: World, path: str, line: int) -> dict[str, object]:
    """GitHub takes a path from the top of the repository, wherever the step runs."""
    if not path:
        return {}
    top = repository_top(world.cwd) or world.cwd
    return {"file": os.path.relpath(path, top).replace(os.sep, "/"), "line": line}
