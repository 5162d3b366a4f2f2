"""What the parts of the suite share. A part is a program that prints one JSON row a line."""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.advgpu_command import Argument, Command, Json

OUT_OF_TIME = 128 + signal.SIGTERM


class Skipped(Exception):
    """Ends a row that does not apply here."""


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    Command.add_arguments(parser, needs_data=False)
    add = parser.add_argument
    add("--scale", choices=["smoke", "default", "full"], help="default: full on a GPU")
    add("--filter", default="", metavar="REGEX", help="runs only the rows with such names")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--graph", type=Path, help="your own graph, in place of the generated ones")
    add("--labels", type=Path, help="its nodes' labels, for the rows that give a score")
    add("--directed", action="store_true", help="reads it as directed")
    add("--goal", type=float, help="the micro F1 to be reached on it")


def check(sound: bool, otherwise: str) -> None:
    """Fails the row, so that its time is not reported."""
    if not sound:
        raise RuntimeError(otherwise)


def usual_scale(device: str) -> str:
    return "full" if device == "cuda" else "default"


@dataclass(frozen=True)
class Finished:
    seconds: float
    cpu_seconds: float
    peak_bytes: int  # Resident, and never below that of the process which started it.
    output: str


def run_timed(*line: Argument) -> Finished:
    """Raises RuntimeError with the process's last messages if it fails."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, line)), stdout=output, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        if process.returncode != 0:
            raise RuntimeError(f"exit {process.returncode}: {' '.join(list(messages)[-2:])}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Finished(seconds, cpu_seconds, 1024 * usage.ru_maxrss, output.read())


def median_run(repeats: int, *line: Argument) -> Finished:
    return sorted((run_timed(*line) for _ in range(repeats)), key=lambda r: r.seconds)[repeats // 2]


def timing(seconds: float, items: float, unit: str) -> Json:
    return {"seconds": seconds, "rate": items / seconds, "unit": unit}


def resident_bytes(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split(field)[1].split()[0])


class Part:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        add_shared_arguments(parser)
        parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
        self.args = parser.parse_args()
        self.advgpu = Command(self.args.advgpu, self.args.data or Path())
        self.device: str = self.args.device
        self.threads: int = self.args.threads
        self.scale: str = self.args.scale or usual_scale(self.device)
        self.processor: list[Argument] = ["--device", self.device, "--threads", self.threads]
        self.launch_modes = ["eager", "graph"] if self.device == "cuda" else ["eager"]
        # One thread's CPU time is its elapsed time, less what other programs took from it.
        self.counts_cpu_time = self.device == "cpu" and self.threads == 1
        self.clock = time.process_time if self.counts_cpu_time else time.perf_counter
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name)
        # A part that runs out of time still removes its files.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(OUT_OF_TIME))

    def by_scale(self, smoke: int, default: int, full: int) -> int:
        return {"smoke": smoke, "default": default, "full": full}[self.scale]

    def seconds_of(self, done: Finished) -> float:
        """A process's time, by the same kind of clock as `clock`."""
        return done.cpu_seconds if self.counts_cpu_time else done.seconds

    def wants(self, name: str) -> bool:
        return re.search(self.args.filter, name) is not None

    def has_public_graph(self, name: str) -> bool:
        return self.args.data is not None and (self.args.data / name).is_dir()

    def emit(self, row: Json) -> None:
        print(json.dumps({"name": row["name"], "device": self.device} | row), flush=True)

    def measure(self, name: str, work: Callable[[], Json]) -> Json:
        """Prints the row that `work` returns, or else why there is none.

        Unless the row gives its peak memory, that is how far this process grew meanwhile.
        """
        if not self.wants(name):
            return {}
        Path("/proc/self/clear_refs").write_text("5")  # Restarts the peak.
        before = resident_bytes("VmRSS:")
        try:
            row = work()
            row.setdefault("peak_bytes", max(0, resident_bytes("VmHWM:") - before))
        except ModuleNotFoundError as error:
            row = {"skipped": f"{error.name} is not installed"}
        except Skipped as reason:
            row = {"skipped": str(reason)}
        except Exception as error:  # A peer can fail in any way, and the other rows still count.
            row = {"failed": " ".join(f"{type(error).__name__}: {error}".split())[:300]}
        self.emit({"name": name} | row)
        return row

    def kernel_rows(self, chosen: Callable[[str], bool], **settings: Argument) -> Iterator[Json]:
        """Runs advgpu_bench. The settings are those of bench/kernels/inputs.hpp."""
        if self.args.graph:
            own: Json = {"graph": self.args.graph, "directed": self.args.directed or ""}
            settings = settings if "graph" in settings else own | settings
        environment = os.environ | {"OMP_NUM_THREADS": str(self.threads)}
        for key, value in (settings | {"scale": self.scale}).items():
            environment[f"ADVGPU_BENCH_{key.upper()}"] = str(value)
        program = self.advgpu.program.with_name("advgpu_bench")
        listed = subprocess.check_output(
            [program, "--benchmark_list_tests"], env=environment, text=True
        )
        names = {
            whole: whole.replace(f"/{self.device}/", "/").split("/iterations:")[0]
            for whole in listed.split()
            if f"/{self.device}/" in whole
        }
        pattern = "|".join(w.replace("+", "[+]") for w, name in names.items() if chosen(name))
        if not pattern:
            return
        line = [str(program), f"--benchmark_filter=^({pattern})$", "--benchmark_format=json"]
        with subprocess.Popen(line, env=environment, stdout=subprocess.PIPE, text=True) as process:
            # Each report is taken as it comes, so that a run cut short keeps what it measured.
            entry = ""
            for text in process.stdout or []:
                entry = text if text == "    {\n" else entry + text
                if text.startswith("    }") and '"run_name"' in entry:
                    report = json.loads(entry.rstrip(",\n"))
                    yield {"name": names[report["name"]]} | row_of_report(report)
        if process.returncode != 0:
            raise RuntimeError(f"advgpu_bench ended with {process.returncode}")

    def kernel_row(self, name: str, **settings: Argument) -> Json:
        """One of advgpu_bench's rows, for a part to print under a name of its own."""
        (row,) = self.kernel_rows(name.__eq__, **settings)
        del row["name"]
        return row

    def core_distance(self) -> Json:
        """For a row that has just run on several threads, whose speed depends on it."""
        row = self.kernel_row("core_to_core") if self.device == "cpu" else {}
        return {"core_to_core_ns": round(1e9 / row["rate"])} if "rate" in row else {}

    def planted(self, nodes: int, mixing: float = 0.3) -> tuple[Path, Path]:
        """The edges and labels of a graph with ten communities."""
        folder = self.folder / f"planted-{nodes}"
        self.advgpu(
            *("generate", "planted", "-o", folder, "--nodes", nodes),
            *("--communities", 10, "--degree", 10, "--mixing", mixing),
        )
        return folder / "edges.tsv", folder / "labels.tsv"

    def micro_f1(self, vectors: Path, labels: Path, repeats: int = 5) -> float:
        scores = self.advgpu("eval", "classify", vectors, labels, "--repeats", repeats)
        return float(scores["micro_f1"])


def row_of_report(report: Json) -> Json:
    if message := report.get("error_message"):
        reason = message.removeprefix("skipped: ")
        return {"failed" if reason == message else "skipped": reason}
    keys = list(report)
    counters = {key: report[key] for key in keys[keys.index("time_unit") + 1 :]}
    return {"seconds": report["real_time"] / 1e3, "unit": counters.pop("label")} | counters
