"""Headless Chromium, driven over its DevTools pipe with real clicks and keys."""

import base64
import json
import os
import shutil
import subprocess
from contextlib import contextmanager

from tests.support.waiting import eventually

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
]

KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27}  # without these, a key has no effect of the browser's own


@contextmanager
def running_chromium(profile):
    command = [CHROMIUM, *FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    # Chromium reads commands from descriptor 3 and answers on 4.
    redirected = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", *command]
    with subprocess.Popen(redirected, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()


class Browser:
    def __init__(self, process):
        self._process, self._unread, self._calls, self._session = process, b"", 0, {}
        self._events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def open(self, url, **screen):
        self.set_screen(**screen)
        self._load("Page.navigate", url=url)

    def reload(self):
        self._load("Page.reload")

    def _load(self, method, **params):
        self._events.clear()
        self.call(method, **params)
        while not self.events("Page.loadEventFired"):
            self._receive()
        self.settle()

    def set_screen(self, width=1440, height=900, scheme="light"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def settle(self):
        self.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def wait_for(self, selector, expression="it.textContent"):
        """What `each` gives, once anything matches."""
        eventually(lambda: self.each(selector, "true"), f"nothing matches {selector}")
        return self.each(selector, expression)

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="it.textContent"):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((it) => {expression})")

    def box(self, selector):
        (box,) = self.each(selector, "it.getBoundingClientRect().toJSON()")
        return box

    def middle(self, selector):
        box = self.box(selector)
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def click(self, selector):
        self.wait_for(selector, "it.scrollIntoView({block: 'nearest', inline: 'nearest'})")
        middle = self.middle(selector)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **middle)

    def wheel(self, selector, pixels):
        self.call("Input.dispatchMouseEvent", type="mouseWheel", deltaX=0, deltaY=pixels, **self.middle(selector))
        self.settle()

    def press(self, *keys):
        for key in keys:
            text = key if len(key) == 1 else {"Enter": "\r"}.get(key, "")
            code = {"windowsVirtualKeyCode": KEY_CODES[key]} if key in KEY_CODES else {}
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text, **code)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, **code)

    def type(self, text):
        self.call("Input.insertText", text=text)

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def complaints(self):
        """Script errors, and whatever the Content-Security-Policy refused."""
        return self.events("Runtime.exceptionThrown") + self.events("Log.entryAdded")

    def events(self, method):
        return [event["params"] for event in self._events if event.get("method") == method]

    def call(self, method, **params):
        self._calls += 1
        message = {"id": self._calls, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != self._calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            more = self._process.stdout.read1()
            assert more, "Chromium has ended"
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        self._events.append(json.loads(message))
        return self._events[-1]
