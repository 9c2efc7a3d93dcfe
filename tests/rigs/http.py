"""A real HTTP server on loopback, and feeds for it to serve."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape, quoteattr


@dataclass
class Request:
    path: str  # with its query
    headers: Message


@dataclass
class Answer:
    body: object = b""  # bytes, text, or an iterable of bytes that is sent as it comes
    status: int = 200
    headers: dict = field(default_factory=dict)


class Site(ThreadingHTTPServer):
    """`with Site() as site: site.routes["/a"] = ...`: a body, an Answer, or a function of the Request."""

    request_queue_size = 256

    def __init__(self, host="127.0.0.1", port=0):
        super().__init__((host, port), _Handler)
        self.routes = {}
        self.requests = []
        self.closing = threading.Event()  # for answers that hang to wait on

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def url(self, path):
        return f"http://{self.server_address[0]}:{self.server_port}{path}"

    def serve(self, path, route):
        self.routes[path] = route
        return self.url(path)

    def asked(self, path):
        return [request for request in self.requests if request.path.partition("?")[0] == path]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        request = Request(self.path, self.headers)
        self.server.requests.append(request)
        answer = self.server.routes.get(self.path.partition("?")[0], Answer(status=404))
        answer = answer(request) if callable(answer) else answer
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        length = {"Content-Length": len(body)} if isinstance(body, bytes) else {}
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in (length | answer.headers).items():
                self.send_header(name, value)
            self.end_headers()
            for piece in [body] if length else body:
                self.wfile.write(piece)

    def log_message(self, *_):
        pass


def redirect(to, status=302):
    return Answer(status=status, headers={"Location": to})


def item(title, url, published=None, guid=None, duration=None, extra=""):
    """`published` is in Unix seconds."""
    fields = {
        "title": title,
        "guid": guid,
        "pubDate": published and formatdate(published, usegmt=True),
        "itunes:duration": duration,
    }
    text = "".join(f"<{name}>{escape(str(value))}</{name}>" for name, value in fields.items() if value)
    return f'<item>{text}<enclosure url={quoteattr(url)} type="audio/mpeg" length="0"/>{extra}</item>'


def rss(*items, title="Test news"):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<rss version="2.0"'
        ' xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"'
        ' xmlns:podcast="https://podcastindex.org/namespace/1.0">'
        f"<channel><title>{escape(title)}</title>{''.join(items)}</channel></rss>"
    )
