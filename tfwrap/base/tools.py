"""What differs between Terraform and OpenTofu."""

from typing import NamedTuple


class Tool(NamedTuple):
    name: str  # as rules, lock files and mise spell it
    command: str
    title: str
    suffixes: tuple[str, ...]  # of configuration files
    pin_file: str
    manager: str  # the prefix of tfenv's or tofuenv's variables
    registry: str  # the host of a provider or module whose source names none
    index_url: str
    folder_url: str
    signatures: tuple[str, ...]  # suffixes of the checksum file's signature, best first
    key_url: str
    fingerprint: str


TERRAFORM = Tool(
    name="terraform",
    command="terraform",
    title="Terraform",
    suffixes=(".tf", ".tf.json"),
    pin_file=".terraform-version",
    manager="TFENV",
    registry="registry.terraform.io",
    index_url="https://releases.hashicorp.com/terraform/index.json",
    folder_url="https://releases.hashicorp.com/terraform/{version}",
    signatures=(".72D7468F.sig", ".sig"),
    key_url="https://www.hashicorp.com/.well-known/pgp-key.txt",
    fingerprint="C874011F0AB405110D02105534365D9472D7468F",
)
OPENTOFU = Tool(
    name="opentofu",
    command="tofu",
    title="OpenTofu",
    suffixes=(".tf", ".tf.json", ".tofu", ".tofu.json"),
    pin_file=".opentofu-version",
    manager="TOFUENV",
    registry="registry.opentofu.org",
    index_url="https://get.opentofu.org/tofu/api.json",
    folder_url="https://github.com/opentofu/opentofu/releases/download/v{version}",
    signatures=(".gpgsig",),
    key_url="https://get.opentofu.org/opentofu.asc",
    fingerprint="E3E6E43D84CB852EADB0051D0C0AF313E5FD9F80",
)
UNIT_FILES = ("terragrunt.hcl.json", "terragrunt.hcl")  # of a Terragrunt unit; the first that exists counts
STACK_FILE = "terragrunt.stack.hcl"
TOOLS = (TERRAFORM, OPENTOFU)
BY_NAME = {spelling: tool for tool in TOOLS for spelling in (tool.name, tool.command)}
