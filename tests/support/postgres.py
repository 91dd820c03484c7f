"""A throw-away PostgreSQL server."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

PASSWORD = "s3cret-word"


def find_binaries():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = shutil.which("initdb") or (debian[-1] if debian else None)
    return Path(initdb).parent if initdb else None


class Server:
    def __init__(self, binaries):
        self._binaries, self._folder = binaries, Path(tempfile.mkdtemp(prefix="senticorpus-postgres-"))
        self._user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"postgresql://tester:{PASSWORD}@127.0.0.1:{port}/postgres"
        self._options = f"-p {port} -k '' -c listen_addresses=127.0.0.1 -c fsync=off"
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "tester", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-locale", "-N")
        self.control("start")

    def _run(self, program, *arguments):
        command = [self._binaries / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)

    def control(self, action):
        self._run("pg_ctl", "-w", "-m", "immediate", "-l", "log", "-o", self._options, action)

    def remove(self):
        self.control("stop")
        shutil.rmtree(self._folder)


@contextmanager
def database(kind, request, folder):
    if kind == "sqlite":
        yield str(folder / "corpus.db")
        return
    server = os.environ.get("CORPUS_TEST_POSTGRES_URL") or request.getfixturevalue("own_server").url
    name = f"senticorpus_test_{uuid.uuid4().hex}"
    yield urlsplit(server)._replace(path=f"/{name}").geturl()
    with psycopg.connect(server.replace("+psycopg", ""), autocommit=True) as connection:
        connection.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
