"""Runs tuning jobs."""

from hearthwatch_core.context import Context
from hearthwatch_core.loops import Loop


class Tuner:
    def __init__(self, context: Context) -> None:
        self._context = context

    def loops(self) -> list[Loop]:
        return []
