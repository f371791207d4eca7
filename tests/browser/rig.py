"""Drives headless Chromium over its DevTools pipe, with only the standard library.

class Pages(BrowserTest):
    def test_counts_clicks(self):
        self.browser.open(self.start("swarm", "--web", "0").url())
        self.browser.click("#more")
        self.browser.wait_for_text("#count", "1")

A test fails if its pages log an error or ask for anything beyond this machine.
FEDLING_SCREENSHOTS names a folder that keeps the screenshots.
"""

import base64
import json
import os
import re
import select
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("FEDLING_PROGRAM", ROOT / "build/release/bin/fedling"))
CHROMIUM = shutil.which("chromium-headless-shell")
PATIENCE_SECONDS = 120
DESKTOP = (1280, 800)
PHONE = (390, 844)
LOCAL = re.compile(r"file:|data:|about:|http://(127\.0\.0\.1|localhost)[:/]")
FLAGS = [
    "--remote-debugging-pipe",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    # Its sandbox cannot start as root or in a container, and it opens only our pages.
    "--no-sandbox",
]


def wait_until(probe, what):
    """Returns the first true result of `probe`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return result


class Browser:
    """One tab."""

    def __init__(self):
        self.errors = []
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # Chromium takes its commands on descriptor 3, and answers on 4.
        redirect = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        self._process = subprocess.Popen(
            [*redirect, CHROMIUM, *FLAGS, f"--user-data-dir={self._profile.name}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._unread = b""
        self._calls = 0
        self._session = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(*DESKTOP)

    def close(self):
        self._process.communicate(timeout=PATIENCE_SECONDS)  # It ends with its pipe.
        self._profile.cleanup()

    def call(self, method, **params):
        """Calls any method of the DevTools protocol."""
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params}
        self._process.stdin.write(json.dumps(request | self._session).encode() + b"\0")
        while (message := self._receive()).get("id") != self._calls:
            self._note(message.get("method"), message.get("params"))
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def _receive(self):
        pipe = self._process.stdout
        while b"\0" not in self._unread:
            ready, _, _ = select.select([pipe], [], [], PATIENCE_SECONDS)
            if not ready or not (more := pipe.read(1 << 20)):
                raise RuntimeError("Chromium does not answer")
            self._unread += more
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)

    def _note(self, event, details):
        if event == "Runtime.exceptionThrown":
            self.errors.append(str(details["exceptionDetails"]))
        elif event == "Runtime.consoleAPICalled" and details["type"] == "error":
            self.errors.append(str(details["args"]))
        elif event == "Log.entryAdded" and details["entry"]["level"] == "error":
            # A live page is refused whenever it outlasts its program.
            if "ERR_CONNECTION_" not in details["entry"]["text"]:
                self.errors.append(details["entry"]["text"])
        elif event == "Network.requestWillBeSent":
            url = details["request"]["url"]
            if not LOCAL.match(url):
                self.errors.append(f"asked for {url}")

    def open(self, page):
        """`page` is a URL or a Path."""
        url = page.as_uri() if isinstance(page, Path) else page
        if failure := self.call("Page.navigate", url=url).get("errorText"):
            raise RuntimeError(f"{url}: {failure}")
        self.wait_for("document.readyState === 'complete'")

    def evaluate(self, script):
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{script}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"[...{found}].map((node) => node.textContent)")

    def wait_for(self, script):
        return wait_until(lambda: self.evaluate(script), script)

    def wait_for_text(self, selector, text):
        """Waits until some element of `selector` has just that text."""
        wait_until(lambda: text in self.texts(selector), f"{text!r} in {selector}")

    def click(self, selector):
        """Clicks as a mouse would, so on whatever covers the element's middle."""
        box = self.wait_for(f"""{{
            const node = document.querySelector({json.dumps(selector)});
            node?.scrollIntoView({{block: "center", inline: "center"}});
            node?.getBoundingClientRect().toJSON();
        }}""")
        at = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.call(
                "Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **at
            )

    def resize(self, width, height):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        frame = "new Promise(requestAnimationFrame)"
        self.evaluate(f"{frame}.then(() => {frame}).then(() => {frame})")

    def scrolls_sideways(self):
        return self.evaluate("document.documentElement.scrollWidth > innerWidth")

    def screenshot(self, path):
        """Saves the whole page as a PNG file."""
        width, height = self.evaluate("[innerWidth, innerHeight]")
        self.resize(width, self.evaluate("document.documentElement.scrollHeight"))
        picture = self.call("Page.captureScreenshot")["data"]
        Path(path).write_bytes(base64.b64decode(picture))
        self.resize(width, height)


class Program:
    """A running `fedling`, whose output and errors go to one log."""

    def __init__(self, arguments, log):
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [PROGRAM, *map(str, arguments)], stdout=output, stderr=output
            )

    def log(self):
        return self._log.read_text()

    def wait_for(self, pattern):
        """Returns the first text in the log that matches."""

        def probe():
            has_ended = self.process.poll() is not None
            match = re.search(pattern, self.log())
            if has_ended and not match:
                raise RuntimeError(f"it ended without {pattern}:\n{self.log()}")
            return match

        return wait_until(probe, pattern)[0]

    def url(self):
        return self.wait_for(r"http://127\.0\.0\.1:\d+/")

    def wait(self):
        if self.process.wait(PATIENCE_SECONDS) != 0:
            raise RuntimeError(f"it failed:\n{self.log()}")
        return self.log()

    def end(self):
        self.process.kill()
        self.process.wait()


class BrowserTest(unittest.TestCase):
    """Its tests share `browser`, and each has an empty `folder`."""

    @classmethod
    def setUpClass(cls):
        if CHROMIUM is None:
            if os.environ.get("CI"):
                raise RuntimeError("Chromium is missing; run scripts/packages browser")
            print("Skipped: needs Chromium; run scripts/packages browser")
            raise unittest.SkipTest("needs Chromium")
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self._programs = 0

    def tearDown(self):
        self.browser.open("about:blank")
        errors, self.browser.errors = self.browser.errors, []
        self.assertEqual(errors, [])

    def start(self, *arguments):
        """Starts `fedling`, which ends with the test at the latest."""
        self._programs += 1
        program = Program(arguments, self.folder / f"program-{self._programs}.log")
        self.addCleanup(program.end)
        return program

    def look(self, name):
        """Checks that the page fits a phone and a desktop, and may keep pictures."""
        for device, size in (("phone", PHONE), ("desktop", DESKTOP)):
            self.browser.resize(*size)
            self.assertFalse(self.browser.scrolls_sideways(), device)
            if folder := os.environ.get("FEDLING_SCREENSHOTS"):
                self.browser.screenshot(Path(folder) / f"{name}-{device}.png")
