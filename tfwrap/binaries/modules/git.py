"""What a clone that the binary made says of its commit and its tags."""

import os

from tfwrap.base.errors import TfwrapError
from tfwrap.binaries.modules.fetching import Getter


def refs_in(getter: Getter, clone: str) -> dict[str, str]:
    """Return what each ref points to, by its full name. "HEAD" is the commit that is checked out."""
    done = getter.run(["git", f"--git-dir={os.path.join(clone, '.git')}", "show-ref", "--head"], clone, getter.environ)
    lines = (line.partition(" ") for line in done.output.decode(errors="replace").splitlines())
    refs = {name: commit for commit, _, name in lines}
    if "HEAD" not in refs:
        raise TfwrapError(f"git cannot say which commit is in {clone}")
    return refs


def tag_and_commit(getter: Getter, clone: str, ref: str) -> tuple[str, str]:
    """Return the ref if it is a tag, and the commit that is checked out. Both are empty if it is not a clone."""
    if not os.path.isdir(os.path.join(clone, ".git")):
        return "", ""
    refs = refs_in(getter, clone)
    return ref if f"refs/tags/{ref.removeprefix('refs/tags/')}" in refs else "", refs["HEAD"]
