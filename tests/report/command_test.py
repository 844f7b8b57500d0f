"""Where `cltune report` writes, and what it refuses to."""

import json
import os
import shutil
import unittest

from support import CommandTest


class Command(CommandTest):
    def setUp(self):
        super().setUp()
        self.space_file = self.folder / "space.txt"
        self.space_file.write_text("{}")
        self.space = self.db.space("fill", {"a": [1, 2]}, path=str(self.space_file))
        self.db.run(self.space, [({"a": 1}, 1.0), ({"a": 2}, 2.0)])

    def test_the_page_is_named_after_the_space_and_needs_no_other_file(self):
        self.db.run(self.space, [({"a": 1}, 3.0)], n=2000)
        said = json.loads(self.cltune("report", "fill", "--json").stdout)
        page = (self.folder / "fill.html").read_bytes()
        expected = {"space": "fill", "verified": True, "tunings": 2, "results": 3, "file": "fill.html"}
        self.assertEqual(said, expected | {"bytes": len(page)})
        self.assertNotRegex(page.decode(), r"""\b(src|href)=["'](?!data:|#)|url\(|@import""")

    def test_a_dash_prints_the_same_page(self):
        self.assertIn("Wrote fill.html: 2 results", self.cltune("report", "fill").stdout)
        page = (self.folder / "fill.html").read_text(encoding="utf-8")
        self.assertEqual(self.cltune("report", "fill", "-o", "-").stdout, page)
        self.assertEqual(json.loads(self.cltune("report", "fill", "-o", "-", "--json").stdout)["text"], page)

    def test_a_name_cannot_lead_the_page_out_of_the_folder(self):
        self.db.run(self.db.space("../up", {"a": [1]}), [({"a": 1}, 1.0)])
        said = json.loads(self.cltune("report", "../up", "--json").stdout)
        self.assertEqual((self.folder / said["file"]).resolve(strict=True).parent, self.folder)

    def test_no_database_space_or_kernel_is_overwritten(self):
        (self.folder / "link.html").symlink_to(self.db_path)
        os.link(self.space_file, self.folder / "twin.html")
        shutil.copy(self.db_path, self.folder / "other.db")
        (self.folder / "fill.cl").write_text("kernel")
        for name in ("results.db", "./link.html", "space.txt", "twin.html", "other.db", "fill.cl"):
            with self.subTest(name):
                before = (self.folder / name).read_bytes()
                self.assertIn("name another file", self.cltune("report", "fill", "-o", name, code=2).stderr)
                self.assertEqual((self.folder / name).read_bytes(), before)
        self.cltune("report", "fill", "-o", "results.db-journal", code=2)
        self.cltune("report", "fill", "-o", "no-drivers", code=2)
        self.assertIn("cannot write", self.cltune("report", "fill", "-o", "missing/page.html", code=2).stderr)

    def test_nothing_is_written_without_a_match(self):
        self.assertIn("did you mean 'fill'", self.cltune("report", "fil", code=1).stderr)
        self.assertIn("n=1000", self.cltune("report", "fill", "--set", "n=5", code=1).stderr)
        self.cltune("report", "fill", "--cache", "warm", code=1)
        self.assertEqual(list(self.folder.glob("*.html")), [])

    def test_an_unverified_space_is_marked(self):
        self.db.run(self.db.space("bare", {"a": [1]}, verified=False), [({"a": 1}, 1.0)])
        done = self.cltune("report", "bare", "--json")
        self.assertIn("UNVERIFIED", done.stderr)
        self.assertFalse(json.loads(done.stdout)["verified"])


if __name__ == "__main__":
    unittest.main()
