"""A loopback server that says exactly what it is told to, as old or broken radio servers do."""

import socketserver
from contextlib import suppress

from tests.rigs.http import Site


def reply(body=b"", *headers, status="HTTP/1.0 200 OK"):
    body = body.encode() if isinstance(body, str) else body
    return "\r\n".join([status, *headers, "", ""]).encode() + body


class Transmitter(Site):
    """A route gives the whole answer: bytes, or a function of the request's head that yields them."""

    def __init__(self, host="127.0.0.1"):
        super().__init__(host)
        self.RequestHandlerClass = _Handler

    def then_silence(self, answer):
        """A route that stays open and sends no more."""

        def route(_):
            yield answer
            self.closing.wait()

        return route


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        head = b"".join(iter(lambda: self.rfile.readline().lstrip(b"\r\n"), b"")).decode()
        self.server.requests.append(head)
        route = self.server.routes.get(head.split()[1], reply(status="HTTP/1.0 404 Not Found"))
        with suppress(ConnectionError):
            for chunk in route(head) if callable(route) else [route]:
                self.wfile.write(chunk)
