"""Whether a value is sensitive, ephemeral or unknown as a whole. Each spreads through expressions alike."""

from enum import StrEnum

from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.syntax import (
    Attribute,
    Conditional,
    For,
    FunctionCall,
    Names,
    Node,
    Object,
    Opaque,
    Reference,
    Splat,
    Tuple,
    traversal,
)


class Mark(StrEnum):
    SENSITIVE = "sensitive"
    EPHEMERAL = "ephemeral"
    COMPUTED = "computed"  # unknown until apply


_MARKING = {
    Mark.SENSITIVE: ("sensitive",),
    Mark.EPHEMERAL: (),
    Mark.COMPUTED: ("timestamp", "uuid", "bcrypt"),
}
_UNMARKING = {
    Mark.SENSITIVE: ("nonsensitive", "issensitive"),
    Mark.EPHEMERAL: ("ephemeralasnull",),
    Mark.COMPUTED: (),
}
_MAY_DROP_ARGUMENTS = ("try", "can", "coalesce", "length", "type")


class Marks:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self._certain: dict[tuple[Mark, Names, Scope], bool] = {}
        self._possible: dict[tuple[Mark, Names, Scope], bool] = {}

    def has(self, mark: str, node: Node, scope: Scope) -> bool:
        """True if the value is known to have the mark."""
        return self._is_used(Mark(mark)) and self._has(Mark(mark), node, scope)

    def lacks(self, mark: str, node: Node, scope: Scope) -> bool:
        """True only where nothing in the configuration could give it the mark."""
        if not self._is_used(Mark(mark)) or isinstance(node, Tuple | Object):
            return True
        if isinstance(node, Reference):
            found = self.evaluator.definition(node.names, scope)
            is_whole_local = node.names[0] == "local" and found is not None and not found.rest
            if found and is_whole_local and isinstance(found.argument.expression, Tuple | Object):
                return True
        return not self._may_hold(Mark(mark), node, scope)

    def _is_used(self, mark: Mark) -> bool:
        return mark is Mark.COMPUTED or self.evaluator.config.uses_mark(mark)

    def _has(self, mark: Mark, node: Node, scope: Scope) -> bool:
        match node:
            case Reference():
                return self._reference_has(mark, node, scope)
            case FunctionCall() if node.name in _MARKING[mark]:
                return True
            case Attribute() | Splat() if self._is_declared(mark, traversal(node), scope):
                return True
        return any(self._has(mark, part, scope) for part in self._parts_that_pass_on(mark, node, scope))

    def _parts_that_pass_on(self, mark: Mark, node: Node, scope: Scope) -> tuple[Node, ...]:
        match node:
            case FunctionCall(name="lookup"):
                return node.arguments[:1]
            case FunctionCall() if node.name in _UNMARKING[mark] + _MAY_DROP_ARGUMENTS:
                return ()
            case Conditional():
                holds = self.evaluator.truth(node.condition, scope)
                taken = () if holds is None else (node.branch(holds),)
                # Whether a sensitive condition marks the result depends on the release.
                return taken if mark is Mark.SENSITIVE else (node.condition, *taken)
            case For():
                return (node.source,)
            case Tuple() | Object():
                return ()
        return node.parts

    def _reference_has(self, mark: Mark, node: Reference, scope: Scope) -> bool:
        key = mark, node.names, scope
        if key not in self._certain:
            self._certain[key] = False  # which is what a cycle back to it finds
            found = self._meaning_has(mark, node, scope)
            if not found and len(node.names) > 2:  # an attribute has the marks of its object
                found = self._reference_has(mark, node.with_names(node.names[:-1]), scope)
            self._certain[key] = found
        return self._certain[key]

    def _meaning_has(self, mark: Mark, node: Reference, scope: Scope) -> bool:
        for meaning, where in self.evaluator.meanings(node, scope):
            if isinstance(meaning, Reference):
                if self._is_declared(mark, meaning.names, where):
                    return True
            elif self._has(mark, meaning, where):
                return True
        return False

    def _may_hold(self, mark: Mark, node: Node, scope: Scope) -> bool:
        """Whether the mark is on anything that goes into the value. A branch that is not taken still gives its own."""
        match node:
            case Opaque():
                return True
            case FunctionCall() if node.name in _MARKING[mark] + _UNMARKING[mark]:
                return node.name in _MARKING[mark]
            case Attribute() | Splat() if self._is_declared(mark, traversal(node), scope):
                return True
            case Reference():
                key = mark, node.names, scope
                if key not in self._possible:
                    self._possible[key] = False
                    self._possible[key] = self._reference_may_hold(mark, node, scope)
                return self._possible[key]
        return any(self._may_hold(mark, part, scope) for part in node.parts)

    def _reference_may_hold(self, mark: Mark, node: Reference, scope: Scope) -> bool:
        if self._is_declared(mark, node.names, scope):
            return True
        found = self.evaluator.definition(node.names, scope)
        return found is not None and self._may_hold(mark, found.argument.expression, found.scope)

    def _is_declared(self, mark: Mark, names: Names, scope: Scope) -> bool:
        block, rest = scope.folder.target(names)
        if block is None:
            return False
        if mark is Mark.COMPUTED:
            return block.type == "resource" and bool(rest) and rest[0] not in block.written
        if block.type == "module" and rest and (child := scope.child(block.name)):
            block = child.folder.named("output", rest[0])
        if block is None:
            return False
        return block.type == mark or (block.type in ("variable", "output") and block.is_true(mark))
