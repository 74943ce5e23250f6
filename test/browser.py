"""Headless Chromium, driven through the DevTools protocol on a pair of pipes."""

import json
import os
import shutil
import subprocess
import time

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


class Browser:
    def __init__(self, profile):
        flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
        flags += " --disable-component-update --disable-sync --mute-audio --remote-debugging-pipe"
        flags += " --window-size=1400,1000" + " --no-sandbox" * (os.geteuid() == 0)
        on_pipes = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh"]
        command = [*on_pipes, CHROMIUM, *flags.split(), f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.session, self.events = {}, []
        page = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **page)

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params} | self.session
        os.write(self.process.stdin.fileno(), json.dumps(request).encode() + b"\0")
        while True:
            text = bytearray()
            while (byte := self.process.stdout.read(1)) not in b"\0":
                text += byte
            if "id" in (message := json.loads(text)):
                return message["result"]
            self.events.append(message)

    def value(self, script):
        return self.call("Runtime.evaluate", expression=script, returnByValue=True)["result"].get("value")

    def wait(self, script):
        deadline = time.monotonic() + 60
        while self.value(script) is not True:
            assert time.monotonic() < deadline, script
            time.sleep(0.05)

    def open(self, path, width=1400, height=900):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.emulate()
        self.value("window.stale = true")
        self.call("Page.navigate", url=path.as_uri())
        self.wait("!window.stale && document.querySelector('video')?.readyState >= 2")
        return self

    def emulate(self, media="", **features):
        features = [{"name": name.replace("_", "-"), "value": value} for name, value in features.items()]
        self.call("Emulation.setEmulatedMedia", media=media, features=features)

    def each(self, selector, of="it.innerText"):
        return self.value(f"[...document.querySelectorAll('{selector}')].map(it => {of})")

    def box(self, selector):
        return self.each(selector, "it.getBoundingClientRect().toJSON()")[0]

    def press(self, key):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key)

    def click(self, selector, across=0.5):
        box = self.box(selector)
        place = {"x": box["x"] + across * box["width"], "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def close(self):
        self.process.terminate()
        self.process.communicate()
