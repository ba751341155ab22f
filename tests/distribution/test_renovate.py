"""examples/ci/renovate.json: the real Renovate makes the branches, and `tfwrap rehearse` judges them."""

import json
from pathlib import Path

import pytest

from tests.support import binaries
from tests.support.bumping import CERTIFICATE, differences, pinning, publish, rehearse
from tests.support.recipes import RECIPES
from tests.support.registries import TOKEN, Registry, Repository
from tests.support.upgrading import apply, only_have, requiring

RENOVATE = binaries.TOOLS / "renovate"
RESOURCE = 'resource "terraform_data" "a" {}\n'
CALL = 'module "net" {\n  source  = "acme/net/aws"\n  version = "1.0.0"\n}\n'
RELEASES = {"terraform": ["1.9.6", "1.9.8"], "opentofu": ["1.9.1", "1.11.5"]}


def answer_for_github(request):
    """GitHub's list of a repository's releases, in its GraphQL API."""
    asked = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
    fixed = {"releaseTimestamp": "2024-01-01T00:00:00Z", "isDraft": False, "isPrerelease": False, "url": ""}
    fixed |= {"id": None, "name": None, "description": None}
    nodes = [fixed | {"version": f"v{version}"} for version in RELEASES[asked["variables"]["name"]]]
    payload = {"nodes": nodes, "pageInfo": {"hasNextPage": False}}
    document = {"data": {"repository": {"isRepoPrivate": True, "payload": payload}}}
    request.reply(200, json.dumps(document).encode(), Content_Type="application/json")


@pytest.fixture
def registry(box):
    with Registry(box.root / "registry") as server:
        services = {"modules.v1": "/modules/", "providers.v1": "/providers/"}
        server.files |= {
            "/.well-known/terraform.json": json.dumps(services).encode(),
            "/api/graphql": answer_for_github,
        }
        yield server


def renovate(box, registry, repository):
    """Returns the branches that it has pushed, each with whether it would merge that once the checks pass."""
    if not (RENOVATE / ".done").exists():
        binaries.missing("Renovate")
    settings = {
        "recipe": json.loads((RECIPES / "renovate.json").read_text()),
        "packageRules": [{"matchPackageNames": ["*"], "registryUrls": [registry.url]}],
        "token": TOKEN,
    }
    script = Path(__file__).with_name("renovate.mjs")
    command = [RENOVATE / "node/bin/node", script, RENOVATE / "node_modules/renovate", repository.path]
    env = {"NODE_EXTRA_CA_CERTS": registry.folder / "ca.pem", "LOG_LEVEL": "warn", "RENOVATE_X_IGNORE_RE2": "1"}
    env["HTTP_PROXY"] = box.env["HTTPS_PROXY"]
    said = box.run(*command, box.root / "renovate", json.dumps(settings), env=env).stdout
    return json.loads(said.splitlines()[-1])


def judge(box, repository, branch):
    """Returns the status, and the files that the branch changes."""
    repository.git("checkout", "-q", "--detach", branch)
    done = box.tfwrap("rehearse", "--base", "main", status=None)
    return done.returncode, repository.git("diff", "--name-only", "main").split()


def test_each_of_renovates_branches_is_whole_and_passes_only_if_its_plan_is_the_same(box, registry, outside):
    only_have(box, "1.9.6", "1.9.8", "tofu 1.9.1", "tofu 1.11.5")
    box.env |= registry.environment()
    publish(registry, "tls", "4.1.0")
    registry.add_module("acme/net/aws", "1.0.0", {"main.tf": RESOURCE})
    roots = {
        "app": ("1.9.6", {".tool-versions": "terraform 1.9.6\n", "main.tf": requiring("1.9.6") + RESOURCE}),
        "ca": ("1.9.8", {".terraform-version": "1.9.8\n", "main.tf": CERTIFICATE, **pinning(tls="4.1.0")}),
        "net": ("1.9.8", {".terraform-version": "1.9.8\n", "main.tf": CALL}),
        "opentofu/db": ("tofu 1.9.1", {".opentofu-version": "1.9.1\n", "main.tf": requiring("~> 1.9.0") + RESOURCE}),
    }
    for root, (release, files) in roots.items():
        box.write({f"{root}/{name}": text for name, text in files.items()})
        apply(box, release, cwd=box.project / root)
    repository = Repository(box.project)
    repository.commit({".gitignore": ".terraform/\n*.tfstate*\n"})
    publish(registry, "tls", "4.2.0")
    registry.add_module("acme/net/aws", "1.1.0", {"main.tf": "# A comment.\n" + RESOURCE})

    branches = renovate(box, registry, repository)
    assert (all(branches.values()), outside.requests) == (True, [])
    assert {branch: judge(box, repository, branch) for branch in branches} == {
        "renovate/terraform": (0, ["app/.tool-versions", "app/main.tf"]),
        "renovate/opentofu": (0, ["opentofu/db/.opentofu-version", "opentofu/db/main.tf"]),
        "renovate/acme-net-aws-1.x": (0, ["net/main.tf"]),
        "renovate/tls-4.x": (1, ["ca/.terraform.lock.hcl", "ca/versions.tf"]),
    }
    repository.git("checkout", "-q", "--detach", "renovate/tls-4.x")
    assert differences(rehearse(box, "--base", "main", status=1)[0]) == [("tls_self_signed_cert.ca", "replace")]
