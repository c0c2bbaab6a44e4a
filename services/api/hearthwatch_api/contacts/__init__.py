"""The people who are told, and their channels."""
