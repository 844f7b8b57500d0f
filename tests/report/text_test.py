"""Users' text stays text: in the page, in its shell commands and in its code. What the page offers to paste is run."""

import json
import os
import sys
import unittest
from pathlib import Path

from support import CLTUNE, ROOT, PageTest, definition

MARKUP = "</script><!--<script><img src=x onerror=alert(1)>&amp;/* scripts */"
QUOTES = 'it\'s "q" \\ $(touch made) `touch made` ??/\u2028 é'
KERNEL = """
#if BAD
#error <b>not this one</b>
#endif
kernel void fill(global float* y) { y[get_global_id(0)] = 1; }
"""


class Text(PageTest):
    def store(self, name):
        """Every text that a user can choose is awkward."""
        good, bad = {"class": MARKUP + QUOTES, "int": 1}, {"class": QUOTES + "\nline", "int": 2}
        values = {key: [good[key], bad[key]] for key in good}
        space = self.db.space(name, values, path=f"/{MARKUP}{QUOTES}.json", description=MARKUP)
        timeline = [{"name": MARKUP, "queue": 0, "chunk": 0, "start_ms": 0, "end_ms": 1}]
        failure = ("build_failed", MARKUP, MARKUP.encode() + b" \xff\xc3")
        for device in (MARKUP + QUOTES, b"\xfe<i>"):
            self.db.run(space, [(good, 1.0), (bad, failure)], [(good, 1.0, 0.9, 1.1, timeline)], device=device)
        self.open("--device", MARKUP + QUOTES, "--", name)
        return good, bad

    def code(self, language):
        self.click("#code .chips button", language)
        return self.text("#code pre")

    def test_markup_and_invalid_utf8_stay_text(self):
        good, bad = self.store(MARKUP)
        self.assertEqual(self.texts("img, body b b, main script, h1 *"), [])
        self.assertEqual(len(self.texts("script")), 2)
        self.assertEqual(self.text("h1").strip(), MARKUP)
        self.assertEqual(self.text("#failures .log pre"), MARKUP + " \ufffd\ufffd")
        self.assertEqual(self.column("class"), [good["class"], bad["class"]])
        self.assertIn("\ufffd<i>", self.texts("#device option"))
        self.assertIn(MARKUP, self.text("#timeline rect title"))
        self.click("#heatmap td.best button")
        self.assertEqual(self.column("class"), [good["class"]])

    def test_a_shell_reads_the_try_command_back_word_for_word(self):
        _, bad = self.store("s")
        command = self.text("#failures .command pre")
        words = self.start("sh", "-c", f"cltune() {{ printf '%s\\0' \"$@\"; }}\n{command}").stdout.split("\0")[:-1]
        values = [f"class={bad['class']}", "int=2"]
        flags = ["--device", MARKUP + QUOTES, "--set", "n=1000"]
        self.assertEqual(words, ["try", f"/{MARKUP}{QUOTES}.json", *values, *flags])

    def test_the_code_loads_the_winner(self):
        good, _ = self.store("-" + MARKUP + QUOTES)
        self.assertEqual(json.loads(self.start("sh", "-c", self.code("Shell")).stdout)["parameters"], good)
        python = self.start(sys.executable, "-c", self.code("Python") + "\nprint(json.dumps(parameters))")
        self.assertEqual(json.loads(python.stdout), good)

        include, body = self.code("C").split("\n", 1)
        (self.folder / "load.c").write_text(f"{include}\nvoid load(struct _cl_device_id* device) {{{body}\n}}\n")
        strict = ["-Wall", "-Werror", f"-I{ROOT}/tuner/include"]
        self.start(os.environ.get("TESTED_CC", "cc"), "-std=c99", *strict, "-fsyntax-only", "load.c")

        include, body = self.code("C++").split("\n", 1)
        body = body.removesuffix("}") + 'std::printf("%s %d", p_class.c_str(), p_int);\n}'
        (self.folder / "load.cpp").write_text(f"{include}\n#include <cstdio>\nint main() {{{body}}}\n")
        self.start(
            os.environ.get("TESTED_CXX", "c++"), "-std=c++17", *strict, "load.cpp", "-o", "load", *self.runtime()
        )
        self.assertEqual(self.start("./load").stdout, f"{good['class']} 1")
        self.assertFalse((self.folder / "made").exists())

    @staticmethod
    def runtime():
        folder = Path(CLTUNE).parent
        return [
            *os.environ.get("TESTED_CXX_FLAGS", "").split(),
            f"-L{folder}",
            f"-Wl,-rpath,{folder}",
            "-lcltune_runtime",
        ]

    def test_a_real_failure_is_shown_with_a_command_that_repeats_it(self):
        space = definition({"BAD": [0, 1]}, name="real", check=[{"buffer": "y", "expected": "1"}])
        (self.folder / "it's here.json").write_text(json.dumps(space))
        (self.folder / "fill.cl").write_text(KERNEL)
        run = self.cltune("run", "it's here.json", "--device", "cpu", "--cache", "warm", "--json", drivers=True)
        self.open("it's here.json")
        self.assertEqual(self.texts("#winner .chip"), ["BAD=0"])
        self.assertIn(json.loads(run.stdout)["device"], self.text("#title"))
        self.assertIn("<b>not this one</b>", self.text("#failures .log pre"))
        again = self.start("sh", "-c", self.text("#failures .command pre"), code=1, drivers=True)
        self.assertIn("Status: build_failed", again.stdout)


if __name__ == "__main__":
    unittest.main()
