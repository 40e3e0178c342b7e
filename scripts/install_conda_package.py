"""Installs one conda-forge package into a folder, on a machine that has no conda."""

import asyncio
import sys

import rattler


async def install(spec: str, prefix: str) -> None:
    records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2]))
