"""One group of advgpu_bench's rows: the sweeps, the launch policies, or all the others."""

import argparse

from bench.suite.part import Part


def group_of(name: str) -> str:
    groups = {"sweep": "sweeps", "policy": "policies", "library": "models"}
    return groups.get(name.split("/")[0], "kernels")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=["kernels", "sweeps", "policies"])
    part = Part(parser)

    def chosen(name: str) -> bool:
        # The other rows' shares need the ceilings, whatever the filter.
        needed = part.wants(name) or name.startswith("ceiling/")
        return needed and group_of(name) == part.args.group

    for row in part.kernel_rows(chosen):
        part.emit(row)


if __name__ == "__main__":
    main()
