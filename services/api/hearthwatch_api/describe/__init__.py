"""Says what is in a photo, or in front of a camera."""
