"""Results of unusual shapes: few, many, failed, unfinished, unverified and imported."""

# ruff: noqa: RUF001  (the page really prints these signs)

import json
import unittest

from support import PageTest


class Shapes(PageTest):
    def test_no_parameters(self):
        self.db.run(self.db.space("s", {}), [({}, 2.0)], [({}, 2.0, 2.0, 2.0)])
        self.open("s")
        self.assertEqual(self.sections(), ["winner", "results", "code"])
        self.assertEqual(self.column("Time"), ["2.000 ms"])

    def test_one_parameter_of_mixed_values_with_equal_times(self):
        values = [10, 2.5, 2**62 + 1, -3]
        self.db.run(self.db.space("s", {"a": values}), [({"a": value}, 1.0) for value in values])
        self.open("s")
        self.assertEqual(self.texts("#heatmap th[scope=col]"), ["-3", "2.5", "10", "4611686018427387905"])
        self.assertEqual(len(self.texts("#spread rect")), 1)

    def test_many_parameters(self):
        names = [f"p{k}" for k in range(40)]
        results = [({name: int(name == chosen) for name in names}, 9.0 if chosen == "p33" else 1.0) for chosen in names]
        self.db.run(self.db.space("s", {name: [0, 1] for name in names}), results)
        self.open("s")
        self.click("#parameters .more")
        self.assertEqual(len(self.rows("#parameters tbody")), 40)
        self.assertEqual(self.rows("#parameters tbody")[0][:2], ["p33", "100%"])

    def test_thousands_of_values_are_pooled_and_do_not_seem_to_matter(self):
        results = [({"a": a, "b": a % 2}, 1.0 + a % 2) for a in range(2400)]
        self.db.run(self.db.space("s", {"a": "range(2400)", "b": [0, 1]}), results)
        self.open("s")
        self.assertEqual([row[:2] for row in self.rows("#parameters tbody")], [["b", "100%"], ["a", "0%"]])
        self.assertEqual(self.texts("#heatmap th[scope=col]")[:2], ["0–119", "120–239"])
        self.click("#heatmap td button", "2.00")
        self.assertEqual(self.text("#shown"), "1 to 25 of 60 (2,400 in all)")

    def test_no_correct_result(self):
        results = [({"a": 1}, ("crashed", "gone", "")), ({"a": 2}, ("unfit", "too wide", "why"))]
        self.db.run(self.db.space("s", {"a": [1, 2]}, bytes="n"), results)
        self.open("s")
        self.assertEqual(self.sections(), ["winner", "failures", "results"])
        self.assertEqual(self.text("#winner h2"), "No winner")
        self.click("#failures details:last-of-type summary")
        self.settle()
        self.assertEqual(self.texts("#failures .log pre"), ["why"])

    def test_a_rare_cause_among_many_can_be_listed(self):
        results = [({"a": a}, ("crashed", "x" * (a + 1), "")) for a in range(40)]
        self.db.run(self.db.space("s", {"a": "range(40)"}), results)
        self.open("s")
        self.assertLess(len(self.texts("#status option")), 40)
        self.browser.execute_script("showResults('', tunings[0].causes.at(-1))")
        self.assertEqual(self.column("a"), ["39"])

    def test_an_interrupted_unverified_run_says_both(self):
        space = self.db.space("s", {"a": [1, 2]}, verified=False)
        self.db.run(space, [({"a": 1}, 3.0), ({"a": 2}, 2.0)], finished=False)
        self.db.run(space, [({"a": 1}, 3.0)], n=5)
        self.open("s")
        self.assertEqual((self.text("#winner h2"), self.text("#time .value")), ("Best so far", "2.000 ms"))
        self.assertIn("run it again to resume", self.text("#winner"))
        self.assertIn("unverified", self.browser.title)
        for place in ("h1", "#winner", "#comparison", "#code"):
            self.assertIn("unverified", self.text(place).lower(), place)

    def test_the_finals_decide_even_against_a_faster_screening_time(self):
        results = [({"a": 1}, 3.0), ({"a": 2}, 1.0)]
        self.db.run(self.db.space("s", {"a": [1, 2]}), results, [({"a": 1}, 2.0, 1.9, 2.1)])
        self.open("s")
        self.assertEqual(self.column("Time"), ["2.000 ms", "1.000 ms"])
        self.assertIn("Times below the winner's", self.text("#results"))

    def test_huge_logs_do_not_make_a_huge_page(self):
        results = [({"a": a}, ("build_failed", "error", f"start {a} " + "x" * 50000 + " end")) for a in range(300)]
        self.db.run(self.db.space("s", {"a": "range(300)"}), results)
        self.open("s")
        self.assertLess((self.folder / "page.html").stat().st_size, 9 * 2**20)
        self.assertRegex(self.text("#failures .log pre"), r"^start 0 x+\n\[17,244 bytes left out.*\]\nx+ end$")
        self.click("#failures button", "Previous")
        self.assertIn("cltune results s", self.text("#failures"))

    def test_imported_results_stand_beside_measured_ones(self):
        times = {1: 8.0, 2: 2.0, 3: "CompilationFailedConfig"}
        cache = {
            "device_name": "Gamma",
            "kernel_name": "s",
            "problem_size": [1000],
            "tune_params_keys": ["a"],
            "tune_params": {"a": list(times)},
            "cache": {str(a): {"a": a, "time": time} for a, time in times.items()},
        }
        (self.folder / "theirs.json").write_text(json.dumps(cache))
        self.cltune("import", "theirs.json", "--cache", "cold")
        self.db.run(self.db.space("s", {"a": [1, 2]}), [({"a": 1}, 1.0), ({"a": 2}, 3.0)])
        self.open("s", "--device", "Gamma")
        self.assertIn("UNVERIFIED: imported from theirs.json (kernel-tuner)", self.text("#winner"))
        self.assertNotIn("cltune try", self.text("main"))
        losses = [["Alpha", "1.00×", "4.00×"], ["Gamma (imported)", "3.00×", "1.00×"]]
        self.assertEqual(self.rows("#across-devices")[2:], losses)
        self.choose("#device", "Alpha")
        self.assertEqual(self.text("h1").strip(), "s")


if __name__ == "__main__":
    unittest.main()
