"""A baseline accepts the findings that it was written for, and no others."""

import json
import re
import shutil

from workspace import FAULT, FAULT_LINE, ROOT, SOURCE, Workspace, compiled

STRICT = ("--baseline=base.json", "--fail-on=warning")
WRITE = "--write-baseline=base.json"

CLEAR = """\
__global__ void clear(char *x, size_t n)
{
    size_t i = (INDEX)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = 0;
}
"""


class Gate(Workspace):
    def accept(self, source, *inputs):
        self.write("k.cu", source)
        self.cuwidth("check", WRITE, *(inputs or ["k.cu"]), status=0)
        return json.loads((self.folder / "base.json").read_text())["findings"]

    def new_findings(self, source, *inputs, status=1):
        self.write("k.cu", source)
        done = self.cuwidth("check", "--format=json", *STRICT, *(inputs or ["k.cu"]), status=status)
        return json.loads(done.stdout)["findings"]

    def new_lines(self, source):
        return sorted({finding["line"] for finding in self.new_findings(source)})


class FileTest(Workspace):
    def setUp(self):
        super().setUp()
        self.check(WRITE, status=0)

    def test_it_survives_moved_lines_and_a_moved_checkout(self):
        self.write("k.cu", "\ufeff\n\n\n" + SOURCE.replace("data[i] = 0", "data[i] = 1").replace("\n", "\r\n"))
        self.write("k.ptx", re.sub(r"(\.loc\s+1 )([1-9]\d*)", lambda m: f"{m[1]}{int(m[2]) + 3}", compiled()))
        self.folder = self.folder.rename(self.root / "moved é")
        self.assertEqual(self.report(*STRICT, status=0)["summary"]["in_baseline"], 3)

    def test_instances_share_an_item(self):
        items = json.loads((self.folder / "base.json").read_text())["findings"]
        self.assertEqual([item["kernels"] for item in items], [["clear"], ["ns::rows<double>", "ns::rows<float>"]])

    def test_a_changed_statement_is_new(self):
        self.edit(FAULT, FAULT.replace("blockIdx.x * blockDim.x", "blockDim.x * blockIdx.x"))
        self.assertEqual([f["line"] for f in self.report(*STRICT)["findings"]], [FAULT_LINE])

    def test_a_new_kernel_and_a_graver_level_are_new(self):
        path = self.folder / "base.json"
        text = path.read_text()
        for old, new in (('["clear"]', '["other"]'), ('"error"', '"warning"')):
            path.write_text(text.replace(old, new, 1))
            self.assertEqual([f["kernel"] for f in self.report(*STRICT)["findings"]], ["clear"])

    def test_without_sources_findings_are_counted(self):
        (self.folder / "k.cu").unlink()
        self.check(WRITE, status=0)
        self.assertEqual(self.report(*STRICT, status=0)["summary"]["in_baseline"], 3)

    def test_a_run_with_errors_keeps_the_old_one(self):
        old = (self.folder / "base.json").read_text()
        self.assertIn("not written", self.refusal("check", "k.ptx", "missing.cu", WRITE))
        self.assertEqual((self.folder / "base.json").read_text(), old)

    def test_a_bad_one_is_trouble(self):
        odd = json.dumps({"baseline": 2, "findings": [{"rule": "r", "level": "error", "kernels": [1]}]})
        for text in ("", "{", '{"baseline": 9}', '{"baseline": -1}', '{"baseline": 1, "findings": [3]}', odd):
            self.write("base.json", text)
            self.assertIn("base.json", self.refusal("check", "k.ptx", *STRICT))


class FormattingTest(Gate):
    def test_a_statement_is_the_same_however_it_is_laid_out(self):
        dense = (
            "template <class T> struct Rows { __device__ static void clear(T *x, int row, int cols, int n) {\n"
            "    for (int c = threadIdx.x; c < n; c += 256) if (c < cols) x[row * cols + c] = 0;\n"
            "} };\n"
            "__global__ void k(char *x, int cols) { Rows<char>::clear(x, blockIdx.x, cols, 256); }\n"
        )
        formatted = """\
template <class T>
struct Rows
{
    // Clears a row { of x.
    __device__ static void
    clear(T *x, int row, int cols, int n)
    {
#pragma unroll 1
        for (int c = threadIdx.x;
             c < n;
             c += 256) {
            if (c < cols) {
                x[row   /* first */
                  * cols
                  + c] = 0;
            }
        }
    }
};
__global__ void k(char *x, int cols) { Rows<char>::clear(x, blockIdx.x, cols, 256); }
"""
        self.accept(dense)
        self.assertEqual(self.new_findings(formatted, status=0), [])
        (item,) = self.accept(formatted)
        self.assertEqual((item["function"], item["statements"]), ("Rows::clear", ["x[row*cols+c]=0;"]))
        self.assertEqual(self.new_findings(dense, status=0), [])

    def test_a_statement_of_triton(self):
        shutil.copytree(ROOT / "tests/cases/triton/helper_transpose", self.folder / "cache")
        (item,) = self.accept("", "cache/faulty.ptx")
        self.assertEqual((item["function"], item["statements"]), ("matrix_start", ["returnbatch*stride"]))
        source = (self.folder / "cache/kernel.py").read_text()
        self.write("cache/kernel.py", source.replace("batch * stride", "batch*stride  # of the matrix"))
        self.assertEqual(self.new_findings("", "cache/faulty.ptx", status=0), [])
        self.write("cache/kernel.py", source.replace("batch * stride", "stride * batch"))
        self.assertEqual(len(self.new_findings("", "cache/faulty.ptx")), 1)

    def test_a_changed_statement_behind_the_same_test_is_new(self):
        source = "__global__ void k(char *x, unsigned n, unsigned m) { if (n > 8) x[blockIdx.x * n] = 0; }"
        self.accept(source)
        self.assertEqual(self.new_lines(source.replace("* n]", "* m]")), [1])


class NewFaultTest(Gate):
    def test_another_instance(self):
        source = (
            "template <class I> struct Wide { using type = I; };\n#define INDEX typename Wide<I>::type\n"
            f"template <class I> {CLEAR}"
            "template __global__ void clear<unsigned>(char *, size_t);\n"
            "template __global__ void clear<size_t>(char *, size_t);\n"
        )
        self.accept(source)
        found = self.new_findings(source.replace("type = I", "type = unsigned"))
        self.assertEqual([f["kernel_name"] for f in found], ["clear<unsigned long>"])

    def test_another_target(self):
        def narrow_if(condition):
            return f"#if {condition}\n#define INDEX unsigned\n#else\n#define INDEX size_t\n#endif\n{CLEAR}"

        three = ["k.cu", "--", *(f"-gencode=arch=compute_{n},code=sm_{n}" for n in (75, 80, 90))]
        (item,) = self.accept(narrow_if("__CUDA_ARCH__ == 900"), *three)
        self.assertEqual(item["targets"], ["sm_90"])
        for condition in ("__CUDA_ARCH__ == 750", "__CUDA_ARCH__ >= 800"):
            self.assertTrue(self.new_findings(narrow_if(condition), *three))
        self.accept(narrow_if("1"))
        self.assertEqual(self.new_findings(narrow_if("1"), *three, status=0), [])

    def test_another_overload(self):
        source = f"#define INDEX A\n{CLEAR}#undef INDEX\n#define INDEX B\n{CLEAR.replace('char', 'short')}"
        self.accept(f"using A = unsigned; using B = size_t;\n{source}")
        self.assertEqual(self.new_lines(f"using A = size_t; using B = unsigned;\n{source}"), [12])

    def test_another_helper_with_the_same_statement(self):
        source = """
__device__ size_t from(A p) { return blockIdx.x * p; }
__device__ size_t to(B p) { return blockIdx.x * p; }
__global__ void copy(char *y, const char *x, unsigned a, unsigned b) { y[to(a)] = x[from(b)]; }
"""
        self.accept(f"using A = unsigned; using B = size_t;{source}")
        self.assertEqual(self.new_lines(f"using A = size_t; using B = unsigned;{source}"), [3])

    def test_another_statement_of_an_unchanged_kernel(self):
        source = """
__global__ void copy(char *y, char *x, unsigned a, unsigned b) {
    x[(A)blockIdx.x * a] = 0;
    y[(B)blockIdx.x * b] = 0;
}
"""
        self.accept(f"using A = unsigned; using B = size_t;{source}")
        self.assertEqual(self.new_lines(f"using A = size_t; using B = unsigned;{source}"), [4])

    def test_equal_statements(self):
        def kernel(*types):
            blocks = [
                f"if (blockIdx.y == {n}) {{ {t} p = all.p[{n}]; x[blockIdx.x * p] = 0; x[{n}] = 1; }}\n"
                for n, t in enumerate(types)
            ]
            head = "using U = unsigned; struct All { U p[3]; }; __global__ void k(char *x, All all) {\n"
            return f"{head}{''.join(blocks)}}}\n"

        self.accept(kernel("U", "size_t"))
        self.assertEqual(self.new_lines(kernel("size_t", "U")), [3])
        self.accept(kernel("U", "U"))
        self.assertEqual(self.new_lines(kernel("U", "U", "U")), [4])
        self.assertEqual(self.new_findings(kernel("U"), status=0), [])

    def test_statements_that_differ_in_a_cast(self):
        def kernel(first, second, between=""):
            return (
                "using Wide = size_t; __global__ void k(char *x, char *y, int w, int m) {\n"
                f"if (m) {{\nx[{first} * w] = 0;\n}} else {{\nx = y; w += 32;{between}\nx[{second} * w] = 0;\n}}\n}}\n"
            )

        narrow = "blockIdx.x"
        for wide in (f"(Wide){narrow}", f"static_cast<size_t>({narrow})", f"size_t({narrow})", f"1ULL * {narrow}"):
            with self.subTest(wide):
                self.accept(kernel(narrow, wide))
                self.assertEqual(self.new_lines(kernel(wide, narrow)), [6])
        self.accept(kernel(narrow, narrow))
        self.assertEqual(self.new_findings(kernel(wide, narrow, "\ny[1] = 1;"), status=0), [])

    def test_a_statement_on_the_line_of_its_test_makes_no_room_for_its_like(self):
        def kernel(first, second, space=" "):
            return (
                "__global__ void k(char *x, char *y, int w, int m) {\n"
                f"if (m > 1){space}x[{first}blockIdx.x * w] = 0;\nx = y; w += 32;\nx[{second}blockIdx.x * w] = 0;\n}}\n"
            )

        self.accept(kernel("", "(size_t)"))
        self.assertEqual(self.new_lines(kernel("(size_t)", "")), [4])
        self.assertEqual(self.new_findings(kernel("", "(size_t)", "\n"), status=0), [])

    def test_a_narrowed_variable_in_a_faulty_statement(self):
        source = (
            "__global__ void k(char *x, unsigned a, size_t b) { x[(size_t)(blockIdx.x * a) + blockIdx.y * b] = 0; }"
        )
        self.accept(source)
        self.assertEqual(self.new_lines(source.replace("size_t b", "unsigned b")), [1])

    def test_another_input_and_another_file_of_the_same_name(self):
        self.write("clear.cuh", f"static {CLEAR}void *address() {{ return (void *)clear; }}\n")
        for folder, index in (("a", "unsigned"), ("b", "size_t")):
            self.write(f"{folder}/k.cu", f'#define INDEX {index}\n#include "../clear.cuh"\n')
        (item,) = self.accept("", str(self.folder / "a"), str(self.folder / "b"))
        self.assertEqual(item["inputs"], ["a/k.cu"])
        shutil.copy(self.folder / "a/k.cu", self.folder / "b/k.cu")
        self.assertEqual([f["input"] for f in self.new_findings("", "a", "b")], ["b/k.cu"])

        for folder in "ab":
            self.write(f"{folder}/k.cu", CLEAR.replace("INDEX", "unsigned"))
        self.accept("", "a")
        self.assertEqual(len(self.new_findings("", "a", "b")), 1)


class FormatOneTest(Workspace):
    """The stored baseline is of SOURCE, as the first release wrote it."""

    def setUp(self):
        super().setUp()
        self.stored = (ROOT / "tests/data/released/baseline.json").read_text()
        self.write("base.json", self.stored)

    def test_it_accepts_what_it_names_at_any_level(self):
        self.assertEqual(json.loads(self.stored)["baseline"], 1)
        for text in (self.stored, re.sub('"error"|"warning"', '"note"', self.stored)):
            self.write("base.json", text)
            self.assertEqual(self.report(*STRICT, status=0)["summary"]["in_baseline"], 3)

    def test_a_fault_may_be_blamed_on_another_line(self):
        self.write("k.ptx", re.sub(rf"(\.loc\s+1 ){FAULT_LINE} ", rf"\g<1>{FAULT_LINE + 1} ", compiled()))
        self.assertEqual(self.report(*STRICT, status=0)["summary"]["in_baseline"], 3)

    def test_a_changed_statement_is_new(self):
        self.edit(FAULT, FAULT.replace("blockIdx.x * blockDim.x", "blockDim.x * blockIdx.x"))
        self.assertEqual([f["line"] for f in self.report(*STRICT)["findings"]], [FAULT_LINE])
