"""Browsers that are signed in, and what residents have allowed."""
