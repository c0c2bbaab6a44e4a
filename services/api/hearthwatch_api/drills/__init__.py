"""Marked tests through the real channels."""
