"""Checking a checksum file's OpenPGP signature. Trust rests on a fingerprint, so the key may come from anywhere."""

import os
from functools import reduce

from pysequoia import Cert, Sig, verify

from tfwrap.base.errors import TfwrapError
from tfwrap.base.tools import Tool
from tfwrap.base.world import World


def _certificates(data: bytes) -> list[Cert]:
    try:
        return list(Cert.split_bytes(data))
    except RuntimeError:
        return []


class Keyring:
    def __init__(self, world: World, tool: Tool, trusted_file: str) -> None:
        self.tool = tool
        self._forms: dict[str, list[Cert]] = {}
        for path in (shipped_key(tool), *(stored_key(home, tool) for home in world.homes)):
            self.offer(world.read(path) or b"")
        if trusted_file:
            trusted = _certificates(world.read(trusted_file) or b"")
            if not trusted:
                raise TfwrapError(f"the signing key {trusted_file} (TFWRAP_SIGNING_KEY) holds no OpenPGP public key")
            for certificate in trusted:
                self._forms.setdefault(certificate.fingerprint.upper(), []).append(certificate)

    def offer(self, data: bytes) -> None:
        """Take the vendor's key from this, and nothing else."""
        for certificate in _certificates(data):
            if certificate.fingerprint.upper() == self.tool.fingerprint:
                self._forms.setdefault(self.tool.fingerprint, []).append(certificate)

    def _merged(self) -> dict[str, Cert]:
        """Merge all forms of each key. A renewed key alone rejects what was signed before the renewal."""
        return {fingerprint: reduce(Cert.merge, forms) for fingerprint, forms in self._forms.items()}

    @property
    def vendor_key(self) -> bytes | None:
        key = self._merged().get(self.tool.fingerprint)
        return None if key is None else str(key).encode()

    def verifies(self, data: bytes, signature: bytes) -> bool:
        keys = list(self._merged().values())
        try:
            return bool(verify(bytes=data, store=lambda _: keys, signature=Sig.from_bytes(signature)).valid_sigs)
        except RuntimeError:
            return False


def shipped_key(tool: Tool) -> str:
    return os.path.join(os.path.dirname(__file__), f"{tool.name}.asc")


def stored_key(home: str, tool: Tool) -> str:
    return os.path.join(home, "keys", f"{tool.name}.asc")
