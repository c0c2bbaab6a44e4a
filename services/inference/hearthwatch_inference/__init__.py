"""Analyses frames, opens and resolves incidents, and runs scan jobs."""
