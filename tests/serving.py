"""Start `lassodual learn` on a free loopback port, and open it in headless Chromium."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import time

import psutil

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE = 120


@contextlib.contextmanager
def served(folder, *arguments):
    """Yields the address that the command prints, and its process. `folder` is its home."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "lassodual", "learn", "--no-browser", "--port", str(port)]
    homes = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"], str(folder))
    log = folder / "server.log"
    with log.open("w") as stream:
        server = psutil.Popen(
            [*command, *arguments],
            cwd=folder,
            env=os.environ | homes | {"PYTHONUNBUFFERED": "1"},
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while not (
            (address := re.search(r"http://\S+", log.read_text()))
            and any(one.status == psutil.CONN_LISTEN for one in server.net_connections())
        ):
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield address.group(), server
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            for process in [*server.children(recursive=True), server]:
                process.kill()
        server.wait()


@contextlib.contextmanager
def browser_page():
    """A page that can reach the loopback address and nothing else."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on PATH."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(1000 * PATIENCE)
        outside = re.compile(r"^https?://(?!(localhost|127\.0\.0\.1)[:/])")
        page.route(outside, lambda route: route.abort())
        yield page
        browser.close()
