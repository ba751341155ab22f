"""Where a module is given its inputs: in a `module` block, or in a Terragrunt unit's `inputs`."""

import os
from dataclasses import dataclass, field

from tfwrap.facts.terragrunt_inputs import UnitInputs
from tfwrap.language.blocks import Argument, Block, File, Place
from tfwrap.language.folder import Folder, fill_in
from tfwrap.project.session import Root, Session
from tfwrap.versions.module_code import OutputUse, output_uses
from tfwrap.versions.subjects import ModuleSubject


@dataclass(frozen=True)
class CallSite:
    """A call, as one state of the files has it."""

    file: File  # that holds the `module` block, or the unit's own file
    home: Block | None  # the block or the object in that file where a new input belongs
    inputs: list[Argument]  # each place where one is written, even if another place overrides it
    output_uses: list[OutputUse] = field(default_factory=list)
    # The rest is only for a unit.
    is_unit: bool = False
    own_inputs: Argument | None = None  # the `inputs` of its own file
    computed: dict[str, Place] = field(default_factory=dict)  # the inputs that are not written out
    unknown: Place | None = None  # an expression that may give any input

    @property
    def place(self) -> Place:
        written = self.home or self.own_inputs
        return written.place if written else Place(self.file, 0)

    @property
    def given(self) -> set[str]:
        """The names of the inputs that it is known to give."""
        return {argument.name for argument in self.inputs} | self.computed.keys()

    def is_inherited(self, argument: Argument) -> bool:
        """True for an input in a file that a unit includes, where it may be meant for other modules too."""
        return self.is_unit and argument.block.file.path != self.file.path

    @property
    def why_no_new_input(self) -> str:
        """Why an input cannot be added. It is empty if one can."""
        if self.file.is_json:
            return "the file is JSON"
        return "the unit's `inputs` is computed" if self.own_inputs and self.home is None else ""


@dataclass(frozen=True)
class Caller:
    """Names a call. Roots that share a `module` block have the same caller."""

    folder: str
    call_name: str = ""  # empty for a unit

    @property
    def unit_moves_path(self) -> str:
        """The file for a unit's `moved` blocks. Terragrunt copies it over the module's, so its name is unusual."""
        return os.path.join(self.folder, "moved_in_unit.tf")

    def read(self, session: Session, root: Root) -> CallSite:
        return self._read_block(session, root) if self.call_name else self._read_unit(session, root)

    def _read_block(self, session: Session, root: Root) -> CallSite:
        files = _each_file_alone(session.loader.folder(root.tool, self.folder), mentioning=self.call_name)
        blocks = [block for each in files if (block := each.named("module", self.call_name))]
        inputs = [argument for block in blocks for argument in block.inputs.values()]
        uses = [use for each in files for use in output_uses(each, self.call_name)]
        return CallSite(blocks[0].file, blocks[0], inputs, uses)

    def _read_unit(self, session: Session, root: Root) -> CallSite:
        unit = session.unit(root._replace(directory=self.folder))
        assert unit is not None
        found = UnitInputs(unit)
        return CallSite(
            file=File(found.path, session.world.read(found.path) or b""),
            home=next((block for block in found.objects if block.file.path == found.path), None),
            inputs=[argument for block in found.objects for argument in block.arguments.values()],
            is_unit=True,
            own_inputs=found.own,
            computed=found.computed,
            unknown=found.unknown,
        )


def caller_of(module: ModuleSubject) -> Caller:
    if module.call is None:
        return Caller(module.template or module.root.directory)
    return Caller(os.path.realpath(module.call.scope.folder.path), module.call.block.name)


def _each_file_alone(folder: Folder, mentioning: str) -> list[Folder]:
    """Read each file as a folder of its own, override files last. Merging would hide what they override."""
    files = [file for file in folder.files if mentioning.encode() in file.source or file.escapes]
    copies = [File(file.path, file.source) for file in sorted(files, key=lambda file: file.is_override)]
    fill_in(copies, {})
    return [Folder(folder.path, folder.tool, [copy], []) for copy in copies]
