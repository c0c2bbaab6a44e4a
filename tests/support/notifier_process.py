"""Runs the notifier alone, so that a test can kill it."""

import sys
import threading

from hearthwatch_core.context import open_context
from hearthwatch_core.loops import running
from hearthwatch_core.settings import Settings
from hearthwatch_notifier.service import Notifier

context = open_context(Settings(data=sys.argv[1], webhook_allow="127.0.0.1"))
with running(Notifier(context).loops(), context.pulses):
    print("running", flush=True)
    threading.Event().wait()
