"""Whether a value is sensitive, ephemeral or unknown as a whole. Each spreads through expressions alike."""

from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.language.syntax import Node, Reference, traversal

_UNMARKING = {"sensitive": ("nonsensitive", "issensitive"), "ephemeral": ("ephemeralasnull",), "computed": ()}
_MAY_DROP_ARGUMENTS = ("try", "can", "coalesce", "lookup", "length", "type")
_UNKNOWN_UNTIL_APPLY = ("timestamp", "uuid", "bcrypt")


class Marks:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self._known: dict[tuple[str, tuple[str, ...], Scope], bool] = {}

    def has(self, mark: str, node: Node, scope: Scope) -> bool:
        """True only where it is known to."""
        if mark != "computed" and not self.evaluator.config.mentions(mark.encode()):
            return False
        if node.kind == "reference":
            key = mark, node.value, scope
            if key not in self._known:
                self._known[key] = False  # which is what a cycle back to it finds
                self._known[key] = any(
                    self._declared(mark, meaning.value, where)
                    if meaning.kind == "reference"
                    else self.has(mark, meaning, where)
                    for meaning, where in self.evaluator.meanings(node, scope)
                ) or (len(node.value) > 2 and self.has(mark, Reference(node.span, node.value[:-1]), scope))
            return self._known[key]
        parts = node.parts
        match node.kind:
            case "call" if node.value == mark or (mark == "computed" and node.value in _UNKNOWN_UNTIL_APPLY):
                return True
            case "call" if node.value in _UNMARKING[mark] + _MAY_DROP_ARGUMENTS:
                parts = parts[:1] if node.value == "lookup" else ()
            case "attribute" | "splat" if self._declared(mark, traversal(node), scope):
                return True
            case "conditional":
                taken = self.evaluator.value(parts[0], scope)
                parts = (parts[0], parts[1 if taken else 2]) if isinstance(taken, bool) else parts[:1]
            case "for":
                parts = parts[:1]
            case "tuple" | "object":
                parts = ()
        return any(self.has(mark, part, scope) for part in parts)

    def _declared(self, mark: str, names: tuple[str, ...], scope: Scope) -> bool:
        block, rest = scope.folder.target(names)
        if block is None:
            return False
        if mark == "computed":
            return block.type == "resource" and bool(rest) and rest[0] not in block.written
        if block.type == "module" and rest and (child := scope.child(block.name)):
            block = child.folder.named("output", rest[0])
        if block is None:
            return False
        return block.type == mark or (block.type in ("variable", "output") and block.literal(mark) is True)
