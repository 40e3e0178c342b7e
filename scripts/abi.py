"""Guards the C ABI. Whatever tests/capi/abi.txt records must still hold; anything may be added.

python3 scripts/abi.py build/lib/libkf.so             names what was lost or changed
python3 scripts/abi.py build/lib/libkf.so --record    also records what is new, for a release
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RECORD = ROOT / "tests/capi/abi.txt"
DEFINED_BY_PLUGINS = ("kf_plugin_backend", "kf_plugin_profiler")
STRUCT = re.compile(r"typedef struct (\w+) \{(.*?)\} \1;")


@dataclass(frozen=True)
class Function:
    name: str
    returns: str
    parameters: list[tuple[str, str]]  # Each is a type and a name.


def declarations(include: Path) -> str:
    """The C headers on one line, without comments and directives."""
    text = "\n".join(path.read_text() for path in sorted((include / "kf").glob("*.h")))
    text = re.sub(r"/\*.*?\*/|#ifdef __cplusplus.*?#endif", "", text, flags=re.DOTALL)
    return " ".join(re.sub(r"^#.*", "", text, flags=re.MULTILINE).split())


def split_parameters(text: str) -> list[tuple[str, str]]:
    return [(kind.strip(), name) for kind, name in re.findall(r"([^,]*[ *])(\w+)(?:,|$)", text)]


def functions(include: Path) -> list[Function]:
    found = re.findall(r"([\w *]+?) (kf_\w+)\(([^()]*)\);", STRUCT.sub(";", declarations(include)))
    return [Function(name, returns.strip(), split_parameters(rest)) for returns, name, rest in found]


def signature(returns: str, parameters: list[tuple[str, str]]) -> str:
    return f"{returns}({', '.join(kind for kind, _ in parameters)})"


def members(body: str) -> list[tuple[str, str]]:
    """The name and the type of each."""
    found = []
    for member in filter(None, map(str.strip, body.split(";"))):
        if callback := re.fullmatch(r"(.*) \(\*(\w+)\)\((.*)\)", member):
            found.append((callback[2], signature(callback[1], split_parameters(callback[3]))))
        elif plain := re.fullmatch(r"([\w *]*[ *])(\w+)(\[\d+\])?", member):
            found.append((plain[2], plain[1].strip() + (plain[3] or "")))
        else:
            sys.exit(f"the ABI's rules do not allow the member `{member}`")
    return found


def layout(include: Path) -> set[str]:
    """Constants and offsets as the compiler sees them. It refuses padding, and anything but C99."""
    text = declarations(include)
    facts = [(f"constant {name} = %ld", name) for name in re.findall(r"\b(KF_\w+) =", text)]
    for struct, body in STRUCT.findall(text):
        for name, kind in members(body):
            facts.append((f"member {struct}.{name} at %ld: {kind}", f"offsetof({struct}, {name})"))
    prints = "".join(f'printf("{form}\\n", (long){value});\n' for form, value in facts)
    headers = '#include <stdio.h>\n#pragma GCC diagnostic error "-Wpadded"\n#include <kf/kf.h>\n'
    program = f"{headers}int main(void) {{\n{prints}}}\n"
    with tempfile.TemporaryDirectory() as folder:
        binary = f"{folder}/layout"
        command = [os.environ.get("CC", "cc"), "-std=c99", "-pedantic-errors", f"-I{include}", "-xc", "-"]
        if subprocess.run([*command, "-o", binary], input=program, text=True, check=False).returncode != 0:
            sys.exit("the headers must be C99, and their structs must have no padding")
        return set(subprocess.check_output([binary], text=True).splitlines())


def describe(library: Path, include: Path) -> set[str]:
    exported = set(subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True).split())
    declared = functions(include)
    if strays := exported - {function.name for function in declared}:
        sys.exit(f"exported but not declared: {', '.join(sorted(strays))}")
    facts = layout(include)
    facts |= {
        f"type {name}: {kind}" for kind, name in re.findall(r"typedef (\w+) (\w+);", declarations(include))
    }
    for function in declared:
        facts.add(f"function {function.name}: {signature(function.returns, function.parameters)}")
        if function.name not in exported and function.name not in DEFINED_BY_PLUGINS:
            sys.exit(f"declared but not exported: {function.name}")
    return facts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("library", type=Path)
    parser.add_argument("--include", type=Path, default=ROOT / "include")
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    present = describe(arguments.library, arguments.include)
    if lost := set(RECORD.read_text().splitlines()) - present:
        sys.exit("\n".join(f"lost or changed: {fact}" for fact in sorted(lost)))
    if arguments.record:
        RECORD.write_text("".join(f"{fact}\n" for fact in sorted(present)))


if __name__ == "__main__":
    main()
