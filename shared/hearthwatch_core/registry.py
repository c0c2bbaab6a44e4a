"""The model registry."""

MAX_BUNDLE_BYTES = 2**30
