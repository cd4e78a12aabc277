#!/usr/bin/env python3
"""Translates build/compile_commands.json for clang-tidy into build/lint/compile_commands.json.

Prints the translation units that contain one of the paths given as arguments, or all of them,
largest first so that parallel jobs finish together. Unity files let clang-tidy parse the headers of
Qt and Eigen only a few times.
"""

import json
import re
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path

BUILD_DIRECTORY = Path(__file__).resolve().parents[1] / "build"


@cache
def get_gcc_option(compiler: str) -> str:
    """Returns the option that makes Clang use the standard library of `compiler`."""
    libgcc = subprocess.check_output([compiler, "-print-libgcc-file-name"], text=True).strip()
    return f"--gcc-install-dir={Path(libgcc).resolve().parent}"


def translate_cxx_command(command: str) -> list[str]:
    # Clang cannot read GCC's precompiled headers.
    compiler, *options = shlex.split(re.sub(r" -include \S*cmake_pch\.hxx", "", command))
    return [compiler, get_gcc_option(compiler), *options]


def translate_cuda_command(command: str, source: str) -> list[str]:
    """A device-side compilation parses host code too. sm_90a selects the wgmma code."""
    host_compiler = re.findall(r"-ccbin=(\S+)", command)[0]
    compiler_file = max(BUILD_DIRECTORY.glob("CMakeFiles/*/CMakeCUDACompiler.cmake"))
    toolkit = re.findall(r'TOOLKIT_ROOT "(.*)"', compiler_file.read_text())[0]
    options = shlex.split(command.replace("-isystem ", "-isystem"))
    return [
        "clang++",
        get_gcc_option(host_compiler),
        *("-x", "cuda", "--cuda-device-only", "--cuda-gpu-arch=sm_90a", f"--cuda-path={toolkit}"),
        *(option for option in options if option.startswith(("-I", "-D", "-isystem", "-std="))),
        *("-Wno-unknown-cuda-version", "-c", source),
    ]


def list_sources(translation_unit: Path) -> list[Path]:
    if translation_unit.parent.name != "Unity":
        return [translation_unit]
    return [Path(name) for name in re.findall(r'#include "(.*)"', translation_unit.read_text())]


def main() -> None:
    selected_paths = [Path(argument).resolve() for argument in sys.argv[1:] or ["."]]
    entries, byte_counts = {}, {}
    for entry in json.loads((BUILD_DIRECTORY / "compile_commands.json").read_text()):
        file, command = entry["file"], entry["command"]
        sources = [
            source.resolve()
            for source in list_sources(Path(file))
            if not source.resolve().is_relative_to(BUILD_DIRECTORY)
        ]
        if not any(source.is_relative_to(path) for source in sources for path in selected_paths):
            continue
        if " -ccbin=" in command:
            arguments = translate_cuda_command(command, file)
        else:
            arguments = translate_cxx_command(command)
        entries[file] = {"directory": entry["directory"], "file": file, "arguments": arguments}
        byte_counts[file] = sum(source.stat().st_size for source in sources)

    (BUILD_DIRECTORY / "lint").mkdir(exist_ok=True)
    (BUILD_DIRECTORY / "lint/compile_commands.json").write_text(json.dumps([*entries.values()]))
    for file in sorted(entries, key=byte_counts.__getitem__, reverse=True):
        print(file)


if __name__ == "__main__":
    main()
