"""The command line: options, exit statuses and messages."""

import contextlib
import json
import os
import pty
import resource
import subprocess

from workspace import CUWIDTH, FAULT_LINE, Workspace


class UsageTest(Workspace):
    def test_help_and_version(self):
        self.assertRegex(self.cuwidth("--version", status=0).stdout, r"^cuwidth \d+\.\d+\.\d+\n$")
        self.assertIn("explain", self.cuwidth("--help", status=0).stdout)
        self.assertIn("--max-buffer", self.cuwidth("check", "--help", status=0).stdout)

    def test_bad_usage_is_named(self):
        self.assertIn("Usage", self.refusal())
        self.assertIn("`chek`", self.refusal("chek"))
        self.assertIn("name the files", self.refusal("check"))
        self.assertIn("--level needs a value", self.refusal("check", "k.ptx", "--level"))
        bad = """--nonsense --level=never --fail-on=all --format=xml --jobs=0 --jobs=2x --shard=0/2 --shard=3/2
                 --shard=1 --max-buffer=big --max-buffer=9TiB --max-buffer=-1 --arch=hopper
                 --assume=clear --assume=:n --dump=no"""
        for option in bad.split():
            with self.subTest(option):
                self.assertIn(option.split("=")[0], self.refusal("check", "k.ptx", option))

    def test_every_rule_is_explained(self):
        rules = json.loads(self.cuwidth("explain", "--format=json", status=0).stdout)["rules"]
        self.assertGreaterEqual(len(rules), 8)
        for rule in rules:
            self.assertIn(rule["repair"], self.cuwidth("explain", rule["name"], status=0).stdout)
        self.assertIn("index-overflow", self.refusal("explain", "overflow"))


class StatusTest(Workspace):
    def test_levels_decide_what_is_shown_and_what_fails(self):
        self.write("cuwidth.json", '{"version": 1, "check": {"memory": "6GiB"}}')  # enough for `clear`, not for `rows`
        self.assertEqual([f["level"] for f in self.report()["findings"]], ["error", "warning", "warning"])
        self.assertEqual([f["line"] for f in self.report("--level=error")["findings"]], [FAULT_LINE])
        self.check("--fail-on=never", status=0)
        self.check("--kernel=rows", status=0)
        self.assertIn("2 below --level", self.check("--kernel=rows", "--level=error", status=0))

    def test_a_bad_input_wins_and_loses_nothing(self):
        report = self.report("missing.ptx", status=2)
        self.assertEqual(len(report["kernels"]), 5)
        self.assertIn("missing.ptx", report["errors"][0])

    def test_only_skipped_kernels_is_trouble(self):
        self.assertIn("nothing could be checked", self.refusal("check", "k.ptx", "--kernel=empty"))

    def test_globs_match_symbols_and_names(self):
        for glob, count in {"rows": 2, "ns::rows": 2, "ns::rows<float>": 1, "_ZN2ns4rowsId*": 1, "f?ne": 1}.items():
            with self.subTest(glob):
                self.assertEqual(len(self.report("--kernel", glob, "--fail-on=never", status=0)["kernels"]), count)
        self.assertIn("--kernel 'row'", self.refusal("check", "k.ptx", "--kernel=row"))

    def test_assumptions_reach_their_kernels(self):
        report = self.report("--assume", "clear: n < 1000", "--assume", "ns::rows: cols<8 && gridDim.x<8", status=0)
        self.assertEqual(report["findings"], [])
        self.assertIn("other: n > 0", self.refusal("check", "k.ptx", "--assume", "other: n > 0"))
        self.assertIn("width", self.refusal("check", "k.ptx", "--assume", "clear: width > 0"))

    def test_a_small_buffer_limit_rules_the_faults_out(self):
        self.assertEqual(self.report("--max-buffer=1.5GiB", status=0)["findings"], [])


class OutputTest(Workspace):
    def test_a_failed_write_keeps_the_old_file(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        for option in ("--output", "--write-baseline"):
            old = self.write("out/old", "good")
            done = self.cuwidth("check", "k.ptx", option, old, status=2, preexec_fn=limit_files)
            self.assertIn(f"{old}: cannot write", done.stderr)
            self.assertEqual([path.read_text() for path in old.parent.iterdir()], ["good"])

    def test_a_file_gets_the_same_report(self):
        self.assertEqual(self.check("-o", "report.txt"), "")
        self.assertEqual((self.folder / "report.txt").read_text(), self.check())
        self.assertIn("/dev/full: cannot write", self.refusal("check", "k.ptx", "-o", "/dev/full"))

    def test_a_terminal_gets_colour_and_progress(self):
        self.assertNotIn("\033", self.check())
        ours, theirs = pty.openpty()
        environment = {**self.environment, "TERM": "xterm", "NO_COLOR": ""}
        command = [CUWIDTH, "check", "k.cu"]
        shown = b""
        with subprocess.Popen(command, cwd=self.folder, env=environment, stdout=theirs, stderr=theirs):
            os.close(theirs)
            with contextlib.suppress(OSError):  # how a terminal says that it was closed
                while more := os.read(ours, 4096):
                    shown += more
        os.close(ours)
        self.assertIn(b"0/1 files", shown)
        self.assertIn(b"\r\033[K\033[1;31merror[index-overflow]", shown)
