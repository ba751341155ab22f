"""Azure Storage, from Azurite, and enough of Azure's sign-in and Key Vault to see whose token is sent."""

import base64
import hmac
import json
import time
import uuid
from urllib.parse import parse_qsl, urlencode

from tests.support import binaries
from tests.support.servers.programs import Program, end_to_end
from tests.support.servers.proxy import Response, Site, json_response

TENANT = "00000000-0000-0000-0000-000000000000"
CLIENT = "11111111-1111-1111-1111-111111111111"  # the one identity that may read the storage account
SIGNATURE = "example"  # of the one SAS token that may, too
SAS_FIELDS = ("sv", "ss", "srt", "sp", "se", "st", "spr", "sig")
LOGIN = "login.microsoftonline.com"
AZURITE = Program(
    binaries.TOOLS / "azurite/node_modules/.bin/azurite-blob",
    *"--blobHost 127.0.0.1 --blobPort 0 --inMemoryPersistence".split(),
    *"--skipApiVersionCheck --disableTelemetry --silent".split(),
)
# Every Azurite has this account, with the key that its manual gives.
ACCOUNT = "devstoreaccount1"
ACCOUNT_KEY = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="
STORAGE_ACCOUNT = {
    "kind": "StorageV2",
    "location": "westeurope",
    "properties": {"primaryEndpoints": {"blob": "https://examplestate.blob.core.windows.net/"}},
}


def _token(client):
    lifetime = 3600
    expiry = str(int(time.time()) + lifetime)
    return json_response({"access_token": client, "token_type": "Bearer", "expires_in": lifetime, "expires_on": expiry})


def _error(status, code):
    response = json_response({"error": {"code": code, "message": code}}, status)
    return response._replace(headers=response.headers | {"x-ms-error-code": code})


class Azure(Site):
    hosts = (LOGIN, "management.azure.com", "*.vault.azure.net", "127.0.0.1")

    def answer(self, request):
        if request.path == "/identity":
            return _token(request.parameter("client_id") or "the-default-identity")
        if request.host == LOGIN:
            return self._sign_in(request)
        if request.host.endswith(".vault.azure.net"):
            return self._vault(request)
        return self._resource_manager(request)

    def _sign_in(self, request):
        base = f"https://{LOGIN}/{TENANT}"
        if request.path.endswith("/discovery/instance"):
            return json_response({"tenant_discovery_endpoint": f"{base}/v2.0/.well-known/openid-configuration"})
        if not request.path.startswith(f"/{TENANT}/"):
            return json_response({"error": "invalid_tenant"}, 400)
        if request.path.endswith("/token"):
            return _token(CLIENT)
        return json_response(
            {
                "issuer": f"{base}/v2.0",
                "authorization_endpoint": f"{base}/oauth2/v2.0/authorize",
                "token_endpoint": f"{base}/oauth2/v2.0/token",
            }
        )

    def _resource_manager(self, request):
        if f"/subscriptions/{TENANT}/" not in request.path:
            return _error(400, "InvalidSubscriptionId")
        return json_response(STORAGE_ACCOUNT)

    def _vault(self, request):
        if "Authorization" not in request.headers:
            challenge = f'Bearer authorization="https://{LOGIN}/{TENANT}", resource="https://vault.azure.net"'
            return Response(401, b"", {"WWW-Authenticate": challenge})
        key, _, _operation = request.path.rpartition("/")
        unchanged = json.loads(request.body)["value"]  # it encrypts nothing
        return json_response({"kid": f"https://{request.host}{key}", "value": unchanged})


def _signature_for_everything():
    """An account SAS. Azurite cannot check our tokens, so a request that we allow is passed on with this."""
    permissions, services, resources, expiry, version = "rwdlac", "b", "sco", "2100-01-01T00:00:00Z", "2019-12-12"
    signed = "\n".join([ACCOUNT, permissions, services, resources, "", expiry, "", "", version, ""])
    signature = base64.b64encode(hmac.digest(base64.b64decode(ACCOUNT_KEY), signed.encode(), "sha256"))
    return urlencode(
        {"sp": permissions, "ss": services, "srt": resources, "se": expiry, "sv": version, "sig": signature}
    )


class AzureStorage(Site):
    """Any account, with the container `state`."""

    hosts = ("*.blob.core.windows.net",)

    @staticmethod
    def missing():
        return [] if AZURITE.path.exists() else ["azurite"]

    def __enter__(self):
        self._container = f"/{ACCOUNT}/{uuid.uuid4()}"
        AZURITE.ask("PUT", f"{self._container}?restype=container&{_signature_for_everything()}", {})
        return self

    def answer(self, request):
        has_token = request.headers["Authorization"] == f"Bearer {CLIENT}"
        if not has_token and request.parameter("sig") != SIGNATURE:
            return _error(403, "AuthorizationPermissionMismatch")
        headers = end_to_end(request.headers.items())
        headers.pop("Authorization", None)
        del headers["Host"]
        operation = [(name, value) for name, value in parse_qsl(request.query) if name not in SAS_FIELDS]
        path = self._container + request.path.removeprefix("/state")
        target = f"{path}?{_signature_for_everything()}&{urlencode(operation)}"
        return AZURITE.ask(request.method, target, headers, request.body)
