"""Check blocks and custom conditions in child modules."""

from collections.abc import Iterator

from tfwrap.rules.context import Context
from tfwrap.rules.detectors.search import refer_to
from tfwrap.rules.rule import Hit


def in_droppable_module(context: Context) -> Iterator[Hit]:
    """A module stays in the apply while anything that stays there needs one of its values."""
    for module in context.config.readable:
        checks = module.folder.of("check") if module.callers else []
        if not checks or any(
            check.children("data") or refer_to(check.all_arguments(), ("var",), ("local",)) for check in checks
        ):
            continue
        outputs = context.config.root.folder.of("output")
        for scope in context.evaluator.scopes[module]:
            calls = [block for block, _ in scope.calls()]
            exported = len(calls) == 1 and any(
                refer_to(output.all_arguments(), ("module", calls[0].name)) for output in outputs
            )
            if not exported and context.module_instances(scope) != "none":
                yield Hit(checks[0].place, checks[0])


def condition_in_several_instances(context: Context) -> Iterator[Hit]:
    for module in context.config.readable:
        if not module.callers or not any(map(module.folder.mentions, (b"precondition", b"postcondition"))):
            continue
        resources = module.folder.of("resource") + module.folder.of("data")
        conditions = [inner for each in resources for life in each.children("lifecycle") for inner in life.blocks]
        for scope in context.evaluator.scopes[module]:
            keys = [(block, context.evaluator.keys(block, caller)) for block, caller in scope.calls()]
            several = any(len(each) > 1 if each is not None else "for_each" in b.arguments for b, each in keys)
            if several and (instances := context.module_instances(scope)) != "none":
                yield from (Hit(c.place, c, "error" if instances == "some" else "warning") for c in conditions[:1])
