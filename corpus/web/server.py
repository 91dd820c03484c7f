"""`corpus serve`: the socket, the secret and the link."""

import errno
import ipaddress
import secrets
import socket
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from urllib.parse import urlsplit

import uvicorn

from corpus import Corpus, CorpusError
from corpus.web.app import make_app


def serve(
    corpus: Corpus, host: str, port: int, url: str | None, opens_browser: bool, say: Callable[[str], None]
) -> None:
    if url and ((parts := urlsplit(url)).scheme not in ("http", "https") or not parts.netloc or parts.path.strip("/")):
        raise CorpusError("--url is a scheme and a host, such as https://corpus.example.org")
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        is_local = ipaddress.ip_address(address[0]).is_loopback
        if not is_local and not url:
            raise CorpusError(f"to listen on {host}, say with --url where people will reach it. See docs/workbench.md.")
        listener = socket.create_server(address[:2], family=family)
    except OSError as error:
        advice = " Choose another with --port." if error.errno == errno.EADDRINUSE else ""
        raise CorpusError(
            f"cannot listen on {host}, port {port}: {str(error.strerror).partition(' (')[0]}.{advice}"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
    port = listener.getsockname()[1]
    secret = secrets.token_urlsafe(24)
    own = f"[{host}]" if ":" in host else host
    origins = [f"http://{name}:{port}".removesuffix(":80") for name in (own, "127.0.0.1", "localhost", "[::1]")]
    origins = [url.rstrip("/").lower(), *origins] if url else origins
    if not is_local and origins[0].startswith("http:"):
        say("Without TLS, anyone on this network can read the links' secrets and the tweets.")
    link = f"{origins[0]}/?key={secret}"
    with listener, TemporaryDirectory() as folder, suppress(KeyboardInterrupt):
        app = make_app(corpus, secret, origins)
        print(link, flush=True)
        say("This link opens all of the corpus, until you stop the workbench with Ctrl-C.")
        if opens_browser:
            # Other users of the machine can read a browser's command line, but not this file.
            (page := Path(folder, "open.html")).write_text(f'<meta http-equiv="refresh" content="0;url={link}">')
            Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        # No access log: addresses hold secrets.
        settings = uvicorn.Config(
            app, access_log=False, log_level="error", server_header=False, ws="none", timeout_graceful_shutdown=3
        )
        uvicorn.Server(settings).run([listener])
