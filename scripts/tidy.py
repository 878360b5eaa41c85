"""Runs clang-tidy on the given C++ files, or on all, in a tree that has been built.

A file is skipped if it passed before with the same flags, rules and contents of everything that it
includes. Passes are remembered in ~/.cache/graft/tidy, for all checkouts.
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "graft" / "tidy"
TIDY = "clang-tidy-22"
PLUGIN_SOURCE = ROOT / "scripts" / "TidyScope.cpp"
PLUGIN_FLAGS = ["-std=c++20", "-isystem", "/usr/lib/llvm-22/include"]


def digest(contents: bytes) -> str:
    return hashlib.sha256(contents.replace(bytes(ROOT), b"")).hexdigest()


@functools.cache
def digest_file(path: str) -> str:
    return digest((BUILD / path).read_bytes())


def read_includes() -> dict[str, list[str]]:
    """Returns the files that each object was last compiled from, as Ninja recorded them."""
    listing = subprocess.check_output(["ninja", "-C", BUILD, "-t", "deps"], text=True)
    records = (record.splitlines() for record in listing.split("\n\n") if record.strip())
    return {
        heading.partition(": #deps")[0]: [line.strip() for line in lines]
        for heading, *lines in records
    }


def fingerprint(command: str, includes: dict[str, list[str]]) -> str | None:
    """Returns None for a file that has not been built."""
    words = command.split()
    files = includes.get(words[words.index("-o") + 1])
    if not files:
        return None
    # A precompiled header differs in every build, so it stands for its own sources.
    for header in (word for word in words if word.endswith(".pch")):
        files = files + includes.get(os.path.relpath(header, BUILD), [])
    contents = [digest_file(file) for file in files if not file.endswith(".pch")]
    return digest("\n".join([command, *contents]).encode())


def build_plugin() -> Path:
    """Its name stands for its source and clang-tidy's version."""
    version = subprocess.check_output([TIDY, "--version"])
    plugin = PASSES / f"{digest(version + PLUGIN_SOURCE.read_bytes())}.so"
    if not plugin.exists():
        draft = plugin.with_suffix(f".{os.getpid()}")
        command = ["clang++-22", "-shared", "-fPIC", *PLUGIN_FLAGS, str(PLUGIN_SOURCE)]
        subprocess.run([*command, "-o", str(draft)], check=True)
        draft.replace(plugin)
    return plugin


def check(plugin: Path, source: Path, inputs: str | None) -> bool:
    rules = subprocess.check_output([TIDY, "-p", BUILD, "--dump-config", source])
    record = PASSES / digest(plugin.name.encode() + rules + str(inputs).encode())
    if record.exists():
        return True
    flags = ["--", *PLUGIN_FLAGS] if source == PLUGIN_SOURCE else ["-p", str(BUILD)]
    command = [TIDY, f"--load={plugin}", "--quiet", str(source), *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    elif inputs:
        record.touch()
    return done.returncode == 0


def main() -> int:
    chosen = {Path(argument).resolve() for argument in sys.argv[1:]}
    includes = read_includes()
    sources: dict[Path, str | None] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        ours = source.is_relative_to(ROOT) and not any(
            source.is_relative_to(folder) for folder in (BUILD, ROOT / ".venv")
        )
        if ours and source.suffix == ".cpp" and (not chosen or source in chosen):
            sources[source] = fingerprint(entry["command"], includes)
    if not chosen or PLUGIN_SOURCE in chosen:
        sources[PLUGIN_SOURCE] = digest(PLUGIN_SOURCE.read_bytes())

    PASSES.mkdir(parents=True, exist_ok=True)
    check_with_plugin = functools.partial(check, build_plugin())
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(check_with_plugin, sources, sources.values())).count(False)
    print(f"clang-tidy checked {len(sources)} files and objects to {failures}")
    return 1 if failures or not sources else 0


if __name__ == "__main__":
    sys.exit(main())
