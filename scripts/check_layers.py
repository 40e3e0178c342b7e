"""Checks that includes point one way: each folder of lib/ may use only those before it."""

import re
import sys
from pathlib import Path

LAYERS = (
    "base task device archive runtime profile worker evaluate templates llm search engine".split()  # noqa: SIM905
)
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)[>"]', re.MULTILINE)


def fault(path: Path, header: str, is_quoted: bool) -> str | None:
    """Why the file at `path`, relative to the project, may not include `header`."""
    folder = header.split("/")[0]
    if path.parts[0] == "include":
        is_standard = not is_quoted and (header in ("stddef.h", "stdint.h") or re.fullmatch(r"\w+", header))
        return None if is_standard or folder == "kf" else "public headers use only the standard library"
    if path.parts[:2] == ("tools", "kf"):
        is_internal = folder in (*LAYERS, "..") or (folder == "kf" and header != "kf/kf.h")
        return "the command is a client of kf.h alone" if is_internal else None
    if path.parts[1] not in LAYERS:
        return f"lib/{path.parts[1]} is not a known layer"
    if ".." in header.split("/"):
        return "includes are written from lib/, without .."
    if folder in LAYERS and LAYERS.index(folder) > LAYERS.index(path.parts[1]):
        return f"{path.parts[1]} comes before {folder}"
    return None


def find_faults(root: Path) -> list[str]:
    faults = []
    for top in ("include", "lib", "tools/kf"):
        for path in sorted((root / top).rglob("*.[ch]*")):
            for bracket, header in INCLUDE.findall(path.read_text()):
                if why := fault(path.relative_to(root), header, bracket == '"'):
                    faults.append(f"{path.relative_to(root)}: includes {header}, but {why}")
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(find_faults(Path(sys.argv[1]) if len(sys.argv) > 1 else Path.cwd())) or 0)
