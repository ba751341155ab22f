"""The tags and branches of a module's repository, and what a clone that the binary made says of its commit."""

import base64
import os
import shlex
import tempfile
from urllib.parse import parse_qs

from tfwrap.base.errors import TfwrapError
from tfwrap.binaries.modules.fetching import Getter, without_parameters
from tfwrap.language.module_source import ModuleSource


def remote_refs(getter: Getter, source: ModuleSource, scratch: str) -> dict[str, str] | None:
    """Ask the repository for its refs with no clone, and with the source's own key. None if it does not answer."""
    address = without_parameters(source.package, "ref", "depth", "sshkey").removeprefix("git::")
    environ = dict(getter.environ)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        for key in parse_qs(source.package.partition("?")[2]).get("sshkey", ())[:1]:
            path = os.path.join(folder, "key")
            with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                try:
                    file.write(base64.b64decode(key))
                except ValueError:
                    return None
            environ["GIT_SSH_COMMAND"] = f"{environ.get('GIT_SSH_COMMAND') or 'ssh'} -i {shlex.quote(path)}"
        try:
            done = getter.run(
                ["git", "ls-remote", "--", address, "HEAD", "refs/heads/*", "refs/tags/*"], folder, environ
            )
        except OSError:
            return None
    return _refs(done.output) if done.status == 0 else None


def refs_in(getter: Getter, clone: str) -> dict[str, str]:
    """Return what each ref points to, by its name in the repository. "HEAD" is the commit that is checked out."""
    done = getter.run(["git", f"--git-dir={os.path.join(clone, '.git')}", "show-ref", "--head"], clone, getter.environ)
    refs = _refs(done.output.replace(b" refs/remotes/origin/", b" refs/heads/"))
    if "HEAD" not in refs:
        raise TfwrapError(f"git cannot say which commit is in {clone}")
    return refs


def _refs(output: bytes) -> dict[str, str]:
    lines = (line.split() for line in output.decode(errors="replace").splitlines())
    return {line[1]: line[0] for line in lines if len(line) == 2 and not line[1].endswith("^{}")}


def tag_and_commit(getter: Getter, clone: str, source: ModuleSource) -> tuple[str, str]:
    """Return the ref if it is a tag, and the commit that is checked out. Both are empty if it is not a clone."""
    if not os.path.isdir(os.path.join(clone, ".git")):
        return "", ""
    refs = refs_in(getter, clone)
    return source.ref if f"refs/tags/{source.tag}" in refs else "", refs["HEAD"]
