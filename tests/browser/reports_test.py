"""The pages of runs and sweeps, as files and live."""

import csv
import json
import re
import signal
import subprocess
from collections import Counter

from rig import DESKTOP, PROGRAM, ROOT, BrowserTest, wait_until

JOB = ROOT / "examples/jobs/digits.json"
DIGITS = ROOT / "examples/data/digits.csv"
SMALL = ("--threads", 1, "--set", "federation.rounds=4", "--set", "training.epochs=4")
PRINT_CLASSES = """#include <stdio.h>
#include "model.h"
int main(void) {
    char name[256];
    for (uint32_t i = 0; fedling_class_name(&model, i, name, sizeof name); ++i) {
        puts(name);
    }
}
"""


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


class Reports(BrowserTest):
    def fedling(self, *arguments):
        return self.start(*arguments).wait()

    def summary(self, run):
        return json.loads((self.folder / run / "summary.json").read_text())

    def card(self, title):
        cards = "[...document.querySelectorAll('.card')]"
        return f"{cards}.find((card) => card.firstChild.textContent === '{title}')"

    def table(self, title):
        head, *rows = self.browser.evaluate(
            f"[...{self.card(title)}.querySelectorAll('tr')]"
            ".map((row) => [...row.cells].map((cell) => cell.textContent))"
        )
        return [dict(zip(head, row, strict=True)) for row in rows]

    def curves(self, title):
        """What Chart.js has been given to draw."""
        return self.browser.evaluate(f"""{{
            const canvas = {self.card(title)}?.querySelector("canvas");
            Object.fromEntries((canvas ? Chart.getChart(canvas).data.datasets : [])
                .filter(({{label}}) => label)
                .map(({{label, data}}) => [label, data.map(({{y}}) => y)]));
        }}""")

    def figures(self):
        names, values = self.browser.texts("dt"), self.browser.texts("dd.value")
        return dict(zip(names, values, strict=False))

    def leader(self, job, *arguments):
        """Returns a leader whose page is open, and the start of a worker's command."""
        listen = ("--listen", "tcp://127.0.0.1:0", "--web", 0, "--threads", 1)
        leader = self.start("leader", job, *listen, *arguments)
        self.browser.open(leader.url())
        address = leader.wait_for(r"tcp://127\.0\.0\.1:\d+")
        return leader, ("worker", "--connect", address, "--threads", 1)

    def test_a_federations_report_agrees_with_its_files(self):
        run = self.folder / "digits"
        self.fedling("simulate", JOB, "--out", run, *SMALL)
        summary = self.summary("digits")
        self.browser.open(run / "report.html")
        accuracy = summary["test_accuracy"]
        self.assertEqual(self.figures()["Test accuracy"], f"{accuracy:.2%}")
        losses = self.curves("Loss")["Test"]
        self.assertEqual(len(losses), 4)
        self.assertAlmostEqual(losses[-1], summary["test_loss"], places=6)

        self.fedling("predict", run, "--data", DIGITS, "--out", run / "outputs.csv")
        rows = list(zip(read_csv(DIGITS), read_csv(run / "outputs.csv"), strict=True))
        pairs = Counter(
            (row["digit"], max(outputs, key=lambda name: float(outputs[name]))[-1])
            for row, outputs in rows[-summary["test_examples"] :]
        )
        shown = {
            (row[""], column): int(count)
            for row in self.table("Confusion matrix")
            for column, count in row.items()
            if column and count != "0"
        }
        self.assertEqual(shown, pairs)
        predicted = sum(count for pair, count in pairs.items() if pair[1] == "8")
        precision = f"{pairs['8', '8'] / predicted:.2%}"
        self.assertEqual(self.table("Classes")[8]["Precision"], precision)

        workers = read_csv(run / "workers.csv")
        for key in ("bytes_up", "bytes_down"):
            self.assertEqual(sum(int(worker[key]) for worker in workers), summary[key])
        self.assertEqual([row["Rounds"] for row in self.table("Workers")], ["4"] * 3)
        self.look("federation")

    def test_a_regression_shows_its_residuals(self):
        data = self.folder / "curve.csv"
        inputs = [(row * 37 % 400) / 100 for row in range(400)]
        data.write_text("x,height\n" + "".join(f"{x},{100 + x**3}\n" for x in inputs))
        job = self.folder / "job.json"
        log = self.fedling("init", data, "--target", "height", "--out", job)
        self.assertIn(f"next: fedling train {job} --out", log)
        self.fedling("train", job, "--out", self.folder / "curve", "--threads", 1)
        self.browser.open(self.folder / "curve/report.html")
        residuals = self.curves("Residuals of height")["Residual"]
        rmse = (sum(residual**2 for residual in residuals) / len(residuals)) ** 0.5
        self.assertAlmostEqual(rmse, self.summary("curve")["test_rmse"], places=3)
        self.assertEqual(set(self.curves("RMSE")), {"Test", "Validation"})
        self.look("regression")

    def test_init_takes_a_folder_of_images(self):
        for shade in ("black", "white"):
            self.browser.open(f"data:text/html,<body bgcolor={shade}>")
            self.browser.resize(40, 40)
            folder = self.folder / "photos" / shade
            folder.mkdir(parents=True)
            self.browser.screenshot(folder / "0.png")
            for number in range(1, 12):
                (folder / f"{number}.png").hardlink_to(folder / "0.png")
        self.browser.resize(*DESKTOP)
        job = self.folder / "job.json"
        self.fedling("init", self.folder / "photos", "--out", job)
        self.fedling("train", job, "--out", self.folder / "run", *SMALL)
        self.browser.open(self.folder / "run/report.html")
        self.assertEqual([row["F1"] for row in self.table("Classes")], ["100.00%"] * 2)

    def test_runs_are_overlaid_and_a_sweep_can_be_sorted(self):
        runs = [self.folder / codec for codec in ("float32", "compact")]
        for run in runs:
            codec = f"federation.codec={run.name}"
            self.fedling("simulate", JOB, "--out", run, *SMALL, "--set", codec)
        (runs[1] / "summary.json").unlink()
        self.fedling("report", *runs, "--out", self.folder / "both.html")
        self.browser.open(self.folder / "both.html")
        self.assertEqual(list(self.curves("Test accuracy")), ["float32", "compact"])
        lengths = [row["Length"] for row in self.table("Results")]
        self.assertEqual(lengths, ["4 rounds", "4 rounds, unfinished"])
        self.look("overlay")

        out = self.folder / "sweep"
        rates = ("--vary", "training.learning_rate=0.00001,0.01,0.0001")
        short = ("--set", "training.epochs=3", "--repeats", 2, "--threads", 1)
        self.fedling("sweep", JOB, "--out", out, *rates, *short)
        self.browser.open(out / "report.html")
        best = read_csv(out / "results.csv")[0]
        self.assertEqual(best["training.learning_rate"], "0.01")
        self.assertAlmostEqual(
            self.curves("training.learning_rate")["0.01"][-1],
            float(best["validation_accuracy"]),
            places=6,
        )
        self.browser.click(".table th:nth-child(2) button")
        shown = [row["training.learning_rate"] for row in self.table("Every setting")]
        self.assertEqual(shown, ["0.00001", "0.0001", "0.01"])
        self.look("sweep")

    def test_a_live_page_names_the_worker_that_holds_up_the_round(self):
        endless = ("--set", "federation.rounds=1000000")
        leader, worker = self.leader(JOB, "--out", self.folder / "live", *endless)
        self.assertEqual(self.figures()["Workers here"], "0")
        shards = [(*worker, "--data", DIGITS, "--shard", f"{i}/3") for i in range(3)]
        slow = self.start(*shards[1])
        self.browser.wait_for_text(".table td", "idle")
        self.assertRegex(self.table("Workers")[0]["Link"], r"^tcp://127\.0\.0\.1:")
        self.start(*shards[0])
        self.start(*shards[2])
        leader.wait_for("round 3/")

        slow.process.send_signal(signal.SIGSTOP)
        held_up = r'After [1-9]\d* s, round \d+ is waiting for "worker-1"\.'
        notes = lambda: " ".join(self.browser.texts(".note"))  # noqa: E731
        wait_until(lambda: re.search(held_up, notes()), "the hold-up")
        states = [row["Now"] for row in self.table("Workers")]
        self.assertEqual(states[::2], ["done", "done"])
        self.assertEqual(self.browser.texts(".marked td")[0], "worker-1")
        self.look("live")

        # Without it, the rounds go on, and the page with them.
        rounds = len(self.curves("Loss")["Test"])
        slow.process.send_signal(signal.SIGTERM)
        slow.process.send_signal(signal.SIGCONT)
        self.browser.wait_for_text(".table td", "disconnected")
        wait_until(lambda: len(self.curves("Loss")["Test"]) > rounds, "more rounds")
        self.assertEqual(self.table("Workers")[0]["Missed rounds"], "0")
        self.assertNotEqual(self.table("Workers")[1]["Missed rounds"], "0")
        leader.process.send_signal(signal.SIGTERM)
        self.browser.wait_for_text("h2", "The run did not finish")

    def test_a_simulation_is_live_too(self):
        endless = ("--set", "federation.rounds=1000000", "--threads", 1)
        run = self.start(
            "simulate", JOB, "--out", self.folder / "s", "--web", 0, *endless
        )
        self.browser.open(run.url())
        first = self.figures()["Rounds done"]
        wait_until(lambda: self.figures()["Rounds done"] != first, "another round")
        self.assertEqual(self.browser.texts("#state"), ["live"])
        run.end()
        self.browser.wait_for_text("#state", "disconnected")

    def test_names_stay_text_in_pages_terminals_csv_and_c(self):
        classes = [
            '</script><img src=x onerror="hit=1">',
            "=1+1\x1b[2J",
            '*/ "\\n??/ {0}%s',
        ]
        name = "=A1<i>\x1b[31m&amp;"
        data = self.folder / "<u>\x1b[1m.csv"
        with data.open("w", newline="") as file:
            rows = [[row % 3, classes[row % 3]] for row in range(60)]
            csv.writer(file).writerows([["x", "<s>y"], *rows, [1, "?"]])
        job = self.folder / "job.json"
        run = self.folder / "<b>run\x1b[0m"
        logs = self.fedling("init", data, "--target", "<s>y", "--out", job)
        alone = ("--set", "federation.workers=1", "--set", "federation.rounds=2")
        leader, worker = self.leader(job, "--out", run, *alone)
        logs += self.fedling(*worker, "--data", data, "--name", name)
        self.browser.wait_for_text("#state", "ended")
        logs += leader.wait()

        for page in (None, run / "report.html"):
            if page:
                self.browser.open(page)
            self.assertEqual(self.browser.texts("h1"), [run.name])
            self.assertCountEqual(
                [row["Class"] for row in self.table("Classes")], classes
            )
            self.assertEqual(self.table("Workers")[0]["Worker"], name)
            self.assertIn(data.name, self.browser.texts("main > p")[0])
            self.assertEqual(self.browser.texts("img, b, i, s, u"), [])
            self.assertIsNone(self.browser.evaluate("window.hit"))
        self.look("names")

        outputs = self.folder / "outputs.csv"
        logs += self.fedling("predict", run, "--data", data, "--out", outputs)
        logs += self.fedling("inspect", run)
        logs += self.fedling("export", run, "--format", "c", "--out", run / "model.h")
        self.assertNotIn("\x1b", logs)
        self.assertIn(r"=A1<i>\x1b[31m&amp;", logs)

        escaped = ["class_" + one.replace("\x1b", r"\x1b") for one in classes]
        self.assertCountEqual(read_csv(outputs)[0], escaped)
        account = read_csv(run / "workers.csv")[0]
        self.assertEqual(account["worker"], r"'=A1<i>\x1b[31m&amp;")
        totals = self.summary(run.name)
        self.assertEqual(int(account["bytes_down"]), totals["bytes_down"])

        (run / "main.c").write_text(PRINT_CLASSES)
        flags = ["-std=c99", "-Wall", "-Werror", f"-I{ROOT}/include"]
        libraries = [f"-L{PROGRAM.parents[1]}/lib", "-lfedling_core", "-lstdc++", "-lm"]
        subprocess.run(["cc", *flags, "main.c", *libraries], cwd=run, check=True)
        printed = subprocess.check_output([run / "a.out"], text=True)
        self.assertCountEqual(printed.splitlines(), classes)
