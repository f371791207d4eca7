"""Real firmware under QEMU. Run one test as: python3 boards_test.py Boards.test_NAME"""

import json
import os
import re
import shutil
import socket
import subprocess
import unittest
import zipfile

from rig import (
    AARCH64,
    ARMHF,
    M0,
    M4,
    PROGRAM,
    ROOT,
    Bench,
    build,
    configured,
    fedling,
    inspect,
    require,
    run,
)

DIGITS = ROOT / "examples/data/digits.csv"
SMALL_JOB = ROOT / "examples/jobs/digits_small.json"
BOARDS = ROOT / "examples/firmware/boards"
M4_SOFTFP = ["-mcpu=cortex-m4", "-mfloat-abi=softfp", "-mfpu=fpv4-sp-d16"]


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def link_for_board(board, cpu_flags, image, *arguments):
    """Links with the C driver, and so without libstdc++."""
    folders = [f"-I{BOARDS.parent}", f"-L{BOARDS}", f"-T{board}.ld"]
    flags = [
        "-mthumb",
        "-Os",
        "-nostartfiles",
        "--specs=nano.specs",
        "-Wl,--gc-sections",
    ]
    sources = [BOARDS / "cortex_m.c", BOARDS / f"{board}.c"]
    run(
        "arm-none-eabi-gcc",
        *cpu_flags,
        *flags,
        *folders,
        *sources,
        *arguments,
        "-o",
        image,
    )


class Boards(unittest.TestCase):
    def setUp(self):
        self.bench = Bench()
        self.addCleanup(self.bench.close)

    def test_four_kinds_of_worker_train_together_through_a_reset(self):
        require(M4, M0, AARCH64)
        bench = self.bench
        images = []
        for index, target in enumerate((M4, M0, AARCH64)):
            key = bench.worker_key(f"worker-{index}")
            rows = [SMALL_JOB, "--shard", f"{index}/4"]
            folder = bench.headers(
                target.preset, key, rows=rows, test_rows=[SMALL_JOB, "--test"]
            )
            images += build(target, folder)

        monitor = bench.folder / "monitor"
        ports = [bench.serial_port() for _ in range(3)]
        m4_command = [
            *M4.runner,
            images[0],
            "-monitor",
            f"unix:{monitor},server,nowait",
        ]
        m4 = bench.start("m4", m4_command, ports[0][0])
        m0 = bench.start("m0", [*M0.runner, images[1]], ports[1][0])
        pi = bench.start("aarch64", [*AARCH64.runner, images[2]], ports[2][0])
        with socket.create_server(("127.0.0.1", 0)) as probe:
            url = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
        lines = [part for _, line_url in ports for part in ("--connect", line_url)]
        leader = bench.leader("leader", [SMALL_JOB], "--listen", url, *lines)
        shard = [
            "--data",
            DIGITS,
            "--shard",
            "3/4",
            "--key",
            bench.worker_key("worker-3"),
        ]
        pc = bench.start(
            "x86", [PROGRAM, "worker", "--connect", url, *shard, "--threads", "1"]
        )

        # The M4 has trained, and has only begun to send its update.
        m4.wait_for("round 3 of 6")
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(monitor))
            connection.sendall(b"system_reset\n")
            m4.wait_for("stored round")

        for process in (leader, pi, pc):
            process.finish()
        on_m4, on_m0 = m4.finish(), m0.finish()
        self.assertEqual(m4.text().count("worker-0: joined"), 2)
        self.assertRegex(m4.text(), r"stored round: [23]\n")
        self.assertLess(on_m0["static bytes"] + on_m0["stack bytes"], 16 * 1024)
        self.assertEqual(on_m0["worker bytes"], inspect([SMALL_JOB])["worker_bytes"])

        rounds = lines_of(bench.folder / "leader/metrics.jsonl")
        self.assertEqual([line["updates"] for line in rounds], [4] * 6)
        fedling("simulate", SMALL_JOB, "--out", bench.folder / "simulated")
        simulated = lines_of(bench.folder / "simulated/metrics.jsonl")[-1][
            "test_accuracy"
        ]
        accuracy = rounds[-1]["test_accuracy"]
        print(f"accuracy {accuracy:.4f}, and {simulated:.4f} in simulate")
        self.assertGreater(simulated, 0.85)
        # Instruction sets round differently. This allows for two of the 359 rows.
        self.assertAlmostEqual(accuracy, simulated, delta=0.006)
        for board in (on_m4, on_m0):
            self.assertEqual(board["stored round"], 6)
            on_board = board["test rows right"] / board["test rows"]
            self.assertAlmostEqual(on_board, accuracy, delta=0.003)

    def test_an_m0_trains_its_part_of_a_split_model(self):
        require(M0)
        bench = self.bench
        layers = [
            {"type": "dense", "units": units, "activation": activation}
            for units, activation in ((16, "relu"), (512, "relu"), (10, "softmax"))
        ]
        settings = [
            f"model.layers={json.dumps(layers)}",
            "training.batch_size=4",
            "federation.workers=1",
            "federation.rounds=2",
            'federation.split={"cut": 1, "codec": "int8"}',
        ]
        job = [SMALL_JOB, *(part for key in settings for part in ("--set", key))]
        key = bench.worker_key("worker-0")
        folder = bench.headers("split", key, rows=[SMALL_JOB, "--shard", "0/4"])
        (folder / "settings.h").write_text("#define IMAGE_SPLIT (&fedling_split)\n")
        (image,) = build(M0, folder)
        line, url = bench.serial_port()
        m0 = bench.start("m0", [*M0.runner, image], line)
        bench.leader("leader", job, "--connect", url).finish()

        on_m0, sizes = m0.finish(), inspect(job)
        self.assertEqual(on_m0["worker bytes"], sizes["worker_bytes"])
        self.assertGreater(sizes["weight_bytes"], 3 * 16 * 1024)
        self.assertLess(on_m0["static bytes"] + on_m0["stack bytes"], 16 * 1024)
        rounds = lines_of(bench.folder / "leader/metrics.jsonl")
        self.assertGreater(rounds[-1]["test_accuracy"], 0.6)

    def test_two_boards_learn_the_class_that_each_lacks(self):
        require(M4)
        bench = self.bench
        header, *rows = DIGITS.read_text().splitlines()
        label = header.split(",").index("digit")
        cut = len(rows) * 4 // 5

        def file_of(name, lines, digits):
            chosen = [line for line in lines if line.split(",")[label] in digits]
            (bench.folder / name).write_text("\n".join([header, *chosen]))
            return [*job, "--data", bench.folder / name]

        changes = ["federation.workers=2", "model.layers.1.units=3", "data.test=null"]
        job = [SMALL_JOB, *(part for change in changes for part in ("--set", change))]
        # Each is tested only on the digit that it has never seen.
        leader_folder = bench.headers(
            "leader",
            bench.fleet_key,
            job,
            rows=file_of("a.csv", rows[:cut], ("0", "1")),
            test_rows=file_of("b.csv", rows[cut:], ("2",)),
        )
        worker_folder = bench.headers(
            "worker",
            bench.worker_key("board"),
            rows=file_of("c.csv", rows[:cut], ("1", "2")),
            test_rows=file_of("d.csv", rows[cut:], ("0",)),
        )
        images = build(M4, leader_folder, worker_folder)
        boards = [
            bench.start(image.stem, [*M4.runner, image], end)
            for image, end in zip(images, bench.cable(), strict=True)
        ]
        for board in boards:
            found = board.finish()
            self.assertEqual(found["stored round"], 6)
            self.assertGreater(found["test rows right"], 0.9 * found["test rows"])

    def test_a_board_and_a_pc_federate_a_head_on_a_frozen_cnn(self):
        require(M4)
        out = self.bench.folder / "example"
        print(run(ROOT / "examples/transfer/run.sh", out))
        rounds = lines_of(out / "head/metrics.jsonl")
        self.assertEqual([line["updates"] for line in rounds], [2] * 30)
        # A model that misses one of the three digits gets about two thirds right.
        accuracy = rounds[-1]["test_accuracy"]
        self.assertGreater(accuracy, 0.8)
        board = dict(re.findall(r"(.+): (\d+)\n", (out / "board.log").read_text()))
        on_board = int(board["test rows right"]) / int(board["test rows"])
        self.assertAlmostEqual(on_board, accuracy, delta=0.01)

        sizes = inspect([out / "head.json"])
        for way in ("bytes_up", "bytes_down"):
            a_round = (rounds[-1][way] - rounds[0][way]) / 29
            self.assertLess(a_round, sizes["frozen_bytes"] / 2)

    def test_a_board_leads_a_worker_on_a_pc(self):
        require(M4)
        bench = self.bench
        job = [
            SMALL_JOB,
            "--set",
            "federation.workers=1",
            "--set",
            "federation.rounds=2",
        ]
        folder = bench.headers(
            "leader", bench.fleet_key, job, test_rows=[*job, "--test"]
        )
        line, url = bench.serial_port()
        leader = bench.start("leader", [*M4.runner, *build(M4, folder)], line)
        options = ["--connect", url, "--data", DIGITS, "--key", bench.worker_key("pc")]
        bench.start("worker", [PROGRAM, "worker", *options]).finish()
        found = leader.finish()
        self.assertGreater(found["test rows right"], 0.8 * found["test rows"])

    def test_a_model_that_does_not_fit_is_refused_at_both_ends(self):
        require(M0)
        bench = self.bench
        job = [ROOT / "examples/jobs/digits.json"]
        folder = bench.headers(
            "small", bench.worker_key("small"), rows=[*job, "--rows", "50"]
        )
        line, url = bench.serial_port()
        worker = bench.start("worker", [*M0.runner, *build(M0, folder)], line)
        bench.leader("leader", job, "--connect", url).wait_for("the model does not fit")
        worker.finish(expected_status=1)
        self.assertIn("too little memory", worker.text())

    def test_emulator_entropy_links_into_no_other_image(self):
        require(M4)
        main = self.bench.folder / "main.c"
        main.write_text(
            '#include "board.h"\nint main(void) { return board_entropy(0, 0, 0); }\n'
        )
        script = self.bench.folder / "real.ld"
        emulated = (BOARDS / "mps2-an386.ld").read_text().splitlines()
        script.write_text(
            "\n".join(line for line in emulated if "emulator" not in line)
        )
        shutil.copy(BOARDS / "mps2-an386.c", script.with_suffix(".c"))
        rest = [main.with_suffix(""), f"-I{BOARDS}", f"-I{ROOT}/include", main]
        rest.append(BOARDS / "emulator_entropy.c")
        link_for_board("mps2-an386", M4_SOFTFP, *rest)
        with self.assertRaisesRegex(
            RuntimeError, "undefined.*image_is_for_an_emulator"
        ):
            link_for_board(script.with_suffix(""), M4_SOFTFP, *rest)

    def test_sketches_from_the_arduino_zip_run_without_libstdcxx(self):
        require(M4)
        bench = self.bench
        run(ROOT / "scripts/arduino-library")
        zipfile.ZipFile(ROOT / "build/Fedling.zip").extractall(bench.folder)
        library = bench.folder / "Fedling"
        stand_in = ROOT / "tests/arduino"

        def link(name, cpu_flags, archive_folder):
            includes = [
                f"-I{path}" for path in (library / "src", stand_in, BOARDS.parent)
            ]
            flags = [
                "-std=gnu++11",
                "-fno-rtti",
                "-fno-exceptions",
                "-fno-threadsafe-statics",
            ]
            flags += [
                "-mthumb",
                *cpu_flags,
                "-Os",
                "-Wall",
                "-Wextra",
                "-Werror",
                "-xc++",
                "-c",
            ]
            sketch = library / "examples" / name / f"{name}.ino"
            objects = []
            for source in (
                sketch,
                library / "src/Fedling.cpp",
                stand_in / "arduino_on_board.cpp",
            ):
                objects.append(bench.folder / f"{source.stem}.o")
                run("arm-none-eabi-g++", *flags, *includes, source, "-o", objects[-1])
            image = bench.folder / f"{name}.elf"
            archive = [f"-L{library}/src/{archive_folder}", "-lfedling", "-lm"]
            entropy = BOARDS / "emulator_entropy.c"
            link_for_board(
                "mps2-an386", cpu_flags, image, *includes, *objects, entropy, *archive
            )
            return image

        leader = link("SerialLeader", M4_SOFTFP, "cortex-m4/fpv4-sp-d16-softfp")
        worker = link("SerialWorker", ["-mcpu=cortex-m0plus"], "cortex-m0plus")
        print(run(stand_in / "two_sketches.sh", leader, worker, " ".join(M4.runner)))

        line, url = bench.serial_port()
        board = bench.start("sketch", [*M4.runner, worker], line)
        job = [ROOT / "examples/jobs/waves.json", "--out", bench.folder / "waves"]
        bench.start("pc", [PROGRAM, "leader", *job, "--connect", url]).finish()
        board.finish()
        self.assertRegex(board.text(), r"triangle: (9\d|100) of 100")

    def check_core_tests(self, target):
        require(target)
        with configured(target) as directory:
            run("cmake", "--build", directory)
            subprocess.run(
                ["ctest", "--preset", target.preset, f"-j{os.cpu_count()}"],
                cwd=ROOT,
                check=True,
            )

    def test_core_tests_pass_on_aarch64(self):
        self.check_core_tests(AARCH64)
        # Every CPU that QEMU emulates has AES, and a Pi 4 has not.
        code = run(
            "aarch64-linux-gnu-objdump",
            "-d",
            ROOT / "build/aarch64/lib/libfedling_core.a",
        )
        self.assertRegex(code, r"\tfmla\tv\d+\.4s")
        self.assertIsNone(re.search(r"\t(aes|pmull|sha\d)", code))

    def test_core_tests_pass_on_armhf(self):
        self.check_core_tests(ARMHF)


if __name__ == "__main__":
    unittest.main()
