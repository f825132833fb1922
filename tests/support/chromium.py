"""Headless Chromium, driven through its DevTools protocol over two pipes."""

import base64
import fcntl
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

PATIENCE_S = 60
FLAGS = """
    --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --hide-scrollbars
    --remote-debugging-pipe
""".split()
# The browser reads commands from descriptor 3, and answers on 4.
COMMAND_FD, ANSWER_FD = 3, 4
COMPLAINTS = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")

Message = dict[str, Any]


class Browser:
    """$CHROMIUM names the program, unless it is `chromium`."""

    def __init__(self) -> None:
        self.profile = tempfile.mkdtemp(prefix="percore-chromium-")
        self.events: list[Message] = []
        self.unread = b""
        self.last_id = 0
        commands, self.commands = os.pipe()
        self.answers, answers = os.pipe()

        def place_pipes() -> None:
            copies = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 10) for fd in (commands, answers)]
            for copy, place in zip(copies, (COMMAND_FD, ANSWER_FD)):
                os.dup2(copy, place)

        # As root, Chromium starts only without its sandbox.
        flags = [*FLAGS, f"--user-data-dir={self.profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        self.process = subprocess.Popen(
            [os.environ.get("CHROMIUM", "chromium"), *flags, "about:blank"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            close_fds=False,
            preexec_fn=place_pipes,
            start_new_session=True,
        )
        os.close(commands)
        os.close(answers)

    def close(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.commands)
        os.close(self.answers)
        shutil.rmtree(self.profile, ignore_errors=True)

    def receive(self) -> Message:
        while b"\0" not in self.unread:
            assert select.select([self.answers], [], [], PATIENCE_S)[0], "Chromium does not answer"
            more = os.read(self.answers, 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message: Message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, session: Message | None = None, **params: Any) -> Any:
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": params, **(session or {})}
        with open(self.commands, "wb", closefd=False) as pipe:
            pipe.write(json.dumps(command).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in answer, f"{method}: {answer['error']}"
        return answer["result"]


class Tab:
    """A file, opened in a tab of its own. `opening_s` is the time until it was drawn."""

    def __init__(
        self,
        browser: Browser,
        path: Path,
        width: int = 1280,
        scheme: str = "light",
        runs_scripts: bool = True,
    ) -> None:
        self.browser, self.url = browser, path.resolve().as_uri()
        self.target = browser.call("Target.createTarget", url="about:blank")
        self.session = browser.call("Target.attachToTarget", flatten=True, **self.target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        size = {"width": width, "height": 900, "deviceScaleFactor": 1}
        self.call("Emulation.setDeviceMetricsOverride", mobile=width < 600, **size)
        self.call("Emulation.setScriptExecutionDisabled", value=not runs_scripts)
        self.set_scheme(scheme)
        self.call("Page.setLifecycleEventsEnabled", enabled=True)
        start_s = time.monotonic()
        loaded = {"name": "load", "loaderId": self.call("Page.navigate", url=self.url)["loaderId"]}
        while not any(loaded.items() <= it.items() for it in self.events("Page.lifecycleEvent")):
            browser.receive()
        if runs_scripts:
            self.wait_for_frame()
        self.opening_s = time.monotonic() - start_s

    def close(self) -> None:
        self.browser.call("Target.closeTarget", **self.target)
        self.browser.events = [it for it in self.browser.events if not self.owns(it)]

    def call(self, method: str, **params: Any) -> Any:
        return self.browser.call(method, self.session, **params)

    def owns(self, event: Message) -> bool:
        return bool(event.get("sessionId") == self.session["sessionId"])

    def events(self, *methods: str) -> list[Message]:
        mine = filter(self.owns, self.browser.events)
        return [event["params"] for event in mine if event["method"] in methods]

    def complaints(self) -> list[Message]:
        """All that has reached the console."""
        self.evaluate("0")
        return self.events(*COMPLAINTS)

    def requests(self) -> list[str]:
        """All but that for the file itself."""
        self.evaluate("0")
        urls = [it["request"]["url"] for it in self.events("Network.requestWillBeSent")]
        return [url for url in urls if url != self.url]

    def evaluate(self, code: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=code, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, f"{code}: {answer['exceptionDetails']}"
        return answer["result"].get("value")

    def wait_for_frame(self) -> None:
        self.call("Page.bringToFront")  # A tab in the background draws nothing.
        self.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def wait_until(self, condition: str) -> None:
        deadline_s = time.monotonic() + PATIENCE_S
        while not self.evaluate(f"Boolean({condition})"):
            assert time.monotonic() < deadline_s, f"gave up waiting for {condition}"
            self.wait_for_frame()

    def set_scheme(self, scheme: str, media: str = "") -> None:
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", media=media, features=[feature])

    def each(self, selector: str, code: str = "it.textContent") -> list[Any]:
        """The value of `code` for each element, which is called `it`."""
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return list(self.evaluate(f"Array.from({found}, (it) => {code})"))

    def place(self, selector: str, text: str, x: float, y: float) -> Message:
        """A point in the first visible element that starts with the text, by shares of its size."""
        return dict(
            self.evaluate(f"""{{
                const it = [...document.querySelectorAll({json.dumps(selector)})].find(
                    (it) => it.checkVisibility() && it.textContent.startsWith({json.dumps(text)}));
                it.scrollIntoView({{block: "center", inline: "center"}});
                const box = it.getBoundingClientRect();
                ({{x: box.left + {x} * box.width, y: box.top + {y} * box.height}});
            }}""")
        )

    def hover(self, selector: str, x: float, y: float) -> None:
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **self.place(selector, "", x, y))
        self.wait_for_frame()

    def click(self, selector: str, text: str = "") -> None:
        place = self.place(selector, text, 0.5, 0.5)
        self.wait_for_frame()
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)
        self.wait_for_frame()

    def touch(self, selector: str, x: float, y: float) -> None:
        place = self.place(selector, "", x, y)
        self.wait_for_frame()
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[place])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.wait_for_frame()

    def press(self, selector: str, *keys: str) -> None:
        """Gives the element the focus, and presses keys such as "ArrowDown"."""
        codes = {"Enter": 13, "End": 35, "Home": 36, "ArrowUp": 38, "ArrowDown": 40}
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": codes.get(key, 0)}
            self.call("Input.dispatchKeyEvent", type="keyDown", text="\r" * (key == "Enter"), **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)
        self.wait_for_frame()

    def pdf(self) -> bytes:
        return base64.b64decode(self.call("Page.printToPDF")["data"])
