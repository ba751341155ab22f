"""Check blocks and custom conditions in child modules."""

from collections.abc import Iterator

from tfwrap.language.blocks import Block
from tfwrap.language.evaluate import Scope
from tfwrap.language.folder import Folder
from tfwrap.rules import reach
from tfwrap.rules.context import Context, Instances
from tfwrap.rules.detectors.search import refer_to
from tfwrap.rules.rule import Hit


def check_in_unchanged_module(context: Context) -> Iterator[Hit]:
    """Find checks in a module that an apply may drop. It stays while anything that stays needs one of its values."""
    for module in context.config.readable:
        checks = module.folder.of("check")
        if not module.callers or not checks or any(map(_keeps_its_module, checks)):
            continue
        for scope in context.evaluator.scopes[module]:
            if not _is_exported(context, scope) and context.module_instances(scope) is not Instances.NONE:
                first, *_ = checks
                yield Hit(first.place, first)


def _keeps_its_module(check: Block) -> bool:
    return bool(check.children("data")) or refer_to(check.all_arguments(), ("var",), ("local",))


def _is_exported(context: Context, scope: Scope) -> bool:
    """Whether the root module calls it, and has an output that uses it."""
    if scope.call is None or scope.parent is not context.evaluator.root:
        return False
    outputs = context.config.root.folder.of("output")
    return any(refer_to(output.all_arguments(), ("module", scope.call.block.name)) for output in outputs)


def condition_in_repeated_module(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        if not module.callers:
            continue
        for condition in _conditions(module.folder):
            for scope in context.evaluator.scopes[module]:
                exists = context.exists(condition.top, scope)
                if exists is not False and _may_have_several_instances(context, scope):
                    yield Hit(condition.place, condition, reach.severity_of(exists))


def _conditions(folder: Folder) -> Iterator[Block]:
    """Yield the first precondition or postcondition of each resource."""
    if folder.mentions(b"precondition") or folder.mentions(b"postcondition"):
        for resource in folder.of("resource") + folder.of("data"):
            for lifecycle in resource.children("lifecycle"):
                yield from lifecycle.blocks[:1]


def _may_have_several_instances(context: Context, scope: Scope) -> bool:
    for call, caller in scope.calls():
        keys = context.evaluator.keys(call, caller)
        if "for_each" in call.arguments if keys is None else len(keys) > 1:
            return True
    return False
