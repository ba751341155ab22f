"""A project in git whose versions a bot moves, on real providers from a loopback registry."""

import json

from tests.support.registries import Repository, real_provider
from tests.support.rule_fixtures import catalogue

CERTIFICATE = """
resource "tls_private_key" "ca" {
  algorithm = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_self_signed_cert" "ca" {
  private_key_pem       = tls_private_key.ca.private_key_pem
  validity_period_hours = 1000
  allowed_uses          = ["cert_signing"]
  subject {
    common_name = "a-private-name"
  }
}
"""
PASSWORD = 'resource "random_password" "db" {\n  length    = 16\n  min_upper = 2\n}\n'
YAML_NUMBER = 'resource "terraform_data" "db" {\n  triggers_replace = yamldecode("10_000")\n}\n'


def publish(registry, name, *versions):
    for version in versions:
        registry.add_provider(f"hashicorp/{name}", version, real_provider(name, version))


def pinning(**versions):
    entries = (f'    {name} = {{ source = "hashicorp/{name}", version = "{v}" }}\n' for name, v in versions.items())
    return {"versions.tf": f"terraform {{\n  required_providers {{\n{''.join(entries)}  }}\n}}\n"}


def commit(box):
    """Commits the whole repository, bar what `init` installs."""
    return Repository(box.project.parent).commit({".gitignore": ".terraform/\n.terragrunt-cache/\n*.tfstate*\n"})


def waive_every_rule(box):
    box.env["TFWRAP_IGNORE"] = ",".join(rule.id for rule in (*catalogue().all_rules, *catalogue().gates))


def rehearse(box, *args, **options):
    """The roots of the JSON report."""
    return json.loads(box.tfwrap("rehearse", "--format", "json", *args, **options).stdout)["roots"]


def blamed(root):
    return {f"{move['name']} {move['to']}": move["newest_agreeing"] for move in root["moves"] if move["blamed"]}


def differences(root):
    return [
        (each["address"], each["candidate_action"]) for trial in root["rehearsals"] for each in trial["differences"]
    ]
