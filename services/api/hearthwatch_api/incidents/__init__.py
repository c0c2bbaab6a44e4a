"""Incidents, their pictures and who was told."""
