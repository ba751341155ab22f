"""Running `validate` on a module as its callers would load it, with versions that are chosen exactly."""

import json
import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from tfwrap.base.edited_world import Files
from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import OPENTOFU
from tfwrap.base.versions import Version
from tfwrap.base.world import World
from tfwrap.language.folder import read_tests
from tfwrap.objects.provider_lock import PROVIDER_LOCK
from tfwrap.objects.provider_source import ProviderSource
from tfwrap.project.rehearser import Rehearser
from tfwrap.project.session import Root
from tfwrap.rehearsal.failures import Diagnostic, Failure, Phase
from tfwrap.rehearsal.installed import Installed
from tfwrap.rehearsal.run_settings import RootKind
from tfwrap.rehearsal.variant import Variant
from tfwrap.versions.subjects import ProviderSubject, Subject

_PINNING_MODULE = "tfwrap_versions"
# Before 0.15, `validate` wants the settings of a provider that a module leaves to its caller.
_PROVIDER_SETTINGS = {"AWS_DEFAULT_REGION": "us-east-1"}


@dataclass(frozen=True)
class Combination:
    """The versions of one trial. For a provider that it does not name, `init` takes the newest that is allowed."""

    release: Version
    providers: Mapping[ProviderSource, Version]

    def of(self, subject: Subject) -> Version:
        return self.providers[subject.source] if isinstance(subject, ProviderSubject) else self.release

    def moving(self, subject: Subject, version: Version) -> "Combination":
        if isinstance(subject, ProviderSubject):
            return Combination(self.release, {**self.providers, subject.source: version})
        return Combination(version, self.providers)


class Trials:
    """Each choice is tried once."""

    def __init__(self, rehearser: Rehearser, root: Root, edits: Files) -> None:
        world = rehearser.session.world
        self.files = {**_not_loaded_by_callers(world, root), **edits}
        self.installed: Installed | None = None  # by the first `init` that succeeded
        self._rehearser = rehearser
        self._root = root
        self._failures: dict[Hashable, Failure | None] = {}
        with_settings = World({**_PROVIDER_SETTINGS, **world.environ}, world.cwd)
        rehearser.use_settings(root, rehearser.settings(root)._replace(world=with_settings, kind=RootKind.PLAIN))

    def failure(self, choice: Combination) -> Failure | None:
        key = choice.release, frozenset(choice.providers.items())
        if key not in self._failures:
            self._failures[key] = self._run(choice)
        return self._failures[key]

    def _run(self, choice: Combination) -> Failure | None:
        try:
            program = self._rehearser.program(self._root, choice.release)
        except TfwrapError as error:
            return Failure(Phase.INSTALL, str(error), is_download=True)
        variant = Variant(
            program=program,
            files=self.files | _pinning_files(self._root.directory, choice.providers),
            providers={source: str(version) for source, version in choice.providers.items()},
            own_lock=True,
            own_modules=self.installed is None,
        )
        found = self._rehearser.install(self._root, variant, validate=True, baseline=self.installed)
        self.installed = self.installed or found.installed
        return found.failure

    def errors_of(self, failure: Failure) -> list[Diagnostic]:
        """Return a failure's errors with absolute paths."""
        errors = []
        for error in failure.errors:
            path = error.path and os.path.normpath(os.path.join(self._root.directory, error.path))
            errors.append(error._replace(path=path))
        return errors


def is_about_the_code(failure: Failure) -> bool:
    """True if the binary refused a line. A package that cannot be fetched or started says nothing about a bound."""
    has_line = any(error.line and not error.path.startswith("<") for error in failure.errors)
    return has_line and not failure.is_download


def _not_loaded_by_callers(world: World, root: Root) -> dict[str, bytes | None]:
    """Return the provider lock and the test files, as files to delete. `validate` would read both."""
    paths = [os.path.join(root.directory, PROVIDER_LOCK)]
    for folder in (root.directory, os.path.join(root.directory, "tests")):
        files, _ = read_tests(world, root.tool, folder)
        paths += [file.path for file in files]
        if root.tool is OPENTOFU:  # a .tofutest file hides its twin only while it is there
            paths += [file.path.replace(".tofutest.", ".tftest.") for file in files]
    return dict.fromkeys(paths)


def _pinning_files(directory: str, providers: Mapping[ProviderSource, Version]) -> dict[str, bytes | None]:
    """Return a call of one more module, which allows only these versions. Terraform 0.13 reads no provider lock."""
    if not providers:
        return {}
    required = {}
    for index, (source, version) in enumerate(providers.items()):
        required[f"provider{index}"] = {"source": str(source), "version": f"= {version}"}
    call = {"module": {_PINNING_MODULE: {"source": f"./{_PINNING_MODULE}"}}}
    module = {"terraform": {"required_providers": required}}
    return {
        os.path.join(directory, f"{_PINNING_MODULE}.tf.json"): json.dumps(call).encode(),
        os.path.join(directory, _PINNING_MODULE, "main.tf.json"): json.dumps(module).encode(),
    }
