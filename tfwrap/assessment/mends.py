"""An edit that goes with a move. tfwrap/mending works them out, and the assessment that carries them is their proof."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto


class MendKind(StrEnum):
    """The values are those of the JSON reports."""

    RENAME_INPUT = "rename input"
    RENAME_OUTPUT = "rename output"
    REMOVE_INPUT = "remove input"
    KEEP_DEFAULT = "keep default"
    TURN_OFF = "turn off"
    MOVE_OBJECT = "move object"
    RULE = "rule"
    BY_HAND = "by hand"  # no edit is made


class Standing(Enum):
    """What the plans have shown of an edit."""

    GUESS = auto()  # its move was refused, or has not been planned
    FORCED = auto()  # its move is made though the plans do not agree
    NO_REBUILD = auto()  # today's plans agree, and none could be made from an empty state
    UNUSED = auto()  # both plans agree, and neither uses what it changes
    PROVEN = auto()


@dataclass(frozen=True)
class Mend:
    kind: MendKind
    subject: str  # the name of the module that moves; empty for a rule's fix
    name: str = ""  # the input, the output, the object's address or the rule
    new_name: str = ""
    value: str = ""  # that an input is given, as HCL
    new_default: str = ""  # that it would have had
    text: str = ""  # what a rule's fix does, or what is left to do by hand
    path: str = ""  # real
    line: int = 0
    is_sensitive: bool = False  # so its values are not shown
    is_removal: bool = False  # it takes an argument away, and writes nothing in its place
    resource: str = ""  # the TYPE.NAME of the resource that a rule's fix edits
    changes_backend: bool = False
    standing: Standing = Standing.GUESS
