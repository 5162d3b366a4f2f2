"""Drives one tab of headless Chromium, by the DevTools protocol over a pair of pipes."""

import base64
import json
import os
import subprocess
from pathlib import Path
from typing import Any, TypeAlias

Json: TypeAlias = Any

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # It cannot start as root, as in a container. The pages are our own.
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Browser:
    def __init__(self, profile: Path) -> None:
        # Chromium reads commands from descriptor 3, and answers on 4.
        launch = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", "chromium"]
        self.process = subprocess.Popen(
            [*launch, *FLAGS, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.events: list[Json] = []
        self.unread = b""
        self.last_id = 0
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        self.process.communicate(b'{"id": 0, "method": "Browser.close"}\0', timeout=60)

    def receive(self) -> Json:
        assert self.process.stdout
        while b"\0" not in self.unread:
            piece = os.read(self.process.stdout.fileno(), 1 << 16)
            if not piece:
                raise RuntimeError("Chromium has ended")
            self.unread += piece
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **params: object) -> Json:
        assert self.process.stdin
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self.receive()).get("id") != self.last_id:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def seen(self, method: str) -> list[Json]:
        return [event["params"] for event in self.events if event["method"] == method]

    def evaluate(self, script: str) -> Json:
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{script}: {reply['result']}")
        return reply["result"].get("value")

    def settle(self) -> None:
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def open(self, page: Path, width: int = 1280, height: int = 800, scheme: str = "light") -> None:
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        theme = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[theme])
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.settle()

    def texts(self, selector: str) -> Json:
        """Of the elements that are on show."""
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})]"
            ".filter(found => found.checkVisibility()).map(found => found.textContent)"
        )

    def mouse(self, kind: str, x: float, y: float, **more: object) -> None:
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)

    def click_at(self, x: float, y: float) -> None:
        for kind in ("Pressed", "Released"):
            self.mouse(kind, x, y, button="left", clickCount=1)
        self.settle()

    def click(self, selector: str) -> None:
        x, y = self.evaluate(
            f"{{ const found = document.querySelector({json.dumps(selector)});"
            "found.scrollIntoView({block: 'nearest'}); const box = found.getBoundingClientRect();"
            "[box.x + box.width / 2, box.y + box.height / 2] }"
        )
        self.click_at(x, y)

    def type_in(self, selector: str, text: str) -> None:
        self.evaluate(
            f"{{ const box = document.querySelector({json.dumps(selector)});"
            "box.focus(); box.select() }"
        )
        self.call("Input.insertText", text=text)

    def press(self, key: str) -> None:
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key)
        self.settle()

    def download(self, selector: str, folder: Path) -> None:
        self.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
        self.click(selector)
        while all(step["state"] == "inProgress" for step in self.seen("Page.downloadProgress")):
            self.receive()

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
