"""Every model end to end through C++, the command and Python, and the other subcommands.

The command's and Python's rows are whole processes, which also read the graph and write vectors.
"""

import argparse
import importlib.util
import json
import sys
from functools import cache, partial
from pathlib import Path

from bench.advgpu_command import Argument, Json
from bench.suite.part import Part, Skipped, check, median_run, run_timed, timing

MODELS = ["deepwalk", "node2vec", "line1", "line2", "gae", "vgae", "rwr-gae", "rwr-vgae"]
PYTHON_USER = """
import json, sys, advgpu, numpy
graph = advgpu.read_graph(sys.argv[1], directed=sys.argv[2] == "True")
numpy.save(sys.argv[3], advgpu.train(graph, **json.loads(sys.argv[4])).vectors)
"""


class FrontEnds:
    def __init__(self, part: Part) -> None:
        self.part = part
        gpu = part.device == "cuda"
        nodes = part.by_scale(300, 2000, 100_000 if gpu else 20_000)
        self.edges: Path = part.args.graph
        self.labels: Path | None = part.args.labels
        if not part.args.graph:
            self.edges, self.labels = part.planted(nodes)
        self.reading: list[Argument] = [self.edges, *(["--directed"] if part.args.directed else [])]
        self.nodes = part.advgpu("info", *self.reading)["nodes"]
        self.command = cache(self._command)

    def options(self, model: str) -> Json:
        if self.part.args.directed and "gae" in model:
            raise Skipped("the graph is directed")
        law = {"p": 0.5, "q": 2} if model == "node2vec" else {}
        return {"model": model, "device": self.part.device, "threads": self.part.threads} | law

    def vectors(self, model: str) -> Path:
        return self.part.folder / f"{model}.npy"

    def process(self, *line: Argument, repeats: int = 1) -> Json:
        done = median_run(repeats, *line)
        return timing(done.seconds, self.nodes, "nodes") | {"peak_bytes": done.peak_bytes}

    def _command(self, model: str) -> Json:
        flags = [f"--{key}={value}" for key, value in self.options(model).items()]
        program = self.part.advgpu.program
        row = self.process(program, "train", *self.reading, "-o", self.vectors(model), *flags)
        if self.labels:
            row["score"] = self.part.micro_f1(self.vectors(model), self.labels)
            if not self.part.args.graph:
                check(row["score"] >= 30, "the vectors do not tell the ten communities apart")
        return row

    def python(self, model: str) -> Json:
        for module in ("advgpu", "numpy"):
            if importlib.util.find_spec(module) is None:
                raise ModuleNotFoundError(name=module)
        output = self.part.folder / "python.npy"
        options = json.dumps(self.options(model))
        directed = str(self.part.args.directed)
        row = self.process(sys.executable, "-c", PYTHON_USER, self.edges, directed, output, options)
        self.command(model)
        values = [path.read_bytes().partition(b"\n")[2] for path in (output, self.vectors(model))]
        check(
            values[0] == values[1], "Python's vectors are not the command's; is it the same build?"
        )
        return row

    def start_up(self) -> Json:
        """All that is left of a run when its graph is a single edge."""
        edges = self.part.folder / "edge.tsv"
        edges.write_text("0\t1\n")
        line = ["train", edges, "-o", self.vectors("edge"), "--epochs", "1", *self.part.processor]
        done = median_run(5, self.part.advgpu.program, *line)
        return timing(done.seconds, 1, "runs") | {"peak_bytes": done.peak_bytes}

    def subcommand(self, *arguments: Argument) -> Json:
        self.command("deepwalk")
        run_timed(self.part.advgpu.program, *arguments)
        output = Path(str(arguments[arguments.index("-o") + 1]))
        text = output.read_bytes()
        whole = b"</html>" in text if output.suffix == ".html" else text.count(b"\n") >= self.nodes
        check(whole, f"{output.name} is not whole")
        return self.process(self.part.advgpu.program, *arguments)


def main() -> None:
    part = Part(argparse.ArgumentParser(description=__doc__))
    ends = FrontEnds(part)
    for row in part.kernel_rows(
        lambda name: name.startswith("library/") and part.wants(name),
        graph=ends.edges,
        directed=part.args.directed or "",
    ):
        part.emit(row)
    for model in MODELS:
        part.measure(f"command/{model}", partial(ends.command, model))
        part.measure(f"python/{model}", partial(ends.python, model))
    part.measure("command/start_up", ends.start_up)
    vectors = ends.vectors("deepwalk")
    subcommands: dict[str, list[Argument]] = {
        "walk": [*ends.reading, "-o", part.folder / "walks.tsv", *part.processor],
        "neighbors": [vectors, "-o", part.folder / "neighbors.tsv", *part.processor],
        "report": [vectors, "-o", part.folder / "report.html"],
    }
    for name, arguments in subcommands.items():
        part.measure(f"command/{name}", partial(ends.subcommand, name, *arguments))


if __name__ == "__main__":
    main()
