"""`--launches`: what recorded launches make of findings, which kernels they belong to, and their file."""

import json
import math
import shutil
import struct
import subprocess
import unittest

from workspace import ROOT, Workspace, class_folder

HEADER = {"format": "cuwidth-launches", "version": 1}
SITE = {"file": "model.py", "line": 7, "entries": ["forward"]}
BYTES = {"int8": 1, "int16": 2, "int32": 4, "float32": 4}


def tensor(dtype, *shape, **more):
    return {"bytes": 8, "buffers": [{"bytes": BYTES[dtype] * math.prod(shape), "shape": shape, "dtype": dtype, **more}]}


def i32(value):
    return {"bytes": 4, "value": value}


def i64(value):
    return {"bytes": 8, "value": str(value)}


def launch(kernel, grid, block, *arguments):
    grid, block = [*grid, 1, 1][:3], [*block, 1, 1][:3]
    return {"kernel": kernel, "grid": grid, "block": block, "site": SITE, "arguments": arguments}


def rows(count, cols=8192):
    return launch("rows", [count], [256], tensor("float32", count, cols), i32(cols), i32(cols))


def lines(*launches):
    return "".join(json.dumps(line) + "\n" for line in (HEADER, *launches))


class Recorded(Workspace):
    @classmethod
    def setUpClass(cls):
        cls.compiled = class_folder(cls) / "layouts.ptx"
        source = ROOT / "tests/data/launches/layouts.cu"
        subprocess.run(["nvcc", "-ptx", "-lineinfo", "-arch=sm_90", source, "-o", cls.compiled], check=True)

    def setUp(self):
        super().setUp()
        shutil.copy(self.compiled, self.folder)

    def findings(self, *launches, options=()):
        self.write("run.jsonl", lines(*launches))
        kernel = launches[0]["kernel"]
        return self.report_on("layouts.ptx", "--launches=run.jsonl", "--kernel", kernel, *options)["findings"]

    def gravest(self, *launches, options=()):
        finding = self.findings(*launches, options=options)[0]
        return finding["level"], finding["host"]["recorded"], finding["host"].get("growth")


class Levels(Recorded):
    def test_a_recorded_launch_that_fails_is_the_witness(self):
        finding = self.findings(rows(64), rows(300_000))[0]
        self.assertEqual((finding["level"], finding["witness"]["grid"]), ("error", [300_000, 1, 1]))
        host = finding["host"]
        self.assertEqual({key: host[key] for key in SITE}, SITE)
        self.assertEqual((host["recorded"], host["tensors"]), ("fails", {"x": "float32[300000, 8192]"}))
        self.assertEqual((host["inputs"]["stride"], host["inputs"]["gridDim.x"]), ("8192", "300000"))

    def test_it_is_an_error_whatever_memory_it_takes(self):
        self.assertEqual(self.gravest(rows(300_000), options=["--memory=1GiB"]), ("error", "fails", None))

    def test_the_nearest_failing_launch_keeps_the_width(self):
        finding = self.findings(rows(64), rows(81_920))[0]
        self.assertEqual((finding["level"], finding["host"]["growth"]), ("error", 3.3))
        self.assertEqual(finding["witness"]["params"], {"stride": "8192", "cols": "8192"})
        self.assertEqual(finding["witness"]["grid"], [2**31 // 8192 + 1, 1, 1])

    def test_the_nearest_failing_launch_decides_the_level(self):
        self.assertEqual(self.gravest(rows(4096), options=["--memory=4GiB"]), ("warning", "fails-when-larger", 65))

    def test_the_grid_grows_with_the_size_that_it_covers(self):
        finding = self.findings(launch("flat", [4096], [256], tensor("int8", 1024, 1024), i64(2**20)))[0]
        n = int(finding["host"]["inputs"]["n"])
        self.assertEqual((finding["level"], finding["witness"]["grid"][0]), ("error", -(-n // 256)))
        self.assertTrue(2**31 < n <= 2**31 * 1.02, n)

    def test_outer_strides_grow_with_a_sequence(self):
        x = tensor("int16", 2, 512, 4096)
        finding = self.findings(launch("sequence", [64, 2], [32, 8], x, i32(512), i64(512 * 4096), i32(4096)))[0]
        values = {name: int(value) for name, value in finding["witness"]["params"].items()}
        self.assertEqual((finding["level"], values["token_stride"]), ("error", 4096))
        self.assertEqual(values["batch_stride"], values["tokens"] * 4096)

    def test_a_fault_that_needs_a_greater_width_is_a_warning(self):
        for recorded in (
            launch("squares", [256, 1, 8], [256], tensor("int8", 8, 256, 256), i32(256)),
            launch("heads", [4, 32], [256], tensor("int8", 4, 32, 65536), i64(32 * 65536), i32(65536)),
            launch("heads", [4, 1], [256], tensor("int8", 4, 1, 65536), i64(65536), i32(65536)),
        ):
            with self.subTest(kernel=recorded["kernel"], grid=recorded["grid"]):
                alone = self.report_on("layouts.ptx", "--kernel", recorded["kernel"])["findings"][0]
                self.assertEqual(alone["level"], "error")
                self.assertEqual(self.gravest(recorded), ("warning", "not-reached", None))

    def test_the_batch_grows_whichever_size_comes_first(self):
        x = tensor("float32", 2, 64, 16, 64)
        images, halved = tensor("float32", 32, 112, 112, 64), tensor("float32", 32, 56, 56, 64)
        for recorded, growth in (
            (launch("split_heads", [64, 16, 2], [64], x, x, i32(64), i32(16), i32(64)), 17_000),
            (launch("halve", [32 * 56 * 56], [64], images, halved, i32(112), i32(112), i32(56), i32(56)), 84),
            (launch("one_tile", [132], [1024], tensor("float32", 65_536, 640), i32(640), i32(65_536), i32(640)), 52),
        ):
            with self.subTest(recorded["kernel"]):
                level, reach, found = self.gravest(recorded)
                self.assertEqual((level, reach), ("error", "fails-when-larger"))
                self.assertAlmostEqual(found / growth, 1, delta=0.03)

    def test_a_length_grows_if_nothing_outside_it_can(self):
        recorded = launch("planes", [16], [256], tensor("float32", 19, 4096), i32(4096))
        self.assertEqual(self.gravest(recorded), ("error", "fails-when-larger", 56_000))

    def test_a_small_grid_may_loop_for_long(self):
        recorded = launch("one_tile", [4], [256], tensor("float32", 4096, 256), i32(256), i32(4096), i32(256))
        self.assertEqual(self.gravest(recorded), ("error", "fails-when-larger", 2100))

    def test_a_small_buffer_does_not_limit_the_rows(self):
        x, sums = tensor("float32", 4096, 128), tensor("float32", 4096)
        recorded = launch("grouped", [4096], [128], x, sums, i32(128), i32(4096))
        self.assertEqual(self.gravest(recorded), ("error", "fails-when-larger", 4100))

    def test_a_grid_of_one_block_for_each_processor_stays(self):
        def shared_out(blocks, count, share):
            x, partial = tensor("float32", count, 1024), tensor("float32", blocks, 65536)
            return launch("shared_out", [blocks], [1024], x, partial, i64(count), i32(share))

        self.assertEqual(self.gravest(shared_out(132, 4096, 32))[0], "warning")
        self.assertEqual(self.gravest(shared_out(132, 1320, 10))[0], "warning")
        self.assertEqual(self.gravest(shared_out(128, 4096, 32))[:2], ("error", "fails-when-larger"))

    def test_wider_tensors_of_the_same_batch_count_as_memory(self):
        thin, wide = rows(65_536, 64), launch("flat", [1], [32], tensor("float32", 65_536, 4096), i64(1))
        self.assertEqual(self.gravest(thin)[0], "error")
        finding = self.findings(thin, wide)[0]
        self.assertEqual((finding["level"], finding["oddity"][-7:]), ("warning", "512 GiB"))
        self.assertEqual(self.gravest(thin, {**wide, "site": {"entries": ["other"]}})[0], "error")

    def test_flags_stay_as_they_were_recorded(self):
        def flagged(count, flag):
            return launch("flagged", [count], [1024], tensor("float32", count, 1024), i32(1024), i32(flag))

        self.assertEqual(self.gravest(flagged(4096, 0)), ("warning", "not-reached", None))
        self.assertEqual(self.gravest(flagged(4096, 0), flagged(8, 1))[:2], ("error", "fails-when-larger"))

    def test_a_recorded_launch_can_fail_at_the_edge_of_a_type(self):
        def rounded_up(n):
            return launch("rounded_up", [2**23], [32], tensor("int8", 2**23), i32(n))

        self.assertEqual(self.findings(rounded_up(2**31 - 256)), [])
        self.assertEqual(self.gravest(rounded_up(2**31 - 2)), ("error", "fails", None))

    def test_entries_count_as_far_as_they_are_known(self):
        def gather(entries, **known):
            table, out = tensor("float32", entries, 8192), tensor("float32", 16, 8192)
            return launch("gather", [16], [256], table, tensor("int32", 16, **known), out, i32(8192))

        self.assertEqual(self.gravest(gather(300_000, min=0, max=299_999)), ("error", "fails", None))
        for known in ({"min": 0, "max": 100}, {}):
            self.assertEqual(self.gravest(gather(300_000, **known)), ("error", "fails-with-other-entries", None))
            self.assertEqual(self.gravest(gather(100_000, **known)), ("error", "fails-when-larger", 2.7))

    def test_a_table_of_offsets_rises_to_its_greatest(self):
        def pool(tokens):
            starts = tensor("int32", 9, min=0, max=tokens)
            return launch("pool", [8], [256], tensor("float32", tokens, 4096), starts, tensor("float32", 8), i32(4096))

        self.assertEqual(self.gravest(pool(600_000)), ("error", "fails", None))
        level, reach, growth = self.gravest(pool(16_384))
        self.assertEqual((level, reach), ("error", "fails-when-larger"))
        self.assertTrue(32 < growth < 40, growth)

    def test_members_of_a_struct(self):
        view = {"bytes": 16, "data": struct.pack("<Qii", 1 << 40, 8192, 8192).hex(), "buffers": [{"bytes": 1 << 34}]}
        self.assertEqual(self.gravest(launch("viewed", [300_000], [256], view)), ("error", "fails", None))

    def test_a_pointer_is_as_aligned_as_it_was_recorded(self):
        def vectors(address):
            return launch("vectors", [4], [256], {**tensor("float32", 4096), "value": address})

        self.assertEqual(self.findings(vectors(2**40 + 16)), [])
        finding = self.findings(vectors(2**40 + 4))[0]
        self.assertEqual((finding["rule"], finding["level"]), ("misaligned-access", "error"))
        self.assertEqual(
            (finding["host"]["recorded"], finding["witness"]["buffers"][0]["bytes_before"]), ("fails", "4")
        )

    def test_a_widened_launch_did_not_happen(self):
        edge = launch("rounded_up", [2**23], [32], tensor("int8", 2**23), i32(2**31 - 1))
        self.assertEqual((len(self.findings(edge)), self.findings({**edge, "widened": True})), (1, []))

    def test_a_launch_that_breaks_an_assumption_is_listed(self):
        self.write("run.jsonl", lines(rows(64)))
        check = ("layouts.ptx", "--launches=run.jsonl", "--kernel=rows", "--assume")
        self.assertNotIn("unchecked", self.report_on(*check, "rows: gridDim.x <= 64"))
        [item] = self.report_on(*check, "rows: gridDim.x < 64")["unchecked"]
        self.assertEqual((item["file"], item["reason"]), ("model.py", "it breaks the assumption `gridDim.x < 64`"))

    def test_a_source_is_matched_through_both_builds(self):
        self.write("run.jsonl", lines(rows(300_000)))
        report = self.report_on(ROOT / "tests/data/launches/layouts.cu", "--launches=run.jsonl", "--kernel=rows")
        self.assertEqual([finding["host"]["recorded"] for finding in report["findings"]], ["fails"])

    def test_every_format_names_the_call(self):
        self.write("run.jsonl", lines(rows(81_920)))
        for form in ("text", "sarif", "html"):
            text = self.cuwidth("check", "layouts.ptx", "--launches=run.jsonl", "--format", form, status=1).stdout
            self.assertIn("fails from 3.3 times the recorded size", text)
            self.assertIn("model.py:7, under forward(), with x of float32[81920, 8192]", text)

    def test_the_cache_notices_other_launches(self):
        self.assertEqual(self.gravest(rows(4096))[1], "fails-when-larger")
        self.assertEqual(self.gravest(rows(300_000))[1], "fails")
        self.assertNotIn("host", self.report_on("layouts.ptx", "--kernel=rows")["findings"][0])


class Matching(Recorded):
    def test_another_build_is_refused_by_name(self):
        self.write("run.jsonl", lines(launch("rows", [1], [32], tensor("float32", 1), i64(1), i32(1))))
        message = self.refusal("check", "layouts.ptx", "--launches=run.jsonl")
        self.assertIn("the launches of rows are of another build", message)
        self.assertIn("argument 2 has 8 bytes there, and 4 here", message)

    def test_a_launch_needs_to_fit_only_one_input(self):
        self.write("wide.cu", 'extern "C" __global__ void rows(float *x, long stride, int cols) { x[stride] = 0; }')
        self.write("run.jsonl", lines(rows(300_000)))
        self.assertEqual(self.report_on("wide.cu", "layouts.ptx", "--launches=run.jsonl")["errors"], [])

    def test_the_builds_that_launches_name_are_inputs(self):
        self.write("my runs/é.jsonl", lines({**rows(300_000), "ptx": "../layouts.ptx"}))
        shutil.copy(self.compiled, self.folder / "twin.ptx")
        findings = self.report_on("--launches", "my runs/é.jsonl", "twin.ptx", "--kernel=rows")["findings"]
        self.assertEqual({f["input"]: "host" in f for f in findings}, {"twin.ptx": False, "layouts.ptx": True})

    def test_remarks_and_kernels_of_no_input_are_listed(self):
        remark = {"remark": "item() was given the value 1", "site": SITE}
        self.write("run.jsonl", lines(rows(1), launch("_Z4gemmv", [1], [32]), remark))
        unchecked = self.report_on("layouts.ptx", "--launches=run.jsonl")["unchecked"]
        self.assertEqual(
            [(item["file"], item["what"], item["reason"]) for item in unchecked],
            [("model.py", "", remark["remark"]), ("run.jsonl", "gemm", "it was launched, but no input holds it")],
        )

    def test_shards_give_the_same_report(self):
        self.write("run.jsonl", lines(rows(300_000), launch("gemm", [1], [32]), {"remark": "a remark"}))
        check = ("check", "layouts.ptx", "--launches=run.jsonl", "--format=json", "--fail-on=never")
        for shard in (1, 2):
            self.cuwidth(*check, f"--shard={shard}/2", "-o", f"{shard}.json", status=0)
        merged = self.cuwidth("merge", "1.json", "2.json", "--format=json", "--fail-on=never", status=0).stdout
        self.assertEqual(merged, self.cuwidth(*check, status=0).stdout)

    def test_tune_expects_what_every_launch_passes(self):
        def divides(n):
            return launch("divides", [n // 256], [256], tensor("float32", 2 * n), i64(n), i64(96))

        self.write("run.jsonl", lines(divides(96 * 256), divides(96 * 512)))
        tune = ("tune", "layouts.ptx", "-o", "tuned.ptx", "--launches=run.jsonl", "--kernel=divides", "--format=json")
        self.assertEqual(json.loads(self.cuwidth(*tune, status=0).stdout)["kernels"][0]["expected"], ["cols = 96"])


class File(Recorded):
    def test_a_bom_crlf_blank_lines_and_joined_files(self):
        self.write("run.jsonl", "\ufeff" + (lines(rows(1)) + "\n" + lines(rows(300_000))).replace("\n", "\r\n"))
        report = self.report_on("layouts.ptx", "--launches=run.jsonl", "--kernel=rows")
        self.assertEqual((report["findings"][0]["host"]["recorded"], "unchecked" in report), ("fails", False))

    def test_a_file_that_was_cut_off_gives_its_whole_lines(self):
        self.write("run.jsonl", lines(rows(300_000), {"remark": "a remark"}, rows(1))[:-40])
        report = self.report_on("layouts.ptx", "--launches=run.jsonl", "--kernel=rows")
        self.assertEqual(report["findings"][0]["host"]["recorded"], "fails")
        first = report["unchecked"][0]
        self.assertEqual((first["line"], "cut off" in first["reason"]), (4, True))

    def test_launches_that_no_gpu_would_run_are_passed_over(self):
        for grid, block in (([0], [256]), ([1], [4096]), ([1, 2**32 - 1], [32]), ([1], [1024, 1024])):
            finding = self.findings(launch("rows", grid, block, tensor("float32", 1), i32(-(2**31)), i32(0)))[0]
            self.assertEqual((finding["level"], "host" in finding), ("error", False))

    def test_bad_files(self):
        short = {"bytes": 16, "data": "00"}
        for text, message in (
            ("", "run.jsonl: is empty"),
            (json.dumps(rows(1)), "run.jsonl:1: a file of launches is UTF-8, and starts with"),
            (lines().encode("utf-16"), "a file of launches is UTF-8"),
            (json.dumps({**HEADER, "version": 2}), "have version 2, and this cuwidth reads 1"),
            (lines() + "{\n" + lines(), "run.jsonl:2: this line is not valid JSON"),
            (lines({**rows(1), "grid": [1]}), "run.jsonl:2: grid must have 3 items"),
            (lines({"kernel": "rows"}), "grid is missing"),
            (lines(launch("viewed", [1], [1], short)), "arguments[0].data must have two hexadecimal digits"),
            (lines(launch("viewed", [1], [1], i64(2**70))), "arguments[0].value is only for up to 8 bytes"),
        ):
            with self.subTest(message):
                self.write("run.jsonl", text)
                self.assertIn(message, self.refusal("check", "layouts.ptx", "--launches=run.jsonl"))

    def test_launches_alone_ask_for_their_kernels(self):
        self.write("run.jsonl", lines(rows(1)))
        self.assertIn("name the sources, builds or caches", self.refusal("check", "--launches=run.jsonl"))


if __name__ == "__main__":
    unittest.main()
