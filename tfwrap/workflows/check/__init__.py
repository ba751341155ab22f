"""`tfwrap check`: what a release would do to a configuration."""
