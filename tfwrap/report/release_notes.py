"""Where the notes of a version are published, if its source tells."""

import re
from urllib.parse import urlsplit

from tfwrap.base.tools import OPENTOFU, TOOLS
from tfwrap.base.versions import Version
from tfwrap.facts.version_places import version_of_tag
from tfwrap.language.module_source import ModuleSource
from tfwrap.report.outline import Link
from tfwrap.versions.subjects import ModuleSubject, ProviderSubject, ReleaseSubject, Revision, Subject, numbered

# These list only what is in a GitHub repository whose name follows from the address.
_PUBLIC_REGISTRIES = {tool.registry for tool in TOOLS}
_RELEASE_PAGES = {"github.com": "releases/tag", "gitlab.com": "-/tags"}


def release_notes(subject: Subject, revision: Revision | None) -> list[Link]:
    version = numbered(revision) if revision else None
    url = _url(subject, version) if version else ""
    return [Link("release notes", url)] if url else []


def _url(subject: Subject, version: Version) -> str:
    if isinstance(subject, ReleaseSubject):
        repository = "opentofu/opentofu" if subject.tool == OPENTOFU else "hashicorp/terraform"
        return f"https://github.com/{repository}/releases/tag/v{version}"
    if isinstance(subject, ProviderSubject) and subject.source.host in _PUBLIC_REGISTRIES:
        namespace, name = str(subject.source.short).split("/")
        return f"https://github.com/{namespace}/terraform-provider-{name}/releases/tag/v{version}"
    return _of_module(subject.source, version) if isinstance(subject, ModuleSubject) and subject.source else ""


def _of_module(source: ModuleSource, version: Version) -> str:
    if source.host in _PUBLIC_REGISTRIES:  # its tag may or may not start with "v"
        namespace, name, system = source.registry_name.split("/")
        return f"https://github.com/{namespace}/terraform-{system}-{name}/releases?q={version}"
    address, tag = urlsplit(source.url), version_of_tag(source.tag)
    repository = address.path.strip("/").removesuffix(".git")
    if tag is None or address.hostname not in _RELEASE_PAGES or not re.fullmatch(r"[\w./-]+", repository):
        return ""
    prefix, numbers = tag
    name = prefix + ".".join(map(str, version.core[: numbers.count(".") + 1]))
    return f"https://{address.hostname}/{repository}/{_RELEASE_PAGES[address.hostname]}/{name}"
