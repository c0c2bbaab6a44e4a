"""The model registry, and which camera runs what."""
