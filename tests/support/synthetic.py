"""Projects and states of any size."""

import json

# Prints "42s" once it is under way.
SLOW = """\
resource "terraform_data" "slow" {
  provisioner "local-exec" {
    command = "echo $((6*7))s; sleep 50"
  }
}
"""


def _blocks(count, prefix="r"):
    return "".join(
        f'resource "terraform_data" "{prefix}{n}" {{\n  count = var.size\n'
        f'  input = {{ name = "item-{n}", zone = element(["a", "b"], count.index) }}\n}}\n\n'
        f'output "{prefix}{n}" {{\n  value = terraform_data.{prefix}{n}[*].id\n}}\n\n'
        for n in range(count)
    )


_SIZE = 'variable "size" {\n  default = 2\n}\n'


def many_files(count):
    files = {f"m{n // 10}/f{n}.tf": _blocks(2, f"f{n}_") + _SIZE * (n % 10 == 0) for n in range(count)}
    calls = "".join(f'module "m{n}" {{\n  source = "./m{n}"\n  size = 1\n}}\n' for n in range(count // 10))
    return files | {"main.tf": calls}


def many_blocks(count):
    return {"main.tf": _SIZE + _blocks(count // 2)}


def _levels(depth, width):
    files = {}
    for level in range(depth + 1):
        source = f"{'../' if level else './'}level{level + 1}"
        calls = "".join(f'module "c{n}" {{\n  source = "{source}"\n  size = var.size\n}}\n' for n in range(width))
        files[f"level{level}/main.tf" if level else "main.tf"] = _SIZE + _blocks(2) + calls * (level < depth)
    return files


def deep(depth):
    return _levels(depth, 1)


def shared(depth):
    """Each level calls the next from five places, so there are 5 ** depth instances."""
    return _levels(depth, 5)


SHAPES = {
    "files": (many_files, 300),
    "blocks": (many_blocks, 1500),
    "nested modules": (deep, 60),
    "levels that each call the next five times": (shared, 20),
}


def large_state(size):
    attributes = {f"attribute_{n}": f"value-{n:020}" for n in range(18)}
    instances = [{"index_key": n, "schema_version": 0, "attributes": attributes} for n in range(5)]
    shared = {"mode": "managed", "type": "terraform_data", "provider": 'provider["terraform.io/builtin/terraform"]'}
    resources = [shared | {"name": f"item_{n}", "instances": instances} for n in range(size // 5800)]
    return {"version": 4, "terraform_version": "1.9.8", "resources": resources}


def applied_certificates(count):
    """A root with its state, locked to a version of hashicorp/tls that would replace every resource."""
    source = "registry.terraform.io/hashicorp/tls"
    blocks = [f'resource "tls_self_signed_cert" "c{n}" {{\n  private_key_pem = var.key\n}}\n' for n in range(count)]
    instances = [{"schema_version": 0, "attributes": {"id": "1"}}]
    shared = {"mode": "managed", "type": "tls_self_signed_cert", "provider": f'provider["{source}"]'}
    resources = [shared | {"name": f"c{n}", "instances": instances} for n in range(count)]
    return {
        "main.tf": 'variable "key" {}\n' + "".join(blocks),
        ".terraform.lock.hcl": f'provider "{source}" {{\n  version = "4.2.0"\n}}\n',
        "terraform.tfstate": json.dumps({"version": 4, "terraform_version": "1.9.8", "resources": resources}),
    }


def large_tfvars(count):
    """On 1.9, the rule about a negative index must read the map to learn that the index is not negative."""
    main = 'variable "sites" {\n  type = map(object({ zone = number, name = string }))\n}\n'
    main += 'output "zone" {\n  value = element(["a", "b"], var.sites["site-7"].zone)\n}\n'
    entries = "".join(f'  "site-{n}" = {{ zone = {n % 2}, name = "name-{n}" }}\n' for n in range(count))
    return {"main.tf": main, "terraform.tfvars": f"sites = {{\n{entries}}}\n"}


def old_file(count):
    """One file that was written for 0.12, with three faults for each count: two in blocks, one in a long argument."""
    blocks = "".join(
        f'variable "v{n}" {{\n  type = "string"\n}}\n\noutput "o{n}" {{\n  value = list(var.v{n})\n}}\n\n'
        for n in range(count)
    )
    entries = "".join(f'    "{n:06}" = list(var.v{n})\n' for n in range(count))
    return {"main.tf": f"{blocks}locals {{\n  all = {{\n{entries}  }}\n}}\n"}


def old_roots(count):
    """Roots that were written for 0.12, with 30 faults each."""
    variables = "".join(f'variable "v{n}" {{\n  type    = "string"\n  default = "a"\n}}\n' for n in range(10))
    outputs = "".join(f'output "o{n}" {{\n  value = map("k", list(var.v{n}))\n}}\n' for n in range(10))
    files = {}
    for n in range(count):
        files |= {f"r{n}/variables.tf": variables, f"r{n}/outputs.tf": outputs, f"r{n}/main.tf": _SIZE + _blocks(20)}
    return files
