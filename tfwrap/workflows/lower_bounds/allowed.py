"""The versions of the release and of each provider that a module's constraints allow."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tfwrap.base.errors import TfwrapError
from tfwrap.base.versions import Version
from tfwrap.facts.version_places import VersionPlace, provider_constraints
from tfwrap.language.folder import Folder
from tfwrap.language.tree import local_source
from tfwrap.objects.provider_source import BUILT_IN, ProviderSource
from tfwrap.objects.providers import provider_of, providers_in, required_providers, source_of
from tfwrap.project.ownership import is_own
from tfwrap.project.session import Root, Session
from tfwrap.rehearsal.installed import Installed
from tfwrap.versions.releases import place_of_requirement
from tfwrap.versions.sources import Sources
from tfwrap.versions.subjects import ProviderSubject, ReleaseSubject, Subject

ANY_VERSION = Version(0, 0, 0)
OLDEST_RELEASE = Version(0, 12, 0)  # older ones have another language
_OLDEST_WITH_PROVIDERS = Version(0, 13, 0)  # older ones heed neither a provider's `source` nor a mirror


@dataclass(frozen=True)
class Allowed:
    """What the constraints allow of one subject. Both lists have the oldest first."""

    subject: Subject
    obtainable: Sequence[Version]
    others: Sequence[Version]  # that exist or may exist, and cannot be had
    why_not_others: str

    @property
    def oldest(self) -> Version:
        return min([*self.obtainable, *self.others])


class Constraints:
    """Those of a module and of all that it calls. A pin and a lock are no part of what a module promises."""

    def __init__(self, session: Session, sources: Sources, root: Root, own: Sequence[Folder]) -> None:
        self._session = session
        self._sources = sources
        self._root = root
        self._own = own
        self._fetched: list[Folder] = []
        self.installed: Installed | None = None  # by the first `init` that succeeded

    def add_fetched_modules(self, installed: Installed) -> None:
        """Take in the constraints of the remote modules, which are known only once `init` has run."""
        self.installed = installed
        config = installed.configuration(installed.view(self._session.world), self._root.tool)
        self._fetched = [folder for folder in config.folders if folder.path.startswith(installed.modules)]

    def allowed(self) -> list[Allowed]:
        """Return what is allowed of each provider, and last of the release. Raises TfwrapError."""
        providers = _providers_used(self._own)
        calls_remote_module = not all(local_source(call) for folder in self._own for call in folder.of("module"))
        releases = self._releases(_OLDEST_WITH_PROVIDERS if providers or calls_remote_module else OLDEST_RELEASE)
        return [*map(self._provider_versions, providers), releases]

    def _releases(self, oldest_usable: Version) -> Allowed:
        root = self._root
        offered, why_not_listed = self._sources.releases(root)
        offered = {each for each in offered if not each.pre}
        known = offered | set(self._session.catalogue(root).releases(root.tool))
        requirements = [each for folder in (*self._own, *self._fetched) for each in folder.requirements]
        places = self._with_owners(map(place_of_requirement, requirements))
        allowed = [each for each in sorted(known) if all(place.allows(each) for place in places)]
        obtainable = [each for each in allowed if each in offered and each >= oldest_usable]
        others = [each for each in allowed if each not in obtainable]
        why_not = why_not_listed or "the server does not offer it"
        if others and others[0] < oldest_usable and others[0] in offered:
            why_not = f"tfwrap runs this module only on {oldest_usable} and later"
        if not obtainable:
            raise TfwrapError(_none_to_try(root.tool.title, places, why_not if others else ""))
        # Any recent release can list a provider's versions. The one that a pin names may not be at hand.
        self._sources.running[root] = max(offered)
        subject = ReleaseSubject(root=root, current=obtainable[-1], places=places, tool=root.tool)
        return Allowed(subject, obtainable, others, why_not)

    def _provider_versions(self, source: ProviderSource) -> Allowed:
        found = [each for folder in (*self._own, *self._fetched) for each in provider_constraints(folder)]
        places = self._with_owners(place for named, place in found if named == source)
        subject = ProviderSubject(root=self._root, current=None, places=places, source=source)
        listed = self._sources.versions(subject, [place.value for place in places if place.terms])
        obtainable = sorted(each for each in listed if isinstance(each, Version))
        if not obtainable:
            raise TfwrapError(_none_to_try(subject.name, places, ""))
        others = []
        if not self._sources.lists_every_version(subject):
            others = _perhaps_missing(obtainable, places)
        return Allowed(subject, obtainable, others, "the provider mirror does not have it")

    def _with_owners(self, places: Iterable[VersionPlace]) -> tuple[VersionPlace, ...]:
        owned = []
        for place in places:
            path = self.installed.real_path(place.path) if self.installed else place.path
            owned.append(place._replace(path=path, is_own=is_own(self._session.world, self._root, path)))
        return tuple(dict.fromkeys(owned))


def floor_of(places: Sequence[VersionPlace]) -> Version:
    """Return the lowest number that these constraints allow, whether or not it was ever published."""
    terms = [term for place in places for term in place.terms]
    mentioned = {term.version for term in terms}
    candidates = {ANY_VERSION, *mentioned, *(each._replace(patch=each.patch + 1) for each in mentioned)}
    return min((each for each in candidates if all(term.allows(each) for term in terms)), default=ANY_VERSION)


def _perhaps_missing(mirrored: Sequence[Version], places: Sequence[VersionPlace]) -> list[Version]:
    """Return the floor if a mirror lacks it, and a version for each gap in the mirror's numbers."""
    guesses = {floor_of(places)}
    for version in mirrored[1:]:
        if version.patch:
            guesses.add(version._replace(patch=version.patch - 1))
        elif version.minor and not any(each.line == (version.major, version.minor - 1) for each in mirrored):
            guesses.add(version._replace(minor=version.minor - 1))
    return sorted(each for each in guesses - set(mirrored) if all(place.allows(each) for place in places))


def _providers_used(folders: Sequence[Folder]) -> list[ProviderSource]:
    used: set[ProviderSource] = set()
    for folder in folders:
        used.update(source_of(folder, name) for name in required_providers(folder))
        used.update(name.source for name in providers_in(folder))
        blocks = [*folder.of("resource"), *folder.of("data"), *folder.of("ephemeral")]
        used.update(provider_of(block, folder).source for block in blocks if block.labels)
    return sorted(used - {BUILT_IN})


def _none_to_try(name: str, places: Sequence[VersionPlace], why_not: str) -> str:
    constraints = " and ".join(dict.fromkeys(f'"{place.value}"' for place in places))
    meeting = f" that meets {constraints}" if constraints else ""
    return f"no version of {name}{meeting} can be had" + (f": {why_not}" if why_not else "")
