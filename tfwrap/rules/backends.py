"""The `backend` key of a trigger, which looks at a backend's settings wherever they are written."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from tfwrap.facts.backends.settings import BackendSettings, BackendUse, Container
from tfwrap.facts.backends.uses import backend_uses
from tfwrap.language import values
from tfwrap.language.blocks import Argument, Block
from tfwrap.language.evaluate import Evaluator, Scope
from tfwrap.rules.context import Context
from tfwrap.rules.patterns import glob
from tfwrap.rules.rule import Hit, Severity, Table, lowest

BlockMatcher = Callable[[Table, Block, Scope, Iterable[Argument]], Iterable[Hit]]
_READING = ("plan", "apply", "refresh", "destroy", "plan-destroy")  # the operations that may read a remote state
_ABOUT_VALUES = ("value", "contains", "anywhere")
_WITHOUT_A_PLACE = {Container.FLAG: "-backend-config sets `{}`", Container.RECORDED: "an earlier `init` set `{}`"}


class Backends:
    def __init__(self, context: Context, matcher: BlockMatcher) -> None:
        self.context = context
        self.matcher = matcher

    def hits(self, trigger: Table, *, validated: bool) -> Iterator[Hit]:
        """Yield the settings that match. `validated` says that the fault shows before the backend starts."""
        for use in self._uses:
            if not glob(trigger["backend"], use.parts[0].backend):
                continue
            if ceiling := self._ceiling(use, validated):
                for hit in self._hits_in(use, trigger):
                    yield hit._replace(severity=lowest(hit.severity, ceiling))

    @cached_property
    def _uses(self) -> list[BackendUse]:
        context = self.context
        return backend_uses(context.evaluator, context.world, context.invocation, context.unit_folder)

    def _hits_in(self, use: BackendUse, trigger: Table) -> Iterator[Hit]:
        by_scope: dict[Scope, list[BackendSettings]] = {}
        for part in use.parts:
            by_scope.setdefault(part.scope, []).append(part)
        if "lacks" in trigger and not (use.complete and len(by_scope) == 1):
            return
        for scope, parts in by_scope.items():
            merged = _merged(use.parts[0].body, parts)
            arguments = list(merged.arguments.values())
            if trigger.keys().isdisjoint(_ABOUT_VALUES):
                # A name is refused even where a later part overrides its value.
                arguments = [argument for part in parts for argument in part.settings.values()]
            for hit in self.matcher(trigger, merged, scope, arguments):
                yield _placed(hit, use)

    def _ceiling(self, use: BackendUse, validated: bool) -> Severity | None:
        """How sure it is that this command meets the backend. None if it does not."""
        invocation = self.context.invocation
        if use.reader is None:
            # Once `init` has passed, a command goes by what was recorded, and may never see a wrong name.
            meets = not validated or invocation is None or invocation.subcommand == "init"
            return Severity.ERROR if meets else None
        validating = invocation is not None and invocation.subcommand == "validate"
        if invocation and invocation.operation not in _READING and not validating:
            return None
        if validated and self._is_constant(*use.reader):
            certain = validating or not self.context.evaluator.runs_remotely
            return Severity.ERROR if certain else Severity.WARNING
        return None if validating else self._ceiling_when_read(*use.reader)

    def _ceiling_when_read(self, block: Block, scope: Scope) -> Severity | None:
        context = self.context
        exists = context.exists(block, scope)
        if exists is False:
            return None
        if exists is None or context.evaluator.runs_remotely:
            return Severity.WARNING
        invocation = context.invocation
        if invocation is None:
            return Severity.ERROR
        if invocation.is_narrowed:
            return Severity.WARNING
        if invocation.operation == "apply" or (invocation.operation == "plan" and self._is_read_early(block, scope)):
            return Severity.ERROR
        return Severity.WARNING

    def _is_read_early(self, block: Block, scope: Scope) -> bool:
        """Whether a remote state is sure to be read by the plan. If not, the read may wait until apply."""
        enclosing = [block, *(call for call, _ in scope.calls())]
        if any("depends_on" in each.arguments for each in enclosing):
            return False
        return _is_known(self.context.evaluator, block, scope)

    def _is_constant(self, block: Block, scope: Scope) -> bool:
        """Whether no variable goes into the settings, so that `validate` tries them even with no instances."""
        return _is_known(self._without_variables, block, scope)

    @cached_property
    def _without_variables(self) -> Evaluator:
        return Evaluator(self.context.config, None)


def _is_known(evaluator: Evaluator, block: Block, scope: Scope) -> bool:
    for name in ("backend", "config"):
        argument = block.arguments.get(name)
        if argument and not values.wholly_known(evaluator.value(argument.expression, scope)):
            return False
    return True


def _merged(first: Block, parts: list[BackendSettings]) -> Block:
    merged = Block(first.file, ("backend", first.labels, first.start, first.end, {}, []), first.parent)
    for part in parts:
        merged.arguments.update(part.settings)
        merged.blocks.extend(part.body.blocks)
    return merged


def _placed(hit: Hit, use: BackendUse) -> Hit:
    """Move a hit on a setting that is in no file to the `backend` block. Its value may be secret, so is not shown."""
    for part in use.parts:
        if hit.argument and hit.argument.block is part.body and part.container in _WITHOUT_A_PLACE:
            block = next(each.body for each in use.parts if each.container is Container.BLOCK)
            return Hit(block.place, block, hit.severity, _WITHOUT_A_PLACE[part.container].format(hit.argument.name))
    return hit
