"""Push services and e-mail, through Apprise."""

import asyncio
from contextlib import suppress
from urllib.parse import urlencode

import apprise
from apprise.attachment.memory import AttachMemory

from hearthwatch_core.channels import Email, Push
from hearthwatch_core.settings import Settings
from hearthwatch_notifier.channels.base import Message, SendError


async def push(channel: Push, message: Message) -> None:
    await asyncio.to_thread(_notify, channel.url, message)


class Emails:
    def __init__(self, settings: Settings) -> None:
        self._server = settings.smtp_url

    async def __call__(self, channel: Email, message: Message) -> None:
        if self._server is None:
            raise SendError("e-mail is not set up on this server")
        url = self._server.get_secret_value()
        url += f"{'&' if '?' in url else '?'}{urlencode({'to': channel.address})}"
        await asyncio.to_thread(_notify, url, message)


def _notify(url: str, message: Message) -> None:
    service = apprise.Apprise.instantiate(url)
    if service is None:
        raise SendError("Apprise does not understand the URL", permanent=True)
    words, link = message.words, message.links.get("answer")
    body = f"{words.text}\n\nSee it and answer: {link}" if link else words.text
    attachment = None
    if message.attachment and service.attachment_support:
        with suppress(OSError):
            content = message.attachment.read()
            attachment = AttachMemory(
                content, message.attachment.name, message.attachment.content_type
            )
    # A service that refuses the picture must not lose the alert, so the words are tried alone.
    for attach in (attachment, None) if attachment else (None,):
        if apprise.Apprise(service).notify(
            body,
            words.title,
            apprise.NotifyType.FAILURE if words.urgent else apprise.NotifyType.INFO,
            body_format=apprise.NotifyFormat.TEXT,
            attach=attach,
        ):
            return
    raise SendError(f"{service.service_name} did not take the message")
