"""Delivers alerts, escalates them, and reports cameras that are not being watched."""
