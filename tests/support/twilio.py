"""A stand-in for the parts of Twilio's REST interface that the official SDK is used for."""

import base64
import hmac
import json
import secrets
from email.utils import formatdate
from urllib.parse import parse_qsl, urlsplit

from support.receivers import Receiver

SID, TOKEN, NUMBER = "AC" + "0" * 32, "stand-in-token", "+12025550100"


def signature(url, form):
    signed = url + "".join(name + value for name, value in sorted(form.items()))
    return base64.b64encode(hmac.digest(TOKEN.encode(), signed.encode(), "sha1")).decode()


class TwilioStandIn(Receiver):
    def __init__(self):
        super().__init__()
        self.sent, self.inbox, self.failure = [], [], None
        self.settings = {
            "twilio_account_sid": SID,
            "twilio_auth_token": TOKEN,
            "twilio_from": NUMBER,
            "twilio_api_url": self.url,
        }

    def text_from(self, sender, body, at=None):
        date = formatdate(at)
        message = {
            "from": sender,
            "to": NUMBER,
            "body": body,
            "date_created": date,
            "date_sent": date,
        }
        self.inbox.insert(0, {"sid": f"SM{secrets.token_hex(16)}", **message})

    def answer(self, request):
        login = base64.b64encode(f"{SID}:{TOKEN}".encode()).decode()
        url = urlsplit(request.path)
        resource = url.path.removeprefix(f"/2010-04-01/Accounts/{SID}/").removesuffix(".json")
        if request.headers.get("authorization") != f"Basic {login}":
            return _error(401, 20003)
        if request.method == "POST":
            return self._create(resource, dict(parse_qsl(request.body.decode())))
        if resource == "Messages":
            found = [m for m in self.inbox if m["to"] == dict(parse_qsl(url.query))["To"]]
            return _json(200, {"messages": found, "next_page_uri": None})
        return _json(200, next(m for m in self.sent if resource.endswith(m["sid"])))

    def _create(self, resource, form):
        if self.failure:
            return _error(*self.failure)
        field, limit, prefix = {"Messages": ("Body", 1600, "SM"), "Calls": ("Twiml", 4000, "CA")}[
            resource
        ]
        if form["From"] != NUMBER:
            return _error(400, 21606)
        if len(form[field].encode("utf-16-le")) > 2 * limit:
            return _error(400, 21617)
        self.sent.append({"sid": prefix + secrets.token_hex(16), "status": "queued", **form})
        return _json(201, self.sent[-1])


def _json(status, body):
    return status, {"Content-Type": "application/json"}, json.dumps(body).encode()


def _error(status, code):
    return _json(status, {"code": code, "message": "refused", "status": status, "more_info": ""})
