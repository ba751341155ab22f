"""Where binaries are, and how a missing one is fetched and verified."""
