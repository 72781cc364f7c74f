"""`check --fix` and `--diff`: only verified edits are written, and only where and how they should be."""

import json
import os
import shutil
import subprocess
import unittest

from workspace import SOURCE, Workspace

FAULTY = "__global__ void rows(float *x, int cols)\n{\n    x[blockIdx.x * cols + threadIdx.x] = 0;\n}\n"
REPAIRED = FAULTY.replace("blockIdx", "(int64_t)blockIdx")
HELPER = "#pragma once\n__device__ inline int at(int row, int cols) { return row * cols; }\n"
WIDE_HELPER = HELPER.replace("inline int", "inline int64_t").replace("return ", "return (int64_t)")
CALLER = "__global__ void rows(float *x, int cols) { x[at(blockIdx.x, cols)] = 0; }\n"


class RepairTest(Workspace):
    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def fix(self, *arguments, status=0, **options):
        return self.cuwidth("check", "--fix", "--fail-on=warning", *arguments, status=status, **options)

    def test_the_report_is_that_of_the_repaired_files(self):
        self.write(
            "k.cu", SOURCE + "namespace {" + FAULTY.replace("rows", "unnamed") + "}\nvoid *p = (void *)unnamed;\n"
        )
        done = self.fix("./k.cu", "--format=json")
        self.assertIn("repaired 3 of 3 faulty lines, in k.cu", done.stderr)
        self.assertIn("size_t i = (size_t)blockIdx.x * blockDim.x", self.read("k.cu"))
        self.assertIn("matrix[(int64_t)row * cols + c]", self.read("k.cu"))
        report = json.loads(done.stdout)
        self.assertEqual(len(report.pop("repairs")), 3)
        self.assertEqual(report, json.loads(self.cuwidth("check", "./k.cu", "--format=json", status=0).stdout))
        self.assertIn("nothing to repair", self.fix("./k.cu").stderr)

    def test_a_file_keeps_its_form_and_the_patch_gives_the_same(self):
        def saved(text):
            return b"\xef\xbb\xbf// caf\xe9\r\n" + text.replace("\n", "\r\n").encode().rstrip()

        real = self.write("my é/real.cu", saved(FAULTY))
        real.chmod(0o750)
        (self.folder / "link.cu").symlink_to(real)
        patch = self.cuwidth("check", "link.cu", "--diff", "--fail-on=warning", status=1, text=False).stdout
        self.assertEqual(real.read_bytes(), saved(FAULTY))
        tools = [tool for tool in (["git", "apply"], ["patch", "--binary", "-p1"]) if shutil.which(tool[0])]
        self.assertTrue(tools)
        for tool in tools:
            subprocess.run(tool, input=patch, cwd=self.folder, check=True, capture_output=True)
            self.assertEqual(real.read_bytes(), saved(REPAIRED))
            real.write_bytes(saved(FAULTY))
        real.chmod(0o750)
        self.fix("link.cu")
        self.assertEqual(real.read_bytes(), saved(REPAIRED))
        self.assertEqual(real.stat().st_mode & 0o777, 0o750)
        self.assertTrue((self.folder / "link.cu").is_symlink())
        self.assertEqual(os.listdir(real.parent), ["real.cu"])

    def test_a_header_is_repaired_with_its_users_and_sarif_carries_it(self):
        self.write("include/at.h", HELPER)
        self.write(
            "src/a.cu",
            '#include "at.h"\n/* é */ '
            + CALLER.replace("x[at(blockIdx.x, cols)] =", "int i = at(blockIdx.x, cols); x[i] ="),
        )
        flags = ["--", f"-I{self.folder}/include"]
        done = self.cuwidth("check", "src/a.cu", "--diff", "--format=sarif", "--fail-on=never", *flags, status=0)
        (result,) = json.loads(done.stdout)["runs"][0]["results"]
        expected = {}
        for change in result["fixes"][0]["artifactChanges"]:
            name = change["artifactLocation"]["uri"]
            lines = self.read(name).splitlines(keepends=True)
            for replacement in reversed(change["replacements"]):
                region, text = replacement["deletedRegion"], replacement["insertedContent"]["text"]
                line = lines[region["startLine"] - 1]
                lines[region["startLine"] - 1] = (
                    line[: region["startColumn"] - 1] + text + line[region["endColumn"] - 1 :]
                )
            expected[name] = "".join(lines)
        self.fix("src/a.cu", *flags)
        self.assertEqual(expected, {"include/at.h": WIDE_HELPER, "src/a.cu": self.read("src/a.cu")})
        self.assertEqual(self.read("include/at.h"), WIDE_HELPER)
        self.assertIn("int64_t i = at(", self.read("src/a.cu"))

    def test_a_database_whose_include_folder_is_in_a_response_file(self):
        self.write("my include/at.h", HELPER)
        self.write("src/a.cu", "#include <at.h>\n" + CALLER)
        self.write("build/flags.rsp", f'-I"{self.folder}/my include"')
        command = ["nvcc", "--options-file", "flags.rsp", "-c", "../src/a.cu"]
        entry = {"directory": str(self.folder / "build"), "file": "../src/a.cu", "arguments": command}
        self.write("build/compile_commands.json", json.dumps([entry]))
        done = self.fix(
            "build/compile_commands.json", "--format=json", env=dict(self.environment, TMPDIR=str(self.folder))
        )
        self.assertEqual(self.read("my include/at.h"), WIDE_HELPER)
        self.assertEqual([kernel["file"] for kernel in json.loads(done.stdout)["kernels"]], ["src/a.cu"])

    def test_an_edit_that_breaks_another_input_is_not_written(self):
        self.write("at.h", HELPER)
        self.write("a.cu", '#include "at.h"\n' + CALLER + FAULTY.replace("rows", "own"))
        self.write("b.cu", '#include "at.h"\n__device__ int (*pointer)(int, int) = at;\n__global__ void b() {}\n')
        self.assertIn("repaired 1 of 2", self.fix("a.cu", "b.cu", status=1).stderr)
        self.assertEqual(self.read("at.h"), HELPER)
        self.assertIn(REPAIRED.replace("rows", "own"), self.read("a.cu"))

    def test_an_edit_that_only_moves_the_fault_is_not_written(self):
        source = (
            "struct Place { int at; };\n__global__ void k(float *x, int cols)\n{\n"
            "    Place place;\n    place.at = blockIdx.x * cols;\n    x[place.at] = 0;\n}\n"
        )
        self.write("a.cu", source)
        self.assertIn("no repair was verified", self.fix("a.cu", status=1).stderr)
        self.assertEqual(self.read("a.cu"), source)

    def test_a_cast_takes_the_whole_of_what_a_macro_expands_to(self):
        users = (
            "__global__ void k(float *x, int n) { x[AT((int)blockIdx.x, n)] = 0; }\n"
            "__global__ void other(float *x, unsigned key) { x[AT(%s, 1024)] = 0; }\n"
        )
        for body, argument, repaired in (
            ("((r) * (n))", "key * 2654435761u >> 28", "((int64_t)(r) * (n))"),
            ("(r * n)", "threadIdx.x", "((int64_t)(r) * n)"),
            ("(r * n)", "(key * 2654435761u >> 28) + 1", "(r * (int64_t)(n))"),
        ):
            with self.subTest(body=body, argument=argument):
                self.write("k.cu", f"#define AT(r, n) {body}\n" + users % argument)
                self.fix("k.cu")
                self.assertEqual(self.read("k.cu"), f"#define AT(r, n) {repaired}\n" + users % argument)

    def test_what_also_makes_a_hash_is_not_widened(self):
        index = "__global__ void k(float *x, unsigned n) { x[mul(blockIdx.x, n)] = 0; }\n"
        macro = "#define mul(a, b) ((a) * (b))\n"
        helper = "__device__ unsigned mul(unsigned a, unsigned b) { return a * b; }\n"
        for shared in (macro, helper):
            for use in ("x[0] = mul(key, 2654435761u) >> 28;", "unsigned f = 2654435761u; x[mul(key, f) >> 28] = 0;"):
                with self.subTest(shared=shared, use=use):
                    source = f"{shared}{index}__global__ void hash(float *x, unsigned key) {{ {use} }}\n"
                    self.write("k.cu", source)
                    self.fix("k.cu", status=1)
                    self.assertEqual(self.read("k.cu"), source)

    def test_other_uses_of_a_widened_variable_keep_their_meaning(self):
        uses = {
            "tag(i)": "tag((unsigned)i)",
            "~i >> 28": "~(unsigned)i >> 28",
            "(i << 24 | i >> 8) >> 4": "((unsigned)i << 24 | (unsigned)i >> 8) >> 4",
            "at - low < 16": "(size_t)(at - low) < 16",
        }
        text = "__device__ int tag(unsigned) { return 1; }\n__device__ int tag(size_t) { return 2; }\n"
        for number, use in enumerate(uses):
            kind, name = ("int", "at") if "low" in use else ("unsigned", "i")
            text += f"__global__ void k{number}(unsigned *x, long n, unsigned low) {{\n"
            text += f"    {kind} {name} = blockIdx.x * blockDim.x + threadIdx.x;\n"
            text += f"    if ({name} < n) x[{name}] = {use};\n}}\n"
        self.write("a.cu", text)
        self.cuwidth("check", "--fix", "a.cu", status=0)
        for kept in uses.values():
            self.assertIn(kept, self.read("a.cu"))

    def test_faults_that_hide_each_other_are_all_repaired(self):
        source = """\
__global__ void k(float *x, const float *y, int w, int h, int d, float scale)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= w * h * d) return;
    int z = i / (w * h), from = (int)(i % w * scale);
    x[i] = y[(int64_t)z * w + min(from, w - 1)];
}
"""
        self.write("a.cu", source)
        report = json.loads(self.fix("a.cu", "--format=json").stdout)
        self.assertEqual(report["findings"], [])
        self.assertIn("i / ((int64_t)w * h)", self.read("a.cu"))

    def test_what_is_ignored_excluded_or_elsewhere_is_left(self):
        headers = {
            "../outside/far.h": FAULTY.replace("rows", "far"),
            "vendor/theirs.h": FAULTY.replace("rows", "theirs"),
            "venv/lib/python3.12/site-packages/installed.h": FAULTY.replace("rows", "installed"),
            "ignored.h": "// cuwidth: ignore[index-overflow] small\n"
            + FAULTY.replace("rows(float *x, int", "ignored(float *x, unsigned"),
        }
        for name, text in headers.items():
            self.write(name, text)
        includes = "".join(f'#include "{name}"\n' for name in headers)
        self.write("a.cu", includes + FAULTY)
        self.assertIn("under neither the current folder", self.fix("a.cu", "--exclude=vendor", status=1).stderr)
        self.assertEqual({name: self.read(name) for name in headers}, headers)
        self.assertEqual(self.read("a.cu"), includes + REPAIRED)

    def test_a_header_that_is_read_past_its_copy_is_left(self):
        header = self.write("at.h", HELPER)
        self.write("a.cu", f'#include "{header}"\n' + CALLER)
        self.fix("a.cu", status=1)
        self.assertEqual(self.read("at.h"), HELPER)

    def test_a_file_that_changed_meanwhile_is_refused(self):
        source = self.write("a.cu", FAULTY)
        saving = f'case "$*" in *cuwidth-*/a.cu*) echo "// saved" >> {source};; esac'
        wrapper = self.script("bin/nvcc", f'{saving}\nexec {shutil.which("nvcc")} "$@"')
        done = self.fix("a.cu", status=2, env=dict(self.environment, CUWIDTH_NVCC=str(wrapper)))
        self.assertIn("a.cu: changed while it was being checked; no file was changed", done.stderr)
        self.assertEqual(self.read("a.cu").replace("// saved\n", ""), FAULTY)
        self.assertEqual(sorted(os.listdir(self.folder)), ["a.cu", "bin", "k.cu", "k.ptx"])

    def test_compiled_inputs_and_bad_usage(self):
        self.assertIn("stay advice", self.fix("k.ptx", status=1).stderr)
        self.assertEqual(self.read("k.cu"), SOURCE)
        self.assertIn("not both", self.refusal("check", "k.cu", "--fix", "--diff"))
        self.assertIn("leave out --shard", self.refusal("check", "k.cu", "--fix", "--shard=1/2"))
        self.write("cuwidth.json", '{"version": 1, "check": {"fix": true}}')
        self.assertIn("only on the command line", self.refusal("check", "k.cu"))


if __name__ == "__main__":
    unittest.main()
