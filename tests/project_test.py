"""Living with findings: comments and the project file."""

import json
import shutil

from workspace import FAULT, ONLY_CLEAR_FAILS, ROOT, SOURCE, Workspace

IGNORE = "// cuwidth: ignore[index-overflow] the host splits large buffers"


class CommentTest(Workspace):
    def test_an_ignore_covers_its_line_the_next_one_or_a_kernel(self):
        for old, new in ((FAULT, f"{FAULT} {IGNORE}"), ("// body", IGNORE), ("// kernels", IGNORE)):
            with self.subTest(old):
                self.edit(old, new)
                report = self.report(ONLY_CLEAR_FAILS, status=0)
                self.assertEqual([f["ignored_because"] for f in report["accepted"]], ["the host splits large buffers"])
                self.assertEqual({f["line"] for f in report["findings"]}, {15})

    def test_an_assumption_belongs_to_the_kernel_below_or_around_it(self):
        for old in ("// kernels", "// body"):
            self.edit(old, "/* cuwidth: assume n <= 1000 */")
            report = self.report(ONLY_CLEAR_FAILS, status=0)
            self.assertEqual([k["name"] for k in report["kernels"] if "assumptions" in k], ["clear"])

    def test_unused_comments_are_reported(self):
        self.write("k.cu", SOURCE.replace("// body", IGNORE.replace("overflow", "truncation")) + "// cuwidth: assume n")
        unused = [f["line"] for f in self.report()["findings"] if f["rule"] == "unused-comment"]
        self.assertEqual(unused, [5, 27])
        self.assertNotIn("unused-comment", self.check("--kernel=clear"))

    def test_a_malformed_comment_is_trouble(self):
        for text in ("ignore[index-overflow]", "ignore[overflow] why", "ignore why", "assume m > 0"):
            with self.subTest(text):
                self.edit("// body", f"// cuwidth: {text}")
                self.assertIn("k.cu:5", self.refusal("check", "k.ptx"))

    def test_a_string_is_no_comment(self):
        self.edit("// body", f'puts("{IGNORE}");')
        self.assertEqual(self.report()["accepted"], [])

    def test_python_has_comments_too(self):
        shutil.copytree(ROOT / "tests" / "cases" / "triton" / "late_cast", self.folder / "triton")
        source = self.folder / "triton" / "kernel.py"
        source.write_text(source.read_text().replace("# here", IGNORE.replace("//", "#")))
        done = self.cuwidth("check", "triton/faulty.ptx", "--fail-on=warning", status=0)
        self.assertIn("ignored by comments", done.stdout)


class ProjectFileTest(Workspace):
    def configure(self, **options):
        self.write(
            "cuwidth.json", "\ufeff" + json.dumps({"$schema": "cuwidth.schema.json", "version": 1, "check": options})
        )

    def test_the_command_line_wins(self):
        self.configure(**{"fail-on": "never", "jobs": 1, "show-toolkit": True})
        self.check(status=0)
        self.check("--fail-on=error")
        self.check("--no-config")

    def test_an_assumption_may_be_for_a_kernel_elsewhere(self):
        self.configure(assume=["clear: n < 1000", "elsewhere: n < 1000"])
        self.assertIn("1 of the project's assumptions matched no kernel", self.check(ONLY_CLEAR_FAILS, status=0))

    def test_paths_start_from_its_folder(self):
        self.write("vendor/deep/bad.ptx", "not PTX")
        self.write("include/width.h", "typedef size_t Index;")
        self.write("sub/own.cu", '#include "width.h"\n__global__ void own(char *p, Index i) { p[i] = 0; }')
        self.configure(exclude=["vendor", "k.*"], flags=["-Iinclude"])
        done = self.cuwidth("check", "..", "--format=json", status=0, cwd=self.folder / "sub")
        self.assertEqual([k["name"] for k in json.loads(done.stdout)["kernels"]], ["own"])

    def test_a_bad_one_is_named_with_its_cause(self):
        causes = {
            '{"version": 1,\n"check"': "cuwidth.json:2: ",
            '{"version": 1,\n// why\n"check": {}}': ":2: the project file has a comment",
            '/* why */ {"version": 1}': "has a comment",
            '{"version": 1, "check": {"exclude": ["a", ]}}': "a comma before a closing bracket",
            '{"version": 1,\r\n}': "a comma before a closing bracket",
            '{"version": 1}'.encode("utf-16"): "UTF-16; save it as UTF-8",
            '{"version": 1}'.encode("utf-16-be"): "UTF-16; save it as UTF-8",
            "[]": '"version": 1',
            '{"version": 2}': "version 2",
            '{"version": 1, "level": "note"}': '"level"',
            '{"version": 1, "check": {"levle": "note"}}': '"levle"',
            '{"version": 1, "check": {"level": "loud"}}': "loud",
            '{"version": 1, "check": {"exclude": [{}]}}': '"exclude"',
        }
        for text, cause in causes.items():
            with self.subTest(text):
                self.write("cuwidth.json", text)
                message = self.refusal("check", "k.ptx")
                self.assertIn("cuwidth.json", message)
                self.assertIn(cause, message)
