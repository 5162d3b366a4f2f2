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
            opcodes = re.findall(r"/\*[0-9a-f]{4,}\*/\s+(?:@\S+ )?([A-Z]\S*)", code)
            counts = [sum(bool(re.match(p, op)) for op in opcodes) for p in COUNTED.values()]
            registers = re.findall(r"REG:(\d+)", resources[name])[0]
            rows.append([f"`{name}`", registers, *map(str, counts)])
    print(table(["Kernel", "Registers", *COUNTED], rows))


if __name__ == "__main__":
    main()
