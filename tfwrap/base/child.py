"""Running the binary on Windows, which has no exec."""

import signal
import subprocess
from collections.abc import Mapping, Sequence


def run_as_child(binary: str, args: Sequence[str], environ: Mapping[str, str]) -> int:
    """Wait for the binary. The console gives it Ctrl-C directly, so passing that on would deliver it twice."""
    for name in ("SIGINT", "SIGBREAK"):
        if hasattr(signal, name):
            # A handler, because SIG_IGN would be inherited.
            signal.signal(getattr(signal, name), lambda *_: None)
    return subprocess.call([binary, *args], env=environ)
