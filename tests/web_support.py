"""A web server on the loopback address that wants a password, and also acts as a proxy.

Its `troubles` are the status and headers of its next answers, with None to hang up instead.
"""

import base64
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

SECRETS = USER, PASSWORD, SIGNATURE = "the-user", "the-password", "the-signature"


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        site = self.server
        site.asked.append((self.path, self.headers))
        if site.troubles:
            status, headers = site.troubles.pop(0)
            if status:
                self.send_response(status)
                self._end_headers(headers)
            return b""
        path = site.folder / unquote(urlsplit(self.path.replace("?id=", "-")).path[1:])
        expected = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] != expected or not path.is_file():
            self.send_error(404 if self.headers["Authorization"] == expected else 401)
            return b""
        body = whole = path.read_bytes()
        if site.ranges and (wanted := self.headers["Range"]):
            first, last = map(int, wanted.removeprefix("bytes=").split("-"))
            body = whole[first : last + 1]
            site.range_starts.add(first)
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {first}-{last}/{len(whole)}")
        else:
            self.send_response(200)
        if site.lengths:
            self.send_header("Content-Length", str(len(body)))
        self._end_headers(site.headers)
        return body[: site.most_bytes]

    def _end_headers(self, headers):
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


class _Site(ThreadingHTTPServer):
    def url(self, name, password=PASSWORD, signature=SIGNATURE):
        query = "" if "?" in name else f"?X-Amz-Signature={signature}"
        return f"http://{USER}:{password}@127.0.0.1:{self.server_port}/{name}{query}"

    def handle_error(self, *arguments):
        """Readers hang up once they have seen enough."""


@contextmanager
def served(folder, *, ranges=True, lengths=True):
    with _Site(("127.0.0.1", 0), _Handler) as site:
        site.folder, site.ranges, site.lengths = Path(folder).absolute(), ranges, lengths
        site.public, site.range_starts = f"http://127.0.0.1:{site.server_port}", set()
        site.asked, site.troubles, site.headers, site.most_bytes = [], [], {}, None
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
