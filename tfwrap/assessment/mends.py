"""An edit that goes with a move. tfwrap/mending works them out, and the assessment that carries them is their proof."""

from dataclasses import dataclass
from enum import StrEnum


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


@dataclass(frozen=True)
class Mend:
    kind: MendKind
    subject: str  # the name of what moves
    name: str = ""  # the input, the output, the object's address or the rule
    new_name: str = ""
    value: str = ""  # that an input is given, as HCL
    new_default: str = ""  # that it would have had
    text: str = ""  # what a rule's fix does, or what is left to do by hand
    path: str = ""  # real
    line: int = 0
    is_sensitive: bool = False  # so its values are not shown
    is_exercised: bool = True  # False if no plan has used what it changes
    changes_backend: bool = False
