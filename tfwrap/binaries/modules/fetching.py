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

    def command(self, root: str, args: Sequence[str], changes: Mapping[str, str]) -> Completed:
        """Run the binary on a root, with these variables changed."""
        return self.run([self.binary, f"-chdir={root}", *args], self.directory, {**unattended(self.environ), **changes})


class Package(NamedTuple):
    address: str  # with any credentials, and no subdirectory
    version: str = ""  # or a constraint


class Fetched(NamedTuple):
    folder: str
    listing: Listing
    version: str  # that the registry gave
    inner_folder: str  # where in the package the registry says that the module is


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
    done = get_calls(getter, calls, folder)
    errors = done.errors.decode(errors="replace")
    fetched = {}
    for name, package in names.items():
        if _absent_folder(name) not in errors:
            reason = reason_of_failure(errors, name).replace(f' "{name}"', "")
            raise FetchFailed(f"cannot fetch {wanted[package]}: {reason}")
        path = os.path.join(folder, ".terraform", "modules", name)
        fetched[package] = Fetched(path, list_package(path), version_in(done.text, name), _inner_folder(errors, name))
    for name in perhaps_copies({name: fetched[package].listing for name, package in names.items()}):
        fetched |= _fetch_batch(getter, {names[name]: wanted[names[name]]}, os.path.join(folder, name))
    return fetched


def _absent_folder(name: str) -> str:
    return f"tfwrap-{name}-only"


def _inner_folder(errors: str, name: str) -> str:
    """What the binary put before the absent folder. It may give that path from the package or from the root."""
    paths: list[str] = re.findall(rf'([^\s"]*){_absent_folder(name)}', errors.replace("\\", "/"))
    return max((path.rpartition(f"modules/{name}/")[2].strip("/") for path in paths), key=len)


def version_in(output: str, name: str) -> str:
    """The version that `get` says it downloads for a call. Empty if the source is not a registry's."""
    match = re.search(rf"^Downloading \S+ (\S+) for {name}\.\.\.", output, re.M)
    return match.group(1) if match else ""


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
    return getter.command(folder, ["get", "-no-color"], {"TF_DATA_DIR": ".terraform", **(changes or {})})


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


def without_parameters(package: str, *names: str) -> str:
    address, _, query = package.partition("?")
    kept = [each for each in query.split("&") if each.partition("=")[0] not in ("", *names)]
    return f"{address}?{'&'.join(kept)}" if kept else address
