"""The inputs that a Terragrunt unit gives its module, and where each is written."""

from collections.abc import Iterator

from tfwrap.facts.terragrunt_unit import Unit, unit_file
from tfwrap.facts.terragrunt_values import TerragruntFile
from tfwrap.language.blocks import Argument, Block, Place
from tfwrap.language.bodies import is_written_in_place, member_spans
from tfwrap.language.syntax import Node, Object, is_call


class UnitInputs:
    """The `inputs` of a unit's own file, and of the files that it includes."""

    def __init__(self, unit: Unit) -> None:
        self.path = unit_file(unit.world, unit.directory) or ""
        self.own: Argument | None = None  # the `inputs` argument of the unit's own file
        self.objects: list[Block] = []  # those that are written out, alone or in a `merge`; the one that wins is first
        self.computed: dict[str, Place] = {}  # the names that come from another expression, such as a local
        self.unknown: Place | None = None  # an expression whose names could not be worked out
        if own := unit.files.open(self.path):
            self.own = own.arguments.get("inputs")
            for part in (own, *_merged_includes(own)):
                self._read(part)

    @property
    def written(self) -> dict[str, Argument]:
        """Each input that is written out, at the place that wins."""
        found: dict[str, Argument] = {}
        for block in reversed(self.objects):
            found |= block.arguments
        return found

    def _read(self, part: TerragruntFile) -> None:
        argument = part.arguments.get("inputs")
        for node in _merged_values(argument.expression) if argument else ():
            place = Place(part.file, node.at)
            if isinstance(node, Object) and is_written_in_place(node, part.file):
                members = member_spans(node, part.file.source)
                self.objects.append(Block(part.file, ("inputs", (), node.at, node.end, members, [])))
            elif isinstance(value := part.value(node), dict):
                self.computed = dict.fromkeys(value, place) | self.computed
            else:
                self.unknown = self.unknown or place


def _merged_includes(own: TerragruntFile) -> Iterator[TerragruntFile]:
    """Yield the included files whose inputs the unit gets. The one that wins is first."""
    for block in reversed(own.of("include")):
        if block.name in own.includes and block.literal("merge_strategy") != "no_merge":
            yield own.includes[block.name]


def _merged_values(node: Node) -> Iterator[Node]:
    """Yield what a `merge` joins, or else the expression itself. The one that wins is first."""
    if is_call(node, "merge"):
        for argument in reversed(node.parts):
            yield from _merged_values(argument)
    else:
        yield node
