"""Structured logs that hold no secrets."""

import logging
import sys

import structlog

_QUOTE_ADDRESSES = ("httpx2", "httpcore2", "apprise", "twilio", "urllib3", "mqtt")
"""These libraries log URLs, which can hold passwords and tokens."""


def configure_logs() -> None:
    """Readable lines on a terminal, JSON elsewhere."""
    plain = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    rendering: list[structlog.typing.Processor] = (
        [plain]
        if sys.stderr.isatty()
        else [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    )
    structlog.configure(
        [structlog.processors.add_log_level, structlog.processors.TimeStamper("iso"), *rendering],
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    for name in _QUOTE_ADDRESSES:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
