"""Model bundles, detection, tracking and confirmation. Needs no torch."""
