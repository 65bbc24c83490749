"""Drives headless Chromium over the DevTools protocol, through a pair of pipes."""

import base64
import contextlib
import json
import os
import select
import signal
import subprocess
from pathlib import Path

from support.tools import require

SHIFT = 8


class Browser:
    def __init__(self, commands, answers):
        self.commands, self.answers = commands, answers
        self.unread, self.number, self.session = b"", 0, None
        self.problems, self.requests, self.loaded = [], [], False
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)["sessionId"]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1280, 800)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.answers], [], [], 90)[0], "Chromium is silent"
            more = os.read(self.answers, 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        method, details = message.get("method"), message.get("params")
        if method in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.problems.append(details)
        elif method == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        self.loaded |= method == "Page.loadEventFired"
        return message

    def call(self, method, **params):
        self.number += 1
        message = {"id": self.number, "method": method, "params": params}
        message |= {"sessionId": self.session} if self.session else {}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.number:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)

    def open(self, path):
        self.problems, self.requests, self.loaded = [], [], False
        self.call("Page.navigate", url=Path(path).resolve().as_uri())
        while not self.loaded:
            self.receive()
        self.value("typeof opened === 'undefined' || opened.then(() => true)")

    def value(self, expression):
        result = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.value(f"[...{found}].map((element) => element.textContent)")

    def text(self, selector):
        return self.texts(selector)[0]

    def rows(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector + ' tr:has(td)')})"
        return self.value(f"[...{found}].map((row) => [...row.cells].map((c) => c.textContent))")

    def place(self, selector):
        found = f"document.querySelector({json.dumps(selector)})"
        return self.value(f"{found}.getBoundingClientRect().toJSON()")

    def drag(self, start, end):
        for kind, (x, y) in (("Pressed", start), ("Moved", end), ("Released", end)):
            event = {"type": f"mouse{kind}", "x": x, "y": y, "button": "left", "clickCount": 1}
            self.call("Input.dispatchMouseEvent", buttons=int(kind != "Released"), **event)

    def click(self, selector, across=0.5, down=None):
        """`across` is a share of the element's width, and `down` a number of pixels."""
        box = self.place(selector)
        point = (box["x"] + box["width"] * across, box["y"] + (down or box["height"] / 2))
        self.drag(point, point)

    def press(self, *keys, modifiers=0):
        for key in keys:
            text = key if len(key) == 1 else ""
            self.call(
                "Input.dispatchKeyEvent", type="keyDown", key=key, text=text, modifiers=modifiers
            )
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


@contextlib.contextmanager
def chromium(folder):
    """`folder` takes the browser's profile. No host name resolves."""
    program = require("chromium")
    (their_input, commands), (answers, their_output) = os.pipe(), os.pipe()
    flags = ["--headless", "--remote-debugging-pipe", "--disable-gpu", "--no-first-run"]
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [f"--user-data-dir={folder}"] + (["--no-sandbox"] if os.geteuid() == 0 else [])
    # Chromium expects the pipes as descriptors 3 and 4.
    shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags]
    with subprocess.Popen(
        shell, stdin=their_input, stdout=their_output, start_new_session=True
    ) as process:
        os.close(their_input)
        os.close(their_output)
        try:
            yield Browser(commands, answers)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            os.close(commands)
            os.close(answers)
