"""Homes and their alerting policy."""
