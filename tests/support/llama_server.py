"""A real llama-server, from PATH, on loopback."""

import contextlib
import shutil
import socket
import subprocess
import tempfile
import time

import httpx2

from enzyme.system import usable_cores


def installed():
    return shutil.which("llama-server") is not None


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def llama_server(model, *flags, window=8192):
    """Yields the base URL once the model is loaded."""
    port = free_port()
    command = ["llama-server", "--model", model, "--host", "127.0.0.1", "--port", port, "--ctx-size", window]
    with serving([*command, "--threads", usable_cores(), *flags], port) as url:
        yield url


@contextlib.contextmanager
def serving(command, port):
    with tempfile.TemporaryFile() as log, subprocess.Popen(map(str, command), stdout=log, stderr=log) as process:
        try:
            deadline = time.monotonic() + 120
            while not _is_ready(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"llama-server did not start:\n{log.read().decode()[-2000:]}")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _is_ready(port):
    try:
        return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    except httpx2.TransportError:
        return False
