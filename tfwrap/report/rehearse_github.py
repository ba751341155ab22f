"""The report of `tfwrap rehearse` as GitHub Actions annotations, each at the line that holds a version."""

import os
from collections.abc import Iterator

from tfwrap.assessment.verdicts import Verdict
from tfwrap.base.text import printable
from tfwrap.base.world import World, repository_top
from tfwrap.report.github import command, summary
from tfwrap.report.outline import text_lines
from tfwrap.report.rehearse import Group, groups, headline, sections
from tfwrap.workflows.revision.results import Review, RootResult

_LEVELS = {Verdict.DIFFERS: "error", Verdict.CANNOT_TELL: "warning", Verdict.AGREES: "notice"}
_MOST_LINES = 30  # of one annotation


def render_annotations(review: Review, world: World) -> str:
    """GitHub shows ten of each level, so roots that share a line share its annotation, and the worst come first."""
    if not review.results:
        return printable(headline(review)) + "\n"
    lines = [line for group in groups(review) for line in _annotations(review, group, world)]
    return "".join(dict.fromkeys(lines))


def _annotations(review: Review, group: Group, world: World) -> Iterator[str]:
    at_line: dict[tuple[str, int], list[RootResult]] = {}
    for result in group.results:
        for each in result.refusals:
            path, line = (world.absolute(each.location.file), each.location.line) if each.location else ("", 0)
            yield command("error", _place(world, path, line) | {"title": each.rule}, summary(each))
        places = {(move.path, move.line): None for move in result.blamed or result.moves} or {("", 0): None}
        for place in () if result.refusals else places:
            at_line.setdefault(place, []).append(result)
    for place, results in at_line.items():
        title = headline(review._replace(results=results))
        items = [item for section in sections(review, Group(results), world)[:-1] for item in section.items]
        lines = list(text_lines(items, depth=0))
        lines[_MOST_LINES:] = ["The job's summary has the rest."] if lines[_MOST_LINES:] else []
        yield command(
            _LEVELS[group.first.verdict],
            _place(world, *place) | {"title": title},
            "\n".join([printable(title), *lines]),
        )


def _place(world: World, path: str, line: int) -> dict[str, object]:
    """GitHub takes a path from the top of the repository, wherever the step runs."""
    if not path:
        return {}
    top = repository_top(world.cwd) or world.cwd
    return {"file": os.path.relpath(path, top).replace(os.sep, "/"), "line": line}
