"""The rows' shares of the ceilings, and the results as Markdown tables."""

from bench.advgpu_command import Json

CEILINGS = {"bytes_per_second": "copy", "flops_per_second": "matrix", "reads_per_second": "reads"}
COLUMNS = ["Row", "Device", "Time", "Rate", "Bytes", "Peak memory", "Of the ceiling", "Notes"]
SHOWN = {"name", "device", "seconds", "rate", "unit", "peak_bytes", "share", "ceiling", *CEILINGS}


def add_shares(rows: list[Json]) -> None:
    """A row is held to the ceiling that it comes nearest."""
    for row in rows:
        ceilings = [
            r for r in rows if r["name"].startswith("ceiling/") and r["device"] == row["device"]
        ]
        shares = [
            (row[key] / best, name)
            for key, name in CEILINGS.items()
            if key in row and (best := max((r.get(key, 0) for r in ceilings), default=0))
        ]
        if shares:
            row["share"], row["ceiling"] = max(shares)


def with_prefix(value: float | None, unit: str) -> str:
    if not value:
        return ""
    prefixes = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1, ""), (1e-3, "m"), (1e-6, "µ")]
    factor, prefix = next((p for p in prefixes if value >= 0.9995 * p[0]), prefixes[-1])
    gap = " " if prefix and len(unit) > 3 else ""
    return f"{value / factor:.3g} {prefix}{gap}{unit}"


def note(key: str, value: object) -> str:
    if isinstance(value, float):
        value = f"{value:.0f}" if value.is_integer() else f"{value:.4g}"
    return f"{key.upper() if key == 'failed' else key}: {value}"


def cells(row: Json) -> list[str]:
    return [
        row["name"],
        row["device"],
        with_prefix(row.get("seconds"), "s"),
        with_prefix(row.get("rate"), f"{row.get('unit')}/s"),
        with_prefix(row.get("bytes_per_second"), "B/s"),
        with_prefix(row.get("peak_bytes"), "B"),
        f"{row['share']:.0%} of {row['ceiling']}" if "share" in row else "",
        ", ".join(note(key, value) for key, value in row.items() if key not in SHOWN),
    ]


def table(header: list[str], body: list[list[str]]) -> str:
    # The last column is not padded, since it may hold a long message.
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)][:-1] + [3]
    lines = [header, ["-" * width for width in widths], *body]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def as_markdown(results: Json) -> str:
    machine = "\n".join(f"- {key}: {value}" for key, value in results["machine"].items())
    rows = table(COLUMNS, [cells(row) for row in results["rows"]])
    header = [key.capitalize() for key in results["targets"][0]]
    targets = table(header, [list(target.values()) for target in results["targets"]])
    return f"# Benchmarks\n\n{machine}\n\n## Rows\n\n{rows}\n\n## Targets\n\n{targets}\n"
