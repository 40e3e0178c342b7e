"""`kf mcp` under the official client, and the commands behind its tools."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from kernels import WASTE, kernel, wasteful_task, write_task

# `./dev test` installs the client there.
sys.path[:0] = map(str, Path(__file__).parents[2].glob(".deps/python/lib/python*/site-packages"))
from mcp import Client, StdioServerParameters  # noqa: E402

TUNABLE = kernel(f"{WASTE} y[i] = 2 * x[i];".replace("WASTE", "STEPS"), ["tune STEPS = 3000, 0"])


def with_client(kf, conversation, *words, mode="auto"):
    async def converse():
        command = kf.command("mcp", *words)
        server = StdioServerParameters(
            command=command[0], args=command[1:], env=kf.environment, cwd=kf.folder
        )
        async with Client(server, mode=mode) as client:
            return await conversation(client)

    return asyncio.run(asyncio.wait_for(converse(), 280))


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_tools_are_listed_and_bad_calls_are_explained(kf, mode, version):
    write_task(kf)

    async def conversation(client):
        assert client.protocol_version == version
        assert "//kf launch" in client.instructions
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["check", "time", "profile", "tune"]
        for name, arguments, words in [
            ("time", {}, "task is missing"),
            ("time", {"task": "none.json"}, "none.json"),
            ("time", {"task": 7}, "must be text"),
            ("time", {"task": "task.json", "kernel": "a.cl"}, 'unknown argument "kernel"'),
            ("time", {"task": "task.json", "source": "hello"}, "holds no kernel"),
            ("time", {"task": "task.json", "source": "x", "language": "ada"}, "must be one of"),
            ("check", {"task": "task.json", "source": None}, "needs a `candidate`"),
            ("check", {"task": "task.json", "source": "x", "candidate": "y"}, "not both"),
            ("tune", {"task": "task.json", "time": "soon"}, "a positive duration"),
        ]:
            result = await client.call_tool(name, arguments)
            assert result.is_error
            assert words in result.content[0].text

    with_client(kf, conversation, mode=mode)


def test_an_agent_profiles_checks_times_and_tunes(kf):
    task = wasteful_task(kf, "1000, 999")
    kf.write("wrong.cl", kernel("y[i] = 3 * x[i];"))
    phases = []

    async def note_progress(progress, total, message):
        phases.append(message)

    async def conversation(client):
        async def call(name, **arguments):
            result = await client.call_tool(name, arguments, progress_callback=note_progress)
            assert not result.is_error, result.content[0].text
            return result.structured_content

        assert (await call("profile"))["text"]
        wrong = await call("check", candidate="wrong.cl")
        assert wrong["verdict"] == "wrong"
        assert "expected" in wrong["reason"]
        # The task's kernel stays the reference, so a wrong candidate is never its own judge.
        untimed = await call("time", candidate="wrong.cl")
        assert (untimed["verdict"], untimed["shapes"]) == ("wrong", [])
        (timed,) = (await call("time", source=TUNABLE))["shapes"]
        assert timed["knobs"] == {"STEPS": 3000}
        assert timed["speedup"] == timed["baseline_us"] / timed["time_us"]
        return await call("tune", source=TUNABLE, evaluations=9)

    tuned = with_client(kf, conversation, task)
    (shape,) = tuned["shapes"]
    assert (shape["candidate"], shape["knobs"], shape["certified"]) == ("candidate.cl", {"STEPS": 0}, True)
    assert [entry["knobs"] for entry in shape["candidates"]] == [{"WASTE": 1000}, {"STEPS": 0}]
    assert tuned["evaluations"]["total"] == 3
    assert "certificate" not in tuned
    assert phases
    assert not list((kf.folder / "tmp").iterdir())


def start_server(kf, *words):
    return subprocess.Popen(
        kf.command("mcp", *words),
        cwd=kf.folder,
        env=kf.environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )


def line(method, number=None, **params):
    message = {"jsonrpc": "2.0", "method": method, "params": params}
    return json.dumps(message if number is None else {**message, "id": number}).encode() + b"\n"


def test_a_malformed_message_gets_an_error_and_the_server_goes_on(kf):
    messages = [
        (b"{\xff\n", -32700),
        (b"[]\n", -32600),
        (b"[" * 100_000 + b"\n", -32600),
        (b'{"id": 1}\n', -32600),
        (b'{"id": 1, "method": "ping", "params": 3}\n', -32602),
        (line("resources/list", 1), -32601),
        (line("tools/call", 1, name="fly"), -32602),
        (line("tools/call", 1, name="time", arguments=[]), -32602),
        (line("tools/list", 1, _meta={"io.modelcontextprotocol/protocolVersion": "1999"}), -32022),
    ]
    text = b"".join(message for message, _ in messages) + line("notifications/other") + line("ping", "last")
    *errors, last = map(json.loads, start_server(kf).communicate(text, 60)[0].splitlines())
    assert [error["error"]["code"] for error in errors] == [code for _, code in messages]
    assert (last["id"], last["result"]) == ("last", {})


@pytest.mark.parametrize("how", ["cancel", "leave"])
def test_a_running_call_ends_when_the_client_cancels_or_leaves(kf, how):
    with start_server(kf, wasteful_task(kf, "range(1, 100000)")) as server:
        call = line("tools/call", 1, name="tune", arguments={"time": "1h"}, _meta={"progressToken": "t"})
        os.write(server.stdin.fileno(), call)
        assert json.loads(server.stdout.readline())["params"]["progressToken"] == "t"
        if how == "cancel":
            rest = server.communicate(line("notifications/cancelled", requestId=1) + line("ping", 2), 120)[0]
            assert [reply["id"] for reply in map(json.loads, rest.splitlines()) if "id" in reply] == [2]
        else:
            server.stdout.close()
            server.stdin.close()
        assert server.wait(120) == 0


def test_time_gives_a_verdict_and_no_time_for_broken_directives(kf):
    run = kf.run("time", write_task(kf), kf.write("broken.cl", kernel(directives=["tune"])))
    assert run.status == 1
    assert run.stdout.startswith("invalid: broken.cl:1")
