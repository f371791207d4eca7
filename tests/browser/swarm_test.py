"""`fedling swarm`, clicked through as a child would."""

# The page writes sums as a school does.
# ruff: noqa: RUF001

import json
import urllib.error
import urllib.request

from rig import BrowserTest, wait_until


class Swarm(BrowserTest):
    def open_class(self, *options):
        url = self.start("swarm", "--web", "0", *options).url()
        self.browser.open(url)
        return url

    def click(self, role, control, times=1):
        """`control` is a button's name, or a selector."""
        selector = control if control[0] == "." else f"[data-press={control}]"
        for _ in range(times):
            self.browser.click(f".microbit[data-role={role}] {selector}")

    def wait_for_leds(self, role, *rows):
        leds = f"document.querySelectorAll('.microbit[data-role={role}] .leds i')"
        dots = f"[...{leds}].map((led) => led.className ? '#' : '.').join('')"
        wait_until(lambda: self.browser.evaluate(dots) == "".join(rows), rows)

    def wait_for_story(self, start):
        wait_until(lambda: self.browser.texts("#story")[0].startswith(start), start)

    def test_lessons_1_and_2(self):
        self.open_class("--groups", "2", "--loss", "0.3")
        self.click("A", "B", 2)
        self.click("B", "B", 2)
        self.wait_for_story("2 × 1 + 2 × 2 = 6. That is not more than 6")
        self.wait_for_leds("Z", "###..", "#....", "###..", "#.#..", "###..")
        self.click("A", "B")
        self.wait_for_story("3 × 1 + 2 × 2 = 7. That is more than 6")
        self.wait_for_leds("Z", "###.#", "..#.#", "..#.#", "..#.#", "..#.#")
        self.assertEqual(self.browser.texts(".bar.lit"), ["YES"])
        self.look("swarm-lesson-1")

        self.browser.click("[href='#group-1']")
        self.wait_for_story("0 × 1 + 0 × 2 = 0")

        # The rule to teach is "A is 2 or more".
        self.browser.click("#lessons button:nth-child(2)")
        self.browser.wait_for_text("#progress p", "No marks yet.")
        self.wait_for_leds("Z", "###..", "#.#..", "#.#..", "#.#..", "###..")
        self.click("Z", "B")
        self.browser.wait_for_text("#progress p", "Mark 1: right!")
        self.click("A", "B", 2)
        self.wait_for_story("2 × 1 + 0 × 2 = 2. That is not more than 6")
        self.wait_for_leds("Z", "###..", "..#..", "###..", "#....", "###..")
        self.click("Z", "A")
        self.wait_for_story("2 × 3 + 0 × 2 = 6. That is more than 5")
        self.wait_for_leds("Z", "###.#", "#...#", "###.#", "#.#.#", "###.#")
        self.assertEqual(self.browser.texts("#network .weight"), ["× 3", "× 2"])
        self.assertIn("A’s weight went up by 2.", self.browser.texts("#progress p"))
        self.look("swarm-lesson-2")

        self.click("B", ".power")
        self.wait_for_story("B is missing")
        self.click("B", ".power")
        self.wait_for_story("2 × 3 + 0 × 2 = 6")

        self.click("A", ".pin")
        self.browser.wait_for_text(".grounded .push span", "Role")
        self.click("A", "A")
        self.browser.wait_for_text(".grounded figcaption", "B · group 1")
        self.browser.click(".grounded .pin")
        self.wait_for_story("Two are B · A is missing")
        self.look("swarm-clash")

    def test_lesson_3_trains_and_the_whole_class_shows_it(self):
        self.open_class("--groups", "10", "--lesson", "3", "--loss", "0")
        self.browser.wait_for_text("#progress p", "Ready to learn")
        self.click("Z", "B")
        self.browser.wait_for(
            "document.querySelector('.errors polyline')?.points.length > 3"
        )
        self.browser.click("[href='#class']")
        self.browser.wait_for(
            "document.querySelectorAll('#class .network').length == 10"
        )
        first, *others = self.browser.texts("#class p")
        self.assertRegex(first, r"Learn.* \d+ examples")
        self.assertEqual(others, ["Ready to learn"] * 9)
        self.look("swarm-class")

        self.browser.click("#class .card")
        self.browser.wait_for("document.querySelector('#groups .done') != null")
        answers = ["no ✓", "yes ✓", "yes ✓", "no ✓"]
        self.assertEqual(self.browser.texts("#answers td"), answers)
        self.look("swarm-lesson-3")

    def test_only_its_own_page_presses_buttons(self):
        url = self.open_class("--groups", "1")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def post(origin, **action):
            body = json.dumps(action).encode()
            try:
                request = urllib.request.Request(url + "act", body, {"Origin": origin})
                with opener.open(request) as response:
                    return response.status
            except urllib.error.HTTPError as refusal:
                return refusal.code

        own = url.removesuffix("/")
        for origin in ("http://127.0.0.1:1", "https://elsewhere.invalid", "null"):
            self.assertEqual(post(origin, device=0, press="B"), 403)
        for action in (
            {"device": 3},
            {"device": 0, "press": "C"},
            {"lesson": 0},
            {"loss": 2},
        ):
            self.assertEqual(post(own, **action), 400)
        self.assertEqual(post(own, device=1, press="B"), 200)
        self.wait_for_story("0 × 1 + 1 × 2 = 2")
