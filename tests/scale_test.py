"""Threads, the cache and shards change nothing in a report."""

import json
import os
import shutil
import subprocess

from workspace import CUWIDTH, ROOT, SOURCE, Workspace

INPUTS = ["k.ptx", "missing.ptx", str(ROOT / "tests" / "cases" / "triton")]
FORMATS = ("text", "json", "sarif", "html")


class SameReportTest(Workspace):
    def test_jobs_the_cache_and_shards(self):
        self.write("k.cu", SOURCE + "// cuwidth: assume n > 0\n")
        options = [*INPUTS, "--assume=fine: n > 0", "--level=note"]
        shards = [f"shard{i}.json" for i in (3, 1, 2)]
        for shard in shards * 2:
            command = [CUWIDTH, "check", *options, f"--shard={shard[5]}/3", "--format=json", "-o", shard]
            subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, check=False)
        alone = self.cuwidth("check", *options, "--format=json", "--jobs=1", "--no-cache", status=2).stdout
        self.assertEqual(self.cuwidth("check", *options, "--format=json", "--jobs=7", status=2).stdout, alone)
        self.assertEqual(self.cuwidth("merge", *shards, "--format=json", status=2).stdout, alone)
        for name in FORMATS:
            cached = self.cuwidth("check", *options, f"--format={name}", status=2).stdout
            self.assertEqual(self.cuwidth("merge", *shards, f"--format={name}", status=2).stdout, cached)
        counts = [len(json.loads((self.folder / shard).read_text())["kernels"]) for shard in shards]
        self.assertEqual(sum(counts), len(json.loads(alone)["kernels"]))
        self.assertGreater(min(counts), sum(counts) / 5)

    def test_the_released_versions_shards_merge_as_they_did(self):
        """They hold a baseline, assumptions, and comments that are used and unused. 0.1.0 wrote all three files."""
        stored = ROOT / "tests" / "data" / "released" / "shards"
        merged = self.cuwidth("merge", *stored.glob("shard-*.json"), "--format=json", status=0).stdout
        wanted = json.loads((stored / "merged.json").read_text())
        self.assertEqual(json.loads(merged) | {"version": "0.1.0"}, wanted)

    def test_merge_wants_each_shard_of_one_run_once(self):
        for name, options in {
            "a": ["--shard=1/2"],
            "b": ["--shard=2/2"],
            "c": ["--shard=2/2", "--max-buffer=9G"],
            "d": [],
        }.items():
            self.check("--fail-on=never", "--format=json", "-o", name, *options, status=0)
        self.assertIn("2/2 is missing", self.refusal("merge", "a"))
        self.assertIn("already in a", self.refusal("merge", "a", "a", "b"))
        self.assertIn("max_buffer", self.refusal("merge", "a", "c"))
        self.assertIn("d: not a shard", self.refusal("merge", "a", "d"))
        self.assertIn("k.cu:1: ", self.refusal("merge", "k.cu"))
        self.assertIn("no notes", self.refusal("merge", "a", "b", "--level=note"))
        self.cuwidth("merge", "a", "b", "--fail-on=error", status=1)
        self.cuwidth("merge", "a", "b", "--write-baseline=base.json", status=0)
        self.check("--baseline=base.json", status=0)


class CacheTest(Workspace):
    def records(self):
        return {path: path.stat().st_ino for path in self.cache.glob("*-record")}

    def test_a_record_is_kept_until_its_input_or_the_program_changes(self):
        self.check()
        first = self.records()
        self.assertEqual(len(first), 1)
        self.check("--format=html", "--level=error")
        self.assertEqual(self.records(), first)
        rebuilt = self.write("cuwidth", CUWIDTH.read_bytes() + b"\0")
        rebuilt.chmod(0o755)
        self.cuwidth("check", "k.ptx", status=1, program=rebuilt)
        self.assertNotEqual(self.records(), first)

    def test_a_damaged_record_is_computed_again(self):
        report = self.check()
        (record,) = self.records()
        good = record.read_bytes()
        for damaged in (b"", good[: len(good) // 2], good[:-1] + bytes([good[-1] ^ 1])):
            record.write_bytes(damaged)
            self.assertEqual(self.check(), report)
            self.assertEqual(record.read_bytes(), good)

    def test_old_records_go_and_other_files_stay(self):
        self.check()
        (old,) = self.records()
        (self.cache / "notes").touch()
        for path in self.cache.iterdir():
            os.utime(path, (0, 0))
        self.check("--kernel=clear")
        self.assertEqual((old.exists(), (self.cache / "notes").exists()), (False, True))

    def test_runs_share_a_cache_and_need_none(self):
        command = [CUWIDTH, "check", "k.ptx"]
        runs = [
            subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE) for _ in range(4)
        ]
        self.assertEqual({run.communicate()[0].decode() for run in runs}, {self.check("--cache-dir=k.cu/no")})
        self.assertEqual(len(self.records()), 1)

    def test_a_source_is_compiled_again_only_for_new_headers_or_flags(self):
        log = self.folder / "log"
        wrapper = self.script("bin/nvcc", f'echo >> "{log}"\nexec "{shutil.which("nvcc")}" "$@"')
        self.environment["PATH"] = f"{wrapper.parent}:{os.environ['PATH']}"
        self.write("own.cu", '#include "name.h"\n__global__ void NAME(int *p) { *p = 0; }\n')

        def compiles(name, *flags):
            log.unlink(missing_ok=True)
            self.write("name.h", f"#define NAME {name}\n")
            report = json.loads(self.cuwidth("check", "own.cu", "--format=json", "--", *flags, status=0).stdout)
            self.assertEqual(report["kernels"][0]["name"], name)
            return log.exists()

        runs = [compiles("a"), compiles("a"), compiles("b"), compiles("b", "-DX")]
        self.assertEqual(runs, [True, False, True, True])
