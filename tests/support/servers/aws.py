"""The services of AWS, from moto. The refusals that moto lacks are added in front of it."""

import json
import threading

from tests.support import binaries
from tests.support.servers.archives import module_archive
from tests.support.servers.programs import Program, end_to_end
from tests.support.servers.proxy import Response, Site

MOTO = Program(binaries.TOOLS / "moto-services/bin/moto_server", "-H", "127.0.0.1", "-p", "0")
REGION = "us-east-1"
OTHER_STORE = "objects.example.com"  # speaks S3, but not its newer checksums
STRICT_BUCKET = "encrypted-only"  # its policy refuses an upload that does not ask for encryption
NARROW_BUCKET = "one-prefix"  # its policy allows a listing only under ALLOWED_PREFIX
ALLOWED_PREFIX = "app/"
_in_use = threading.Lock()  # each run starts by emptying moto, so runs take turns


def _ask_kms(action, **arguments):
    headers = {
        "Host": f"kms.{REGION}.amazonaws.com",
        "X-Amz-Target": f"TrentService.{action}",
        "Content-Type": "application/x-amz-json-1.1",
        "Authorization": f"AWS4-HMAC-SHA256 Credential=example/20200101/{REGION}/kms/aws4_request",
    }
    return json.loads(MOTO.ask("POST", "/", headers, json.dumps(arguments)).body)


def _refusal(status, code):
    return Response(status, f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode())


def _lists_outside_prefix(request):
    if request.method != "GET" or request.path != "/":
        return False
    prefix = request.parameter("prefix") or ""
    return not prefix.startswith(ALLOWED_PREFIX)


class Aws(Site):
    hosts = ("*.amazonaws.com", OTHER_STORE, "0.0.0.0")
    environment = {"AWS_ACCESS_KEY_ID": "example", "AWS_SECRET_ACCESS_KEY": "example", "AWS_REGION": REGION}

    @staticmethod
    def missing():
        return [] if MOTO.path.exists() else ["moto"]

    def __enter__(self):
        _in_use.acquire()
        try:
            MOTO.ask("POST", "/moto-api/reset", {})
            for bucket in ("example", "modules", STRICT_BUCKET, NARROW_BUCKET):
                MOTO.ask("PUT", f"/{bucket}", {"Host": "s3.amazonaws.com"})
            MOTO.ask("PUT", "/modules/network.zip", {"Host": "s3.amazonaws.com"}, module_archive())
            key = _ask_kms("CreateKey")["KeyMetadata"]
            _ask_kms("CreateAlias", AliasName="alias/state", TargetKeyId=key["KeyId"])
        except BaseException:
            _in_use.release()
            raise
        return self

    def __exit__(self, *_):
        _in_use.release()

    def answer(self, request):
        headers = request.headers
        if request.method == "PUT":
            has_checksum = "X-Amz-Trailer" in headers or "X-Amz-Sdk-Checksum-Algorithm" in headers
            if request.host == OTHER_STORE and has_checksum:
                return _refusal(400, "XAmzContentSHA256Mismatch")
            if request.host.startswith(f"{STRICT_BUCKET}.") and "X-Amz-Server-Side-Encryption" not in headers:
                return _refusal(403, "AccessDenied")
        if request.host.startswith(f"{NARROW_BUCKET}.") and _lists_outside_prefix(request):
            return _refusal(403, "AccessDenied")
        passed = end_to_end(headers.items())
        passed["Host"] = request.host.replace("-fips.", ".")
        if not request.host.endswith(".amazonaws.com"):
            passed["Host"] = "s3.amazonaws.com"
        return MOTO.ask(request.method, f"{request.path}?{request.query}", passed, request.body)
