"""Readers for labelled stills and clips."""
