"""The cache is never stale, and a changed assumption costs only the kernels that it touches."""

import os
import shutil

from workspace import Workspace

# Its name tells which text was compiled.
NAMED = "__global__ void NAME(int *p) { *p = 0; }\n"
PAIR = """\
// cuwidth: assume n <= 1000
__global__ void first(char *x, size_t n, int own)
{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = 0;
}
// About the second.
__global__ void second(char *x, size_t n) { size_t i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) x[i] = 0; }
"""


class CacheCase(Workspace):
    def log_compiles(self):
        """From now on, each call of nvcc leaves a line in the log."""
        self.log = self.folder / "log"
        wrapper = self.script("bin/nvcc", f'echo "$@" >> "{self.log}"\nexec "{shutil.which("nvcc")}" "$@"')
        self.environment["CUWIDTH_NVCC"] = str(wrapper)

    def checked(self, *arguments):
        if hasattr(self, "log"):
            self.log.write_text("")
        return self.report_on(*arguments)

    def name(self, *flags):
        (kernel,) = self.checked("src/a.cu", "--", *flags)["kernels"]
        return kernel["name"]


class StaleTest(CacheCase):
    def test_a_new_header_shadows_an_old_one(self):
        self.write("src/a.cu", '#include "lib/name.h"\n' + NAMED)
        for folder in ("last", "missing", "src"):
            self.write(f"{folder}/lib/name.h", f"#define NAME from_{folder}\n")
            self.assertEqual(self.name("-Imissing", "-Ilast"), f"from_{folder}")
        (self.folder / "src/lib/name.h").unlink()
        self.assertEqual(self.name("-Imissing", "-Ilast"), "from_missing")

    def test_a_header_that_a_macro_or_a_flag_names(self):
        self.write("src/a.cu", "#define QUOTED(x) #x\n#include QUOTED(name.h)\n" + NAMED)
        flags = ("-Ilast", "-include", "prefix.h")
        self.write("last/prefix.h", "#define JOINED(x) old_##x\n")
        for path, text, name in (
            ("last/name.h", "#define NAME JOINED(far)", "old_far"),
            ("src/name.h", "#define NAME JOINED(near)", "old_near"),
            ("prefix.h", "#define JOINED(x) new_##x", "new_near"),
        ):
            self.write(path, text)
            self.assertEqual(self.name(*flags), name)

    def test_has_include(self):
        self.write("last/sub/other.h", "")
        for test, path in (("LIB_HAS_INCLUDE(<sub/mark.h>)", "last/sub"), ("__has_include(QUOTED(mark.h))", "src")):
            macros = "#define QUOTED(x) #x\n#define LIB_HAS_INCLUDE(x) __has_include(x)\n"
            self.write("src/a.cu", f"{macros}#if {test}\n#define NAME present\n#endif\n{NAMED}")
            self.assertEqual(self.name("-Ilast"), "NAME")
            mark = self.write(f"{path}/mark.h", "")
            self.assertEqual(self.name("-Ilast"), "present")
            mark.unlink()
            self.assertEqual(self.name("-Ilast"), "NAME")

    def test_a_link_that_leads_elsewhere(self):
        self.write("src/a.cu", "#include <name.h>\n" + NAMED)
        link = self.folder / "current_version"
        for version in ("v1", "v2"):
            self.write(f"{version}/name.h", f"#define NAME {version}\n")
            link.unlink(missing_ok=True)
            link.symlink_to(version)
            self.assertEqual(self.name("-isystem", str(link)), version)

    def test_response_files_and_the_environment(self):
        self.write("src/a.cu", "#include <name.h>\n" + NAMED)
        self.write("outer", "@inner")
        for folder in ("one", "two"):
            self.write(f"{folder}/name.h", f"#ifndef NAME\n#define NAME {folder}\n#endif\n")
            self.environment["CPATH"] = folder
            self.write("inner", "")
            self.assertEqual(self.name("-Xcompiler", "@outer"), folder)
        self.write("inner", "-DNAME=inner")
        self.assertEqual(self.name("-Xcompiler", "@outer"), "inner")
        self.environment["NVCC_APPEND_FLAGS"] = "--options-file appended"
        for name in ("three", "four"):
            self.write("appended", f"-DNAME={name}")
            self.assertEqual(self.name(), name)

    def test_another_host_compiler(self):
        self.write("src/a.cu", NAMED)
        self.environment["PATH"] = f"{self.folder / 'host'}:{os.environ['PATH']}"
        self.assertEqual(self.name(), "NAME")
        self.environment["FROM"] = "edited"
        for value, name in (("found", "found"), ("$FROM", "edited")):
            self.script("host/gcc", f'exec "{shutil.which("gcc")}" -DNAME={value} "$@"')
            self.assertEqual(self.name(), name)
        self.environment["FROM"] = "told"
        self.assertEqual(self.name(), "told")

    def test_a_header_that_only_the_host_reads(self):
        self.write(
            "src/a.cu",
            '#ifdef __CUDA_ARCH__\ntypedef int Count;\n#else\n#include "host.h"\n#endif\n'
            "struct Job { Count count; };\n__global__ void run(Job *job) { job->count = 0; }\n",
        )
        for kind, rules in (("int", []), ("long", ["layout-mismatch"])):
            self.write("src/host.h", f"typedef {kind} Count;\n")
            self.assertEqual([finding["rule"] for finding in self.checked("src/a.cu")["findings"]], rules)

    def test_what_only_looks_like_a_comment_is_code(self):
        for text, name in (("", "NAME"), ("#define NAME spliced", "spliced")):
            self.write("src/a.cu", f'auto s = R"(" /* )";\n{text}\n/**/{NAMED}')
            self.assertEqual(self.name(), name)


class ReuseTest(CacheCase):
    def verdicts(self, *arguments):
        """Nothing is compiled, and the report is that of a run without the cache."""
        report = self.checked("pair.cu", *arguments)
        self.assertEqual(self.log.read_text(), "")
        self.assertEqual(report, self.checked("pair.cu", "--no-cache", *arguments))
        return [kernel["verdict"] for kernel in report["kernels"]]

    def test_a_changed_assumption_or_option_compiles_nothing(self):
        self.log_compiles()
        self.write("pair.cu", PAIR)
        self.checked("pair.cu")
        self.assertIn("-ptx", self.log.read_text())
        self.assertEqual(self.verdicts("--assume=second: n < 99"), ["proved", "proved"])
        self.write("pair.cu", PAIR.replace("n <= 1000", "n > 1"))
        self.assertEqual(self.verdicts(), ["finding", "finding"])
        # The second finding's excerpt shows this line.
        self.write("pair.cu", PAIR.replace("About the second.", "cuwidth: assume n > 2"))
        self.assertEqual(self.verdicts(), ["proved", "finding"])
        self.assertEqual(self.verdicts("--max-buffer=1G"), ["proved", "proved"])

    def test_a_kernel_that_the_change_does_not_reach_is_not_checked_again(self):
        # Pricing a finding runs ptxas, which shows whether its kernel was checked.
        self.log_compiles()
        self.script("bin/ptxas", f'echo ptxas >> "{self.log}"\nexec "{shutil.which("ptxas")}" "$@"')
        self.write("pair.cu", PAIR)
        self.checked("pair.cu", "--price")
        self.assertIn("ptxas\n", self.log.read_text())
        for assumption in ("first: n > 5", "*: own > 5"):
            self.checked("pair.cu", "--price", f"--assume={assumption}")
            self.assertEqual(self.log.read_text(), "")
        self.write("pair.cu", PAIR.replace("1000", "2000"))
        self.assertEqual(self.checked("pair.cu", "--price")["kernels"][0]["assumptions"], ["n <= 2000"])
        self.assertEqual(self.log.read_text(), "")
        self.checked("pair.cu", "--price", "--assume=second: n > 5")
        self.assertIn("ptxas\n", self.log.read_text())

    def test_a_change_that_leaves_the_text_alone_only_preprocesses(self):
        self.log_compiles()
        self.write("odd (name).cu", '#include "unused.h"\n' + NAMED)
        for value in (1, 2):
            self.write("unused.h", f"#define UNUSED {value}\n")
            self.checked("odd (name).cu")
            self.assertEqual(" -G " in self.log.read_text(), value == 1)

    def test_the_folder_is_bounded_and_loses_the_least_recently_used(self):
        self.check()
        (used,) = self.cache.iterdir()
        filler, own = self.cache / f"{'0' * 32}.cuwidth-code", self.cache / "own.cuwidth-code"
        for path in (filler, own):
            path.write_bytes(bytes(1 << 20))
        os.utime(used, (0, 0))
        self.check()
        self.environment["CUWIDTH_CACHE_MIB"] = "1"
        self.check("--kernel=clear")
        self.assertEqual([path.exists() for path in (used, filler, own)], [True, False, True])
