"""Counts what the compiler made of each hot kernel, with no GPU. Needs cuobjdump and c++filt.

Run as: python -m bench.sass [PATTERN]
"""

import argparse
import re
import subprocess
from pathlib import Path

from bench.advgpu_command import RELEASE_BUILD
from bench.suite.tables import table

HOT = (
    r"tile_gradients_kernel<false|(sum_chunks|apply_runs|pair_pass)_kernel<1|walk_kernel"
    r"|pair_lists_kernel|all_pairs_kernel<(16|64)|scan_neighbors_kernel<128, false"
    r"|find_runs|FindRuns"
)
COUNTED = {
    "Instructions": r"",
    "HMMA": r"HMMA",
    "16-byte global": r"(LDG|STG)\S*\.128",
    "Narrower global": r"(LDG|STG)(?!\S*\.128)",
    "Local": r"(LDL|STL)\b",
}


def functions(library: Path, arch: str, view: str) -> dict[str, str]:
    """One of cuobjdump's views, by each kernel's short name."""
    dump = subprocess.check_output(["cuobjdump", view, "-arch", arch, library], text=True)
    pieces = re.split(r"Function :? ?(\w+)", dump)[1:]
    names = subprocess.check_output(["c++filt", "-p", *pieces[::2]], text=True).splitlines()
    short = (re.sub(r"\w+::|\(anonymous namespace\)::|\([\w:]+\)", "", name) for name in names)
    return dict(zip(short, pieces[1::2], strict=True))


def memory_trips(instructions: list[tuple[str, str]]) -> int:
    """The trips to global memory that wait for one another, if each instruction ran once.

    A warp issues in order, and stops at the first use of a load. So a load that is issued after
    that stop begins a new trip, and loads that are issued before it share one.
    """
    trip_of: dict[int, int] = {}
    waited = 0
    for opcode, operands in instructions:
        registers = [int(number) for number in re.findall(r"\bR(\d+)", operands)]
        waited = max([waited, *(trip_of.get(register, 0) for register in registers)])
        if re.match(r"LDG|ATOMG", opcode):
            words = 4 if ".128" in opcode else 2 if ".64" in opcode else 1
            trip_of.update({registers[0] + word: waited + 1 for word in range(words)})
    return max(trip_of.values(), default=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default=HOT, help="of the kernels' names")
    parser.add_argument("--library", type=Path, default=RELEASE_BUILD / "lib" / "libadvgpu.so")
    parser.add_argument("--arch", default="sm_90")
    args = parser.parse_args()
    resources = functions(args.library, args.arch, "-res-usage")
    rows = []
    for name, code in sorted(functions(args.library, args.arch, "-sass").items()):
        if re.search(args.pattern, name):
            lines = re.findall(r"/\*[0-9a-f]{4,}\*/\s+(?:@\S+ )?([A-Z][^\s;]*)([^;]*)", code)
            counts = [sum(bool(re.match(p, op)) for op, _ in lines) for p in COUNTED.values()]
            counts.append(memory_trips(lines))
            registers = re.findall(r"REG:(\d+)", resources[name])[0]
            rows.append([f"`{name}`", registers, *map(str, counts)])
    print(table(["Kernel", "Registers", *COUNTED, "Trips"], rows))


if __name__ == "__main__":
    main()
