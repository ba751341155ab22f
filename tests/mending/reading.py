"""Working out and making a call's edits from folders on disk, with no binary."""

from types import SimpleNamespace

from tests.support.files import world_in, write_files
from tfwrap.base.tools import TERRAFORM
from tfwrap.mending.call_edits import CallEditor
from tfwrap.mending.defaults import changed_defaults
from tfwrap.mending.interface import interface_mends
from tfwrap.mending.limits import Limits
from tfwrap.mending.module_change import ModuleChange
from tfwrap.project.session import Root, Session
from tfwrap.versions.dependencies import read_dependencies
from tfwrap.versions.module_code import ModuleCode
from tfwrap.versions.subjects import ModuleSubject

SOURCE = "git::file:///nowhere?ref=v1.0.0"


def module_change(top, old, new, files):
    """`old` and `new` are the module's code, and `files` are those of the root that calls it."""
    write_files(top, {"old/main.tf": old, "new/main.tf": new})
    write_files(top / "root", {name: text.replace("SOURCE", SOURCE) for name, text in files.items()})
    session = Session(world_in(top))
    root = Root(TERRAFORM, str(top / "root"))
    (module,) = [each for each in read_dependencies(session, root) if isinstance(each, ModuleSubject)]
    call = (module.call.block, module.call.scope.folder) if module.call else (None, None)
    codes = [
        ModuleCode(session.loader, session.loader.folder(TERRAFORM, str(top / name)), *call) for name in ("old", "new")
    ]
    return session, ModuleChange(session, module, *codes, "2.0.0", Limits(session, root).refusal)


def mended(top, old, new, files, more=()):
    """Makes the edits that the code calls for, keeps every changed default, and writes the files."""
    session, change = module_change(top, old, new, files)
    mends = list(dict.fromkeys([*interface_mends(change), *changed_defaults(change).values(), *more]))
    contents = CallEditor(session, change.root, change.caller).mended(mends, change.version)
    write_files(top, contents)
    texts = {name: (top / "root" / name).read_bytes().decode().replace(SOURCE, "SOURCE") for name in files}
    edits = {(mend.name, mend.new_name or mend.value) for mend in mends if not mend.text}
    return SimpleNamespace(files=texts, edits=edits, by_hand=[mend.text for mend in mends if mend.text])
