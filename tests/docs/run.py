"""Runs the sh, cpp and python blocks of the manual. Usage: run.py BUILD [PAGE...]

Each page gets a folder of generated data, and its blocks run there in order. Its Python blocks
share variables. A C++ block without main() goes inside CPP_FRAME. On the line before a block:

    <!-- not run: the reason -->
    <!-- given: code that runs first, in the block's language -->

Blocks that build, install or benchmark the checkout are not run; .ci/run calls only some of their
make targets. Without PyTorch, a page's Python stops at the first block that imports it.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>not run|given): (?P<note>[^\n]*) -->\n+)?"
    r"```(?P<language>sh|cpp|python)\n(?P<code>.*?)^```",
    re.MULTILINE | re.DOTALL,
)
ON_THE_CHECKOUT = re.compile(r"^(make|pip)\b|\bpython3? -m bench", re.MULTILINE)
IMPORTS_TORCH = re.compile(r"\b(import|from) (advgpu\.)?torch\b")
INCLUDE = re.compile(r"^#include .*\n", re.MULTILINE)

DATA = r"""
features() {
  awk -v n="$2" 'BEGIN { print "%%MatrixMarket matrix coordinate real general"; print n, 20, 2 * n }
    { print $1 + 1, $2 + 1, 1; print $1 + 1, $1 % 10 + 11, 1 }' "$1"
}
advgpu generate planted -o more --nodes 320 && mv more/edges.tsv grown.tsv
advgpu generate planted -o . --nodes 300
features labels.tsv 300 >features.mtx
features more/labels.tsv 320 >grown.mtx
head -20 edges.tsv >pairs.tsv
advgpu train edges.tsv -o vectors.txt
advgpu train edges.tsv -o vectors.npy
"""
CPP_FRAME = """
int main() {
  advgpu::Context context;
  const auto graph = advgpu::read_graph("edges.tsv");
  const auto grown = advgpu::read_features("grown.mtx", advgpu::read_graph("grown.tsv"));
  const auto model = advgpu::train(context, graph);
  const auto vectors = model.vectors.view();
  {
%s
  }
}
"""


def run(command: list[str], folder: Path) -> None:
    subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True, timeout=300)


def run_sh(code: str, folder: Path) -> None:
    run(["bash", "-euo", "pipefail", "-c", code], folder)


def run_cpp(code: str, folder: Path) -> None:
    headers = ROOT / "host/include"
    if "int main(" not in code:
        includes = [f"#include <advgpu/{h.name}>\n" for h in sorted(headers.glob("advgpu/*"))]
        code = "".join(INCLUDE.findall(code) + includes) + CPP_FRAME % INCLUDE.sub("", code)
    (folder / "block.cpp").write_text(code)
    library = folder / "build/release/lib"
    flags = [f"-I{headers}", f"-L{library}", f"-Wl,-rpath,{library}", "-ladvgpu"]
    run(["g++", "-std=c++20", "block.cpp", "-o", "block", *flags], folder)
    run(["./block"], folder)


def check(page: Path, data: Path, folder: Path) -> tuple[bool, str]:
    shutil.copytree(data, folder, symlinks=True)
    text = page.read_text()
    ran, skipped, python = 0, 0, ""
    lacks_torch = False
    try:
        for block in BLOCK.finditer(text):
            place = f"line {text.count(chr(10), 0, block.start('code'))}"
            if block["mark"] == "not run" or ON_THE_CHECKOUT.search(block["code"]):
                skipped += 1
                continue
            code = f"{block['note'] or ''}\n{block['code']}"
            if block["language"] == "python":
                if IMPORTS_TORCH.search(code):
                    lacks_torch = importlib.util.find_spec("torch") is None
                if lacks_torch:
                    skipped += 1
                    continue
                python += code
            else:
                (run_sh if block["language"] == "sh" else run_cpp)(code, folder)
            ran += 1
        if python:
            place = "its Python"
            (folder / "blocks.py").write_text(python)
            run([sys.executable, "blocks.py"], folder)
    except subprocess.CalledProcessError as error:
        return False, f"{page.name}: FAILED at {place}\n{error.stderr[-2000:]}"
    return True, f"{page.name}: {ran} run, {skipped} not run"


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    pages = [*map(Path, sys.argv[2:])] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    os.environ["PATH"] = f"{build / 'bin'}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(os.cpu_count()) as pool:
        data = Path(name, "data")
        (data / "build").mkdir(parents=True)
        (data / "build/release").symlink_to(build)
        run_sh(DATA, data)
        results = list(pool.map(lambda page: check(page, data, Path(name, page.stem)), pages))
    print(*(message for _, message in results), sep="\n")
    return 0 if all(passed for passed, _ in results) else 1


if __name__ == "__main__":
    sys.exit(main())
