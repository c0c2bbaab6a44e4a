"""Signing in with a key, and pairing a device by link."""
