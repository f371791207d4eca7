#!/usr/bin/env python3
"""Runs clang-tidy on C and C++ files, quickly: tidy.py CLANG_TIDY BUILD_DIR FILE...

Most of clang-tidy's time goes on headers, so the files of one folder and target are
first checked as one. Any that this casts doubt on is checked alone, and that is the
verdict. They are concatenated, not included, since some checks see only the main file.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from bisect import bisect_right
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# A directive makes readability-duplicate-include forget the includes before it.
SEPARATOR = "#undef FEDLING_NEXT_FILE\n"
SHARED_FLAGS = [
    # The analyzer would not run after a warning that had become an error.
    "-Wno-error",
    # One file's names would shadow another's. The compilers check each file alone.
    "-Wno-shadow",
    # Nor would it start from a function that it had followed from another file.
    *("-Xclang", "-analyzer-inlining-mode=all"),
]
ALIAS = re.compile(r"\b(?:using [\w:]+::|namespace )(\w+)(?:;| =)")
FINDING = re.compile(r"^(.+):(\d+):\d+: error: .*\[([\w.-]+)[^ ]*\]$", re.MULTILINE)


@dataclass(frozen=True)
class Recipe:
    """What files must share to be checked as one."""

    folder: Path
    target: str
    flags: tuple[str, ...]


def parts_of(source: Path) -> list[Path]:
    """A unity build's file stands for those that it includes."""
    if source.parent.name != "Unity":
        return [source]
    included = re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE)
    return [Path(file).resolve() for file in included]


def read_recipes(build: Path) -> dict[Path, list[Recipe]]:
    recipes = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        _compiler, *flags, _o, output, _c, _source = shlex.split(entry["command"])
        target = output.partition(".dir/")[0]
        for part in parts_of(source):
            recipes[part].append(Recipe(part.parent, target, tuple(flags)))
    return recipes


def can_share(source: Path) -> bool:
    text = source.read_text()
    folders = [folder for folder in source.parents if ROOT in folder.parents]
    return (
        source.suffix == ".cpp"
        and not any((folder / ".clang-tidy").exists() for folder in folders)
        # A macro may be meant for a header that an earlier file has already included.
        and not re.search("^#define", text, re.MULTILINE)
        # Another file's use of the name would hide that this one has none.
        and all(
            len(re.findall(rf"\b{name}\b", text)) > 1 for name in ALIAS.findall(text)
        )
    )


class Tidy:
    def __init__(self, program: str, build: Path) -> None:
        self.program = program
        self.build = build

    def run(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        command = [self.program, "--quiet", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def passes(self, source: Path, recipes: list[Recipe]) -> bool:
        """Without a recipe, clang-tidy borrows that of a file nearby."""
        how = ["--", *recipes[0].flags] if recipes else ["-p", str(self.build)]
        result = self.run(source, *how)
        print(result.stdout + result.stderr, end="", flush=True)
        return result.returncode == 0

    def suspects(self, recipe: Recipe, sources: list[Path]) -> list[Path]:
        """Checks the files as one, and returns those that may be at fault."""
        texts = [f"{SEPARATOR}{source.read_text()}\n" for source in sources]
        with tempfile.NamedTemporaryFile(
            "w", suffix=".cpp", dir=ROOT / "build"
        ) as whole:
            whole.write("".join(texts))
            whole.flush()
            flags = [*recipe.flags, *SHARED_FLAGS, f"-iquote{recipe.folder}"]
            result = self.run(whole.name, "--", *flags)
        if result.returncode == 0:
            return []
        findings = FINDING.findall(result.stdout)
        if (
            result.returncode != 1
            or not findings
            or any(
                file != whole.name or check == "clang-diagnostic-error"
                for file, _, check in findings
            )
        ):
            cause = "".join(
                re.findall(r"^.*: error: .*", result.stdout, re.MULTILINE)[:1]
            )
            print(
                f"{recipe.folder}: checking each file alone, after {cause}", flush=True
            )
            return sources
        ends = list(accumulate(text.count("\n") for text in texts))
        return sorted(
            {sources[bisect_right(ends, int(line) - 1)] for _, line, _ in findings}
        )


def main(program: str, build: str, *files: str) -> int:
    tidy = Tidy(program, Path(build))
    recipes = read_recipes(tidy.build)
    groups = defaultdict(list)
    alone = []
    for source in (Path(file).resolve() for file in files):
        if len(recipes[source]) == 1 and can_share(source):
            groups[recipes[source][0]].append(source)
        else:
            alone.append(source)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        screenings = []
        for recipe, sources in sorted(groups.items(), key=lambda group: -len(group[1])):
            if len(sources) > 1:
                screenings.append(pool.submit(tidy.suspects, recipe, sources))
            else:
                alone += sources
        verdicts = [
            pool.submit(tidy.passes, source, recipes[source]) for source in alone
        ]
        for screening in screenings:
            verdicts += [
                pool.submit(tidy.passes, source, recipes[source])
                for source in screening.result()
            ]
    return int(not all(verdict.result() for verdict in verdicts))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
