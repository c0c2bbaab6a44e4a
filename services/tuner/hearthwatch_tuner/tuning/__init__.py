"""Searches for the best settings, as jobs whose whole state is in the database."""
