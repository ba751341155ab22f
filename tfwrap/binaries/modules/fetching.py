"""Having the binary download exact module packages, with the registries and credentials that it knows."""

import json
import os
import re
import shutil
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tfwrap.base.errors import TfwrapError
from tfwrap.base.text import printable, without_credentials
from tfwrap.binaries.running import Completed, unattended
from tfwrap.facts.module_digest import Listing, list_package, perhaps_copies
from tfwrap.language.module_source import ModuleSource

Run = Callable[[Sequence[str], str, Mapping[str, str]], Completed]  # a command, its directory, its environment


class FetchFailed(TfwrapError):
    """A download failed, which says nothing about what was to be downloaded."""


class Getter(NamedTuple):
    """A binary, and how to run it."""

    binary: str
    directory: str  # where the user's command starts, which relative paths in the environment are from
    environ: Mapping[str, str]
    run: Run
    jobs: int = 4  # downloads at once; the binary itself makes one at a time

    def get(self, root: str, data_folder: str, changes: Mapping[str, str] | None = None) -> Completed:
        environ = unattended(self.environ) | {"TF_DATA_DIR": data_folder, **(changes or {})}
        return self.run([self.binary, f"-chdir={root}", "get", "-no-color"], self.directory, environ)


class Package(NamedTuple):
    address: str  # with any credentials, and no subdirectory
    version: str = ""


class Fetched(NamedTuple):
    folder: str
    listing: Listing


def fetch_packages(getter: Getter, wanted: Mapping[Package, str], scratch: str) -> dict[Package, Fetched]:
    """Download each package once, below `scratch`. `wanted` gives what to call it in an error."""
    packages = list(wanted)
    batches = [packages[start :: getter.jobs] for start in range(min(getter.jobs, len(packages)))]
    fetched: dict[Package, Fetched] = {}
    failures: dict[str, BaseException] = {}

    def fetch(batch: list[Package], folder: str) -> None:
        try:
            fetched.update(_fetch_batch(getter, {package: wanted[package] for package in batch}, folder))
        except BaseException as error:
            failures[folder] = error

    threads = []
    for number, batch in enumerate(batches):
        threads.append(threading.Thread(target=fetch, args=(batch, os.path.join(scratch, str(number))), daemon=True))
        threads[-1].start()
    for thread in threads:
        thread.join()
    if failures:
        raise failures[min(failures)]
    return fetched


def _fetch_batch(getter: Getter, wanted: Mapping[Package, str], folder: str) -> dict[Package, Fetched]:
    """Ask for a subdirectory that no package has.

    The binary then downloads the package and goes no further, where it would fetch the newest of each module that
    the package calls. That it names the missing subdirectory shows that the download was finished.
    """
    names = {f"package{number}": package for number, package in enumerate(wanted)}
    calls = {name: call_of(package, _absent_folder(name)) for name, package in names.items()}
    errors = get_calls(getter, calls, folder).errors.decode(errors="replace")
    fetched = {}
    for name, package in names.items():
        if _absent_folder(name) not in errors:
            reason = reason_of_failure(errors, name).replace(f' "{name}"', "")
            raise FetchFailed(f"cannot fetch {wanted[package]}: {reason}")
        path = os.path.join(folder, ".terraform", "modules", name)
        fetched[package] = Fetched(path, list_package(path))
    for name in perhaps_copies({name: fetched[package].listing for name, package in names.items()}):
        fetched |= _fetch_batch(getter, {names[name]: wanted[names[name]]}, os.path.join(folder, name))
    return fetched


def _absent_folder(name: str) -> str:
    return f"tfwrap-{name}-only"


def call_of(package: Package, subdirectory: str) -> dict[str, str]:
    """The arguments of a module call, in JSON syntax."""
    address, mark, query = package.address.partition("?")
    call = {"source": f"{address}//{subdirectory}{mark}{query}"}
    return call | {"version": package.version} if package.version else call


def get_calls(
    getter: Getter, calls: Mapping[str, Mapping[str, str]], folder: str, changes: Mapping[str, str] | None = None
) -> Completed:
    """Run `get` on a root that has only these calls. `folder` is made anew for it."""
    shutil.rmtree(folder, ignore_errors=True)
    os.makedirs(folder, mode=0o700)
    with open(os.path.join(folder, "main.tf.json"), "w", encoding="utf-8") as file:
        json.dump({"module": calls}, file, indent=1)
    return getter.get(folder, ".terraform", changes)


def reason_of_failure(errors: str, name: str = "") -> str:
    """The binary's error about the call of this name, or else its first, on one line and safe to show."""
    without_excerpts = re.sub(r"(?m)^ +(on .* line \d+.*|\d+:.*)$", "", errors)
    reports = [
        report for report in without_excerpts.split("Error: ") if report.strip() and "tfwrap-package" not in report
    ]
    about_call = [report for report in reports if f'"{name}"' in report]
    heading, _, detail = next(iter(about_call + reports), "the binary gave no reason").strip().partition("\n")
    text = " ".join(f"{heading}. {detail}".split()) if detail else heading
    text = re.sub(r' \((from )?"?main\.tf\.json[^)]*\)', "", text)
    return printable(without_credentials(re.sub(r"""\?[^\s"']*=[^\s"']*""", "", text)))[:600]


def at_commit(source: ModuleSource, commit: str) -> str:
    """The address of a git source's package at one commit. git cannot make a shallow clone of that."""
    address, _, query = source.package.partition("?")
    kept = [each for each in query.split("&") if each.partition("=")[0] not in ("", "ref", "depth")]
    return f"{address}?{'&'.join([*kept, f'ref={commit}'])}"
