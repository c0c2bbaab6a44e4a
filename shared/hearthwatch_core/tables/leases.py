"""Which worker has which camera."""
