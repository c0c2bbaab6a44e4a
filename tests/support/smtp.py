"""Just enough SMTP to take a message."""

import email
import email.policy
import socketserver
import threading


class MailServer(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Session)
        self.url = f"mailto://127.0.0.1:{self.server_address[1]}?from=hearthwatch@example.org"
        self.messages, self.recipients, self.refusing = [], [], False

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Session(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"421 busy\r\n" if self.server.refusing else b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"RCPT"):
                self.server.recipients.append(line.decode().partition("<")[2].partition(">")[0])
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                content = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.messages.append(
                    email.message_from_bytes(content, policy=email.policy.default)
                )
            self.wfile.write(b"250 ok\r\n")
