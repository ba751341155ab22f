"""HCL and JSON syntax, the module tree, and evaluation."""
