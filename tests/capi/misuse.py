"""Calls every function of kf.h with each argument spoiled in turn. Arguments: libkf.so and a task.

It reads the header, so a new function is tried without a change here. A crash ends it with a signal, and the
last line that it printed names the call.
"""

import ctypes as c
import re
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(PROJECT / "scripts"))
import abi  # noqa: E402

KF_OK, KF_BAD_INPUT = 0, 2
MAY_BE_NULL = {
    "config_json",
    "options_json",
    "suggestions_json",
    "callbacks",
    "error",
    "scratch_bytes",
    "stream",
}
MAY_BE_NULL_IN = {"kf_profile": "candidate_path", "kf_time": "candidate_path", "kf_task_describe": "sizes"}
BAD_JSON = [b"{", b"[1]", b"\xff\xfe", b'{"a": 1} x', b'{"no_such_key": 1}', b'{"a": 1e999}', b"[" * 100000]
NUMBERS = {"size_t": c.c_size_t(1), "double": c.c_double(0)}
STRUCTS = {
    name: abi.members(body) for name, body in abi.STRUCT.findall(abi.declarations(PROJECT / "include"))
}
WORDS = 64

kf = c.CDLL(sys.argv[1])
kf.kf_error_message.restype = c.c_char_p
task_path = Path(sys.argv[2])
faults = []


def create(function, *arguments):
    handle = c.c_void_p()
    assert function(*arguments, c.byref(handle), None) == KF_OK
    return handle


def struct(size, last_word=0):
    return (c.c_size_t * WORDS)(size, *[0] * (WORDS - 2), last_word)


class Handles(dict):
    """Made when first needed. No worker can start, so a call that is in order ends at once."""

    def __missing__(self, kind):
        makers = {
            "kf_context": lambda: create(kf.kf_context_create, b'{"worker_path": "/bin/false"}'),
            "kf_task": lambda: create(kf.kf_task_load, self["kf_context"], bytes(task_path)),
            "kf_kernel": lambda: create(kf.kf_kernel_create, self["kf_context"], self["kf_task"], None),
            "kf_executor": lambda: create(kf.kf_executor_create, self["kf_context"]),
            "kf_result": lambda: create(kf.kf_space, self["kf_context"], self["kf_task"]),
        }
        # The others exist only inside callbacks, where callbacks_test.c misuses them.
        self[kind] = makers[kind]() if kind in makers else None
        return self[kind]


handles = Handles()


def bare(kind):
    return re.sub(r"const|[ *]", "", kind)


def sound_value(kind, name):
    if kind in NUMBERS:
        return NUMBERS[kind]
    if kind == "const char*":
        texts = {"text": task_path.read_bytes(), "path": bytes(task_path)}
        return b"{}" if name.endswith("_json") else texts.get(name, bytes(task_path.with_suffix(".cl")))
    if kind == "void*":
        return None
    if bare(kind) in STRUCTS:
        return struct(8 * len(STRUCTS[bare(kind)]))
    return handles[bare(kind)] if re.fullmatch(r"(const )?kf_\w+\*", kind) else struct(0)


def spoiled_values(function, kind, name):
    """Each is a value, and words that the error must have; None if there need be no error."""
    if kind not in NUMBERS:
        yield None, None if name in MAY_BE_NULL or MAY_BE_NULL_IN.get(function.name) == name else "null"
    if name.endswith("_json") or name == "text":
        yield from ((text, "") for text in BAD_JSON)
    if name.endswith("path"):
        yield from ((text, "") for text in (b"", b"absent/file", b".", b"\xff" * 5000))
    if bare(kind) in STRUCTS:
        yield from ((struct(size), "struct_size") for size in (0, 4, 12, 2**64 - 8))
        yield struct(8 * WORDS, last_word=1), "does not know"
        yield from ((struct(size), None) for size in (8, 8 * WORDS))
    if kind == "size_t":
        yield c.c_size_t(2**64 - 1), ""
    if kind == "double":
        yield from ((c.c_double(value), None) for value in (-1, float("nan"), float("inf")))


def attempt(function, index, value, words):
    parameters = function.parameters
    arguments = [sound_value(*parameter) for parameter in parameters]
    arguments[index] = value
    call = f"{function.name} with {parameters[index][1]} = {repr(value)[:40]}"
    print(call, flush=True)
    status = getattr(kf, function.name)(*arguments)
    if function.returns != "kf_status" or parameters[-1][0] != "kf_error**":
        return
    error = c.c_void_p(arguments[-1][0] if arguments[-1] else None)
    message = kf.kf_error_message(error).decode(errors="replace")
    kf.kf_error_destroy(error)
    lacks_handle = arguments[0] is None and index != 0
    if words is not None and (status != KF_BAD_INPUT or (words not in message and not lacks_handle)):
        faults.append(f"{call}: status {status}, {message[:200]!r}")
    if arguments[-1] and (status == KF_OK) != (message == ""):
        faults.append(f"{call}: status {status} does not fit the message {message!r}")


for function in abi.functions(PROJECT / "include"):
    if function.name not in abi.DEFINED_BY_PLUGINS:
        for index, parameter in enumerate(function.parameters):
            for value, words in spoiled_values(function, *parameter):
                attempt(function, index, value, words)
sys.exit("\n".join(faults) or 0)
