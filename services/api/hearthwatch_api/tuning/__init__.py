"""Searches for a recipe's best settings."""
