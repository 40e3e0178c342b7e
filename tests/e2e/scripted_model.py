"""A script that stands in for a model, and the answers to give it."""

import sys

from kernels import WASTE, kernel

# It answers by the exchange's number, or else by the kernel that it is asked to work on.
MODEL = """
import json, os, pathlib, sys, time
name = os.environ["KF_EXCHANGE"]
prompt = sys.stdin.read()
with open("asked.log", "a") as log:
    log.write(name + "\\n")
pathlib.Path(name + ".seen").write_text(prompt)
script = json.load(open("script.json"))
number = str(int(name.rsplit("-", 1)[1]))
if number in script:
    answer = script[number]
else:
    parent = prompt.rpartition("# The kernel to work on")[2]
    ways = next(ways for mark, ways in script.items() if mark in parent and not mark.isdigit())
    answer = ways[int(number) % len(ways)]
caller = os.getppid()
while answer == "hang" and os.getppid() == caller:
    time.sleep(0.1)
sys.exit("out of order") if answer == "fail" else print(answer)
"""
RIGHT = "y[i] = 2 * x[i];"


def slow(steps, body=RIGHT):
    return f"{WASTE.replace('WASTE', str(steps))}\n{body}"


def whole(*words, **keys):
    return f"Idea: do less\n```opencl\n{kernel(*words, **keys)}```"


def edit(search, replacement):
    return f"<<<<<<< SEARCH\n{search}\n=======\n{replacement}\n>>>>>>> REPLACE"


def scripted(kf, script):
    kf.write("model.py", MODEL)
    kf.write("script.json", script)
    return f"--model=command:{sys.executable} -S model.py"


def asked(kf):
    return (kf.folder / "asked.log").read_text().split()
