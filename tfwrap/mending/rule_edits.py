"""The edits for a release or a provider that moves. Neither has code to read, so they come from the rules' fixes."""

from collections.abc import Hashable, Mapping, Sequence

from tfwrap.assessment.assessments import Change
from tfwrap.assessment.mends import Mend, MendKind
from tfwrap.base.versions import Version
from tfwrap.mending.limits import Limits
from tfwrap.mending.passes import Applied, Fixed, Goal, Unfixed, fix_root
from tfwrap.mending.sharing import Sharing
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.project.ownership import is_fetched
from tfwrap.project.session import Root, Session
from tfwrap.rules.dependencies import Versions
from tfwrap.versions.editor import Editor
from tfwrap.versions.subjects import ModuleSubject, ProviderSubject, numbered


class RuleEditor:
    def __init__(self, session: Session, editor: Editor, sharing: Sharing) -> None:
        self._session = session
        self._editor = editor
        self._sharing = sharing
        self._fixed: dict[Hashable, Fixed] = {}

    def edits(
        self, change: Change, earlier: Mapping[str, bytes], *, removals: bool
    ) -> tuple[dict[str, bytes], list[Mend]]:
        """Fix what stands in the way of a root's new versions, on top of `earlier`. Return the files and the mends."""
        providers = _new_providers(change)
        if not (providers or change.release_move):
            return {}, []
        tool, release = self._editor.release(change.root, change.moves)
        root = change.root._replace(tool=tool)
        goal = Goal(
            release,
            current=None,
            deprecations=False,
            versions=Versions(providers) if providers else None,
            fixes_release=change.release_move is not None,
            removals=removals,
        )
        # Releases that the same rules affect get the same edits, and a search may screen a hundred of them.
        key = (
            root,
            self._rules_for(root, goal),
            frozenset(providers.items()),
            removals,
            self._sharing.read_by(root, earlier),
        )
        if key not in self._fixed:
            # Every root that shares a file is rehearsed with it, so no fix is refused for another root's sake.
            self._fixed[key] = fix_root(self._session, root, goal, Limits(self._session, root), earlier)
        fixed = self._fixed[key]
        unfixed = self._worth_naming(change, fixed.unfixed)
        return fixed.contents, [*map(_made, fixed.applied), *map(_left, unfixed)]

    def _rules_for(self, root: Root, goal: Goal) -> frozenset[str]:
        catalogue = self._session.catalogue(root)
        rules = [*catalogue.rules, *catalogue.gates] if goal.fixes_release else []
        return frozenset(rule.id for rule in rules if rule.fix and rule.affects(root.tool, goal.version))

    def _worth_naming(self, change: Change, unfixed: Sequence[Unfixed]) -> list[Unfixed]:
        """Name a rule once for each fetched file, and not at all when modules move, as that file may be replaced."""
        fetched = [each for each in unfixed if is_fetched(self._session.world, change.root, each.path)]
        own = [each for each in unfixed if each not in fetched]
        if any(isinstance(move.subject, ModuleSubject) for move in change.own_moves):
            return own
        firsts = {(each.rule, each.path): each for each in reversed(fetched)}
        return [*own, *reversed(firsts.values())]


def _new_providers(change: Change) -> dict[ProviderSource, Version]:
    versions = {}
    for move in change.own_moves:
        if isinstance(move.subject, ProviderSubject) and (version := numbered(move.new)):
            versions[move.subject.source] = version
    return versions


def _made(fix: Applied) -> Mend:
    return Mend(
        MendKind.RULE,
        subject="",
        name=fix.rule,
        text=fix.title,
        path=fix.path,
        line=fix.line,
        is_removal=fix.only_removes,
        resource=fix.resource,
        changes_backend=fix.changes_backend,
    )


def _left(fix: Unfixed) -> Mend:
    text = f"{fix.change}, since {fix.reason}"
    return Mend(MendKind.BY_HAND, subject="", name=fix.rule, text=text, path=fix.path, line=fix.line)
