"""Uses the report page as a reader would. Usage: python -m tests.report.page_test ADVGPU"""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tests.report.browser import Browser, Json

SKIPPED = 77
AWKWARD_NAMES = [
    b"</script><script>window.ran=1</script>",
    b"<!--<script>",
    b"<img src=x onerror=window.ran=1>",
    b"{{data}} &amp; \\u003c ${x}",
    "line\u2028break \u202e\U0001f600".encode(),
    b"caf\xe9",
    b'a,"b"',
    b"__proto__",
    b"=1+1",
    b"@SUM(A1)",
    b"-7",
]


class PageTest(unittest.TestCase):
    command: Path
    folder: Path
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder, ignore_errors=True)
        cls.browser = Browser(cls.folder / "profile")
        cls.addClassCleanup(cls.browser.close)
        cls.advgpu("generate planted -o . --nodes 300 --communities 3")
        cls.advgpu("train edges.tsv -o v.txt --dim 16 --adversary iadvt --checkpoint model")

    def tearDown(self) -> None:
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        logged = [event["entry"] for event in self.browser.seen("Log.entryAdded")]
        self.assertEqual([entry for entry in logged if entry["level"] == "error"], [])
        asked = [sent["request"]["url"] for sent in self.browser.seen("Network.requestWillBeSent")]
        fetched = [url for url in asked if not url.startswith("data:")]
        self.assertEqual(fetched, [(self.folder / "page.html").as_uri()])

    @classmethod
    def advgpu(cls, arguments: str) -> Json:
        line = [str(cls.command), *arguments.split(), "--json"]
        done = subprocess.run(line, cwd=cls.folder, capture_output=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def open(self, arguments: str, width: int = 1000, scheme: str = "light") -> Browser:
        self.advgpu(f"report {arguments} -o page.html")
        self.browser.open(self.folder / "page.html", width, 700, scheme)
        return self.browser

    def find(self, name: str) -> None:
        self.browser.type_in("#search", name)
        self.browser.press("Enter")
        self.assertEqual(self.browser.texts("#selected"), [name])

    def place(self, node: int) -> Json:
        return self.browser.evaluate(
            f"{{ const box = map.canvas.getBoundingClientRect(), [x, y] = map.place({node});"
            "[box.x + x, box.y + y] }"
        )

    def pixel(self, node: int) -> Json:
        return self.browser.evaluate(f"[...map.pen.getImageData(...map.place({node}), 1, 1).data]")

    def test_search_leads_to_the_true_neighbours_and_directions(self) -> None:
        # In another order than the model's.
        head, *rows = (self.folder / "v.txt").read_text().splitlines(keepends=True)
        (self.folder / "reversed.txt").write_text(head + "".join(reversed(rows)))
        page = self.open("reversed.txt --checkpoint model")
        page.type_in("#search", "17")
        self.assertEqual(page.texts("#results h3"), ["13 nodes"])
        self.find("17")
        nearest = self.advgpu("neighbors v.txt --node 17")["nodes"][0]["neighbors"]
        self.assertEqual(page.texts("#neighbors bdi"), [other["node"] for other in nearest])
        explained = self.advgpu("explain model --node 17")
        for role, key in (("target", "neighbors"), ("context", "context_neighbors")):
            self.assertEqual(page.texts(f"#as-{role} bdi"), [i["node"] for i in explained[key]])
            ways = [note.split()[0] for note in page.texts(f"#as-{role} .row .quiet")]
            self.assertEqual(
                ways, ["away" if i["weight"] < 0 else "towards" for i in explained[key]]
            )
        page.click("#neighbors button")
        self.assertEqual(page.texts("#selected"), [nearest[0]["node"]])
        curves = page.evaluate(
            "[...document.querySelectorAll('polyline')].map(l => l.points.length)"
        )
        options = page.evaluate("data.options")
        epochs = options["epochs"]
        self.assertEqual(curves, [epochs, epochs - options["clean_epochs"], epochs])

    def test_the_map_pans_zooms_and_picks(self) -> None:
        page = self.open("v.txt --labels labels.tsv")
        x, y = (round(value) for value in self.place(5))
        other = self.place(6)
        page.mouse("Wheel", x, y, deltaX=0, deltaY=-700)
        page.mouse("Pressed", x, y, button="left", clickCount=1)
        page.mouse("Moved", x + 15, y - 10, button="left")
        page.mouse("Released", x + 15, y - 10, button="left", clickCount=1)
        self.assertEqual(page.texts("#selected"), [])
        self.assertAlmostEqual(self.place(5)[0], x + 15, delta=3)
        self.assertAlmostEqual(self.place(5)[1], y - 10, delta=3)
        self.assertGreater(abs(self.place(6)[0] - x - 15), 3 * abs(other[0] - x))
        page.click_at(*self.place(5))
        self.assertEqual(page.texts("#selected"), ["5"])
        page.click("#zoom-fit")
        self.assertEqual(self.place(6), other)

        scale = page.evaluate("map.scale")
        for kind, gap in (("touchStart", 40), ("touchMove", 80)):
            fingers = [{"x": 300 - gap, "y": 300, "id": 0}, {"x": 300 + gap, "y": 300, "id": 1}]
            page.call("Input.dispatchTouchEvent", type=kind, touchPoints=fingers)
        page.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        page.settle()
        self.assertAlmostEqual(page.evaluate("map.scale") / scale, 2, places=2)

    def test_the_legend_picks_out_a_class(self) -> None:
        page = self.open("v.txt --labels labels.tsv")
        self.assertEqual(page.texts("#legend .row .quiet"), ["100"] * 3)
        inside, outside = page.evaluate("legend.map(group => group.members[0])")[:2]
        page.click("#legend button")
        self.assertEqual(self.pixel(inside), [0x3D, 0x7F, 0xE0, 255])
        self.assertIn(self.pixel(outside)[3], range(1, 160))

    def test_names_and_labels_stay_text(self) -> None:
        quoted = [b'"' + name.replace(b'"', b'""') + b'"' for name in AWKWARD_NAMES]
        vectors = b"".join(b"%s,%d,1\n" % (name, i) for i, name in enumerate(quoted))
        (self.folder / "odd.csv").write_bytes(b"node,d0,d1\n" + vectors)
        labels = b"".join(b"%s,%s\n" % (name, name) for name in quoted)
        (self.folder / "odd-labels.csv").write_bytes(b"node,label\n" + labels)
        page = self.open("odd.csv --labels odd-labels.csv --title </title><b>")
        names = [name.decode(errors="replace") for name in AWKWARD_NAMES]
        self.assertEqual(page.texts("h1"), ["</title><b>"])
        self.assertEqual(page.texts("#legend bdi"), names)
        page.mouse("Moved", *self.place(2))
        self.assertEqual(page.texts("#tip bdi"), [names[2]] * 2)
        for name in names:
            self.find(name)
        self.assertEqual(page.evaluate("[window.ran, document.images.length]"), [None, 0])

        page.download("#export", self.folder)
        with (self.folder / "coordinates.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        safe = ["'" + name if name[0] in "=@" else name for name in names]
        self.assertEqual([row["node"] for row in rows], safe)
        self.assertEqual([row["labels"] for row in rows], safe)
        self.assertEqual([float(row["y"]) for row in rows], page.evaluate("data.y"))

    def test_a_sample_with_many_classes_fits_a_narrow_dark_window(self) -> None:
        labels = "".join(f"{node}\tc{node}\n{node}\tshared\n" for node in range(290))
        (self.folder / "many.tsv").write_text(labels)
        flags = "--labels many.tsv --checkpoint model --max-nodes 200 --node 8 --node 299"
        page = self.open(f"v.txt {flags}", width=340, scheme="dark")
        self.assertIn("200 of 300 nodes", page.texts("#sample")[0])
        legend = page.texts("#legend bdi")
        self.assertEqual([legend[0], legend[-1]], ["shared", "No label"])
        self.find("8")
        self.assertCountEqual(page.texts("#own-labels bdi"), ["c8", "shared"])
        explained = self.advgpu("explain model --node 8")["neighbors"]
        self.assertEqual(page.texts("#as-target bdi"), [i["node"] for i in explained])
        self.assertLessEqual(page.evaluate("document.documentElement.scrollWidth"), 340)
        background = page.evaluate("getComputedStyle(document.body).backgroundColor")
        self.assertEqual(background, "rgb(15, 18, 23)")

    def test_one_isolated_node_is_drawn(self) -> None:
        (self.folder / "one.txt").write_text("1 1\nalone 0\n")
        page = self.open("one.txt")
        self.assertGreater(self.pixel(0)[3], 0)
        self.find("alone")
        self.assertIn("its vector is zero", page.texts("#selection")[0])


if __name__ == "__main__":
    if not shutil.which("chromium"):
        print("skipped: chromium is not installed")
        sys.exit(SKIPPED)
    PageTest.command = Path(sys.argv.pop(1)).resolve()
    unittest.main()
