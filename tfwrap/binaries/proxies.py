"""Which proxy a URL goes through. NO_PROXY is read as Terraform itself reads it, with networks and ports."""

import ipaddress
from urllib.request import getproxies

import httpx

from tfwrap.base.errors import Unreachable

_DEFAULT_PORTS = {"http": 80, "https": 443}


def proxy_for(url: httpx.URL) -> str | None:
    """Return a URL's proxy. Only the variable that applies is read, so a mistake in another blocks nothing."""
    proxies = getproxies()
    entries = proxies.get("no", "").replace(",", " ").split()
    port = url.port or _DEFAULT_PORTS.get(url.scheme)
    if any(_exempts(entry.lower(), url.host.lower(), port) for entry in entries):
        return None
    scheme = url.scheme if url.scheme in proxies else "all"
    proxy = proxies.get(scheme, "").strip()
    if not proxy:
        return None
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    if not proxy.lower().startswith(("http://", "https://")):
        raise Unreachable(
            f"{scheme.upper()}_PROXY names a kind of proxy that tfwrap cannot use; give an HTTP or HTTPS one"
        )
    return proxy


def _exempts(entry: str, host: str, port: int | None) -> bool:
    if entry == "*":
        return True
    name, entry_port = _split_port(entry.rpartition("://")[2])
    if entry_port and entry_port != str(port):
        return False
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(name, strict=False)
    except ValueError:
        pass  # one of the two is a name
    name = name.removeprefix("*")
    if name.startswith("."):
        return host.endswith(name)
    return host == name or host.endswith(f".{name}")


def _split_port(entry: str) -> tuple[str, str]:
    if entry.startswith("["):
        address, _, rest = entry.removeprefix("[").partition("]")
        if rest.startswith("/"):
            return address + rest, ""
        return address, rest.removeprefix(":")
    if entry.count(":") == 1:
        name, _, port = entry.partition(":")
        return name, port
    return entry, ""
