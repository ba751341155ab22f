"""Finding, downloading, storing and running a release."""
