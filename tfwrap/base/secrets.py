"""Which names suggest that their value is a secret."""

import re

SECRET_NAME = r"passw|passphrase|secret|token|credential|auth(?!or(?!iz))|key|conn_str|sig\b|signature|^tf_encryption$"


def is_secret_name(name: str) -> bool:
    """True for an argument, a setting, a variable or a URL parameter whose value must not be shown."""
    return re.search(SECRET_NAME, name, re.I) is not None
