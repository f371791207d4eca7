#!/usr/bin/env python3
"""Checks that includes point one way, and that the core includes nothing hosted."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

CORE = ["spec", "kernels", "nn", "codec", "link", "federation", "swarm", "c_api"]
HOSTED = ["support", "data", "job", "formats", "report", "runtime"]
HOSTED += ["quantize", "lab", "transports", "cli"]
# A module may include itself and those before it.
MODULES = CORE + HOSTED

HOSTED_HEADER = re.compile(
    r"(vector|string|map|set|deque|list|unordered_\w+|functional|\w*stream|filesystem"
    r"|thread|mutex|chrono|stdexcept|exception|typeinfo|random|cstdio|unistd\.h"
    r"|(sys|boost|fmt|nlohmann|Eigen)/.*)"
)
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def sources(root: Path, module: str) -> Iterator[Path]:
    for folder in ("include/fedling", "src", "."):
        yield from sorted((root / folder / module).rglob("*.[ch]*"))


def complaint(module: str, path: Path, header: str, quoted: bool) -> str | None:
    """Says what is wrong with one include, if anything."""
    target = header.removeprefix("fedling/").split("/")[0]
    if target in MODULES and (quoted or header.startswith("fedling/")):
        if MODULES.index(target) > MODULES.index(module):
            return f"{module} may not depend on {target}"
        if quoted and (path.parts[0] == "include" or module == "transports"):
            return "only public headers may be included here"
    elif header == "fedling/fedling.hpp" and module != "cli":
        return "the umbrella header is for users"
    elif module in CORE and HOSTED_HEADER.fullmatch(header):
        return "the core has no heap, OS, threads or exceptions"
    return None


def main() -> int:
    root = Path(__file__).resolve().parent.parent
    faults = [
        f"{folder.relative_to(root)}: add this module to {Path(__file__).name}"
        for folder in (*root.glob("src/*/"), *root.glob("include/fedling/*/"))
        if folder.is_dir() and folder.name not in MODULES
    ]
    for module in MODULES:
        for path in sources(root, module):
            shown = path.relative_to(root)
            for number, line in enumerate(path.read_text().splitlines(), 1):
                if match := INCLUDE.match(line):
                    problem = complaint(module, shown, match[2], match[1] == '"')
                    if problem:
                        faults.append(f"{shown}:{number}: {match[2]}: {problem}")
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
