"""A provider's identity: the host, namespace and type that `source` names."""

import re
from typing import NamedTuple

from tfwrap.base.tools import TOOLS, Tool

_SOURCE = r"(?:(?:([\w.-]+(?::\d+)?)/)?([\w-]+)/)?([\w-]+)"
_IN_STATE = r'provider\["([^"]+)"\]'


class ProviderSource(NamedTuple):
    host: str  # empty where none is written, since each tool then uses its own registry
    namespace: str
    type: str

    def __str__(self) -> str:
        return "/".join(filter(None, self))

    def for_tool(self, tool: Tool) -> "ProviderSource":
        """Return the full source, with the tool's registry where no host is written."""
        return self._replace(host=self.host or tool.registry)

    @property
    def short(self) -> "ProviderSource":
        """The source without its host, if that is one of the two public registries."""
        is_public = any(self.host == tool.registry for tool in TOOLS)
        return self._replace(host="") if is_public else self

    def matches(self, full: "ProviderSource") -> bool:
        """True if this names that provider. A source with no host matches both public registries."""
        return self in (full, full.short)


BUILT_IN = ProviderSource("terraform.io", "builtin", "terraform")


def parse_provider_source(text: str) -> ProviderSource | None:
    """Parse `[[HOST/]NAMESPACE/]TYPE`, in any letter case. None if it has another form."""
    match = re.fullmatch(_SOURCE, text.lower())
    if match is None:
        return None
    host, namespace, type_ = match.groups("")
    return ProviderSource(host.removesuffix(":443"), namespace or "hashicorp", type_)


def implied_source(local_name: str) -> ProviderSource:
    """Return the provider that a local name means where no `source` is given."""
    return BUILT_IN if local_name == "terraform" else ProviderSource("", "hashicorp", local_name.lower())


def stored_source(configuration: str) -> ProviderSource | None:
    """Return the provider in a state's `module.a.provider["SOURCE"].alias`. None in a state from before 0.13."""
    match = re.search(_IN_STATE, configuration)
    return parse_provider_source(match.group(1)) if match else None
