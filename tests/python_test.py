"""The Python package's `check`, `check_ptx` and reports, against what the command gives."""

import contextlib
import copy
import ctypes
import html
import io
import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from workspace import CUWIDTH, FAULT, FAULT_LINE, ONLY_CLEAR_FAILS, ROOT, SOURCE, Workspace, compiled

sys.path.insert(0, str(ROOT / "python"))
import cuwidth
from cuwidth import _library

# A sanitized library needs its runtime preloaded. That is for Python alone, and not for nvcc or a browser.
PYTHON_ENVIRONMENT = dict(os.environ, PYTHONPATH=str(ROOT / "python"))
if os.environ.pop("LD_PRELOAD", None):
    os.environ["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "").replace("detect_leaks=0", "")

ATTACK = "\"></iframe><script>document.title='attacked'</script>"


class PackageTest(Workspace):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        environment = mock.patch.dict(os.environ, self.environment, CUWIDTH=str(CUWIDTH))
        environment.start()
        self.addCleanup(environment.stop)

    def printed(self, *arguments):
        """By the command, with the name that PTX has in memory."""
        return self.check(*arguments).replace("k.ptx", "<ptx>")

    def python(self, *arguments, status=0, **environment):
        environment = {name: value for name, value in (PYTHON_ENVIRONMENT | environment).items() if value}
        return self.cuwidth(*arguments, status=status, program=sys.executable, env=environment)


class CheckTest(PackageTest):
    def test_every_format_is_the_commands(self):
        report = cuwidth.check("k.ptx")
        for form in ("text", "json", "sarif", "html"):
            self.assertEqual(report.render(form), self.check(f"--format={form}"))
        self.assertEqual(f"{report}\n", self.check())
        self.assertEqual(repr(report), str(report))

    def test_findings_and_kernels(self):
        report = cuwidth.check(self.folder / "k.ptx", options=[ONLY_CLEAR_FAILS])
        self.assertEqual((report.ok, report.status, report.errors), (False, 1, ()))
        self.assertEqual([kernel.verdict for kernel in report.kernels].count("finding"), 3)
        (error,) = (finding for finding in report.findings if finding.level == "error")
        self.assertEqual((error.rule, error.kernel, error.line), ("index-overflow", "clear", FAULT_LINE))
        self.assertEqual(error.data["witness"]["buffer"], "data")
        self.assertEqual(len({*report.findings, *report.findings}), len(report.findings))

    def test_flags_arch_and_assumptions_reach_the_check(self):
        self.write("-é k.cu", SOURCE.replace("data[i] = 0", "data[i] = VALUE"))
        options = {"flags": ["-DVALUE=1"], "arch": "sm_80", "options": ["--kernel", "clear"]}
        report = cuwidth.check("-é k.cu", assume="clear: gridDim.x < 1000", **options)
        self.assertTrue(report.ok, report)
        self.assertEqual([kernel.data["target"] for kernel in report.kernels], ["sm_80"])

    def test_the_program_runs_once_for_all_formats(self):
        os.environ["CUWIDTH"] = str(self.script("counting", f'echo >>runs\necho said >&2\nexec "{CUWIDTH}" "$@"'))
        with contextlib.redirect_stderr(io.StringIO()) as said:
            report = cuwidth.check("k.ptx")
        self.assertTrue(str(report) and report._repr_html_() and report.render("sarif"))
        self.assertEqual(((self.folder / "runs").read_text(), said.getvalue()), ("\n", "said\n"))

    def test_a_project_file_applies_but_for_its_output(self):
        options = {"fail-on": "never", "format": "sarif", "output": "own.sarif", "color": "always"}
        self.write("cuwidth.json", json.dumps({"version": 1, "check": options}))
        report = cuwidth.check("k.ptx")
        self.assertTrue(report.ok and report.findings and str(report).startswith("error[index-overflow]"))
        self.assertFalse((self.folder / "own.sarif").exists())

    def test_a_bad_input_is_in_the_report_and_said_once(self):
        with contextlib.redirect_stderr(io.StringIO()) as said:
            report = cuwidth.check("k.ptx", "absent.cu")
        done = self.cuwidth("check", "k.ptx", "absent.cu", status=2)
        self.assertEqual((report.status, len(report.errors), said.getvalue()), (2, 1, ""))
        self.assertEqual(f"{report}\n", done.stderr + done.stdout)

    def test_bad_usage_raises(self):
        for kind, words, inputs, options in (
            (TypeError, "needs an input", [], {}),
            (TypeError, "an input must be a string or a path, not list", [["k.ptx"]], {}),
            (TypeError, "arch must be a string", ["k.ptx"], {"arch": 90}),
            (TypeError, "each of options must be", ["k.ptx"], {"options": ["-j", 2]}),
            (ValueError, "NUL", ["k\0.ptx"], {}),
            (cuwidth.Error, "^--arch 'hopper': expected a target", ["k.ptx"], {"arch": "hopper"}),
            (cuwidth.Error, "^unknown option --frobnicate", ["k.ptx"], {"options": "--frobnicate"}),
            (cuwidth.Error, "wrote no report", ["k.ptx"], {"options": ["--help"]}),
            (cuwidth.Error, "cannot write", ["k.ptx"], {"options": ["--write-baseline=absent/baseline.json"]}),
        ):
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                cuwidth.check(*inputs, **options)

    def test_a_program_that_is_missing_or_dies(self):
        for program, words in (("absent", "cannot run"), (self.script("dying", "kill -KILL $$"), "status -9")):
            os.environ["CUWIDTH"] = str(self.folder / program)
            with self.assertRaisesRegex(cuwidth.Error, words):
                cuwidth.check("k.ptx")

    def test_an_interrupt_lets_the_program_clean_up(self):
        self.addCleanup(signal.signal, signal.SIGUSR1, signal.signal(signal.SIGUSR1, signal.default_int_handler))
        body = "trap 'touch cleaned; exit' TERM\nsleep 0.2\nkill -USR1 $PPID\nfor i in $(seq 600); do sleep 0.1; done"
        os.environ["CUWIDTH"] = str(self.script("slow", body))
        with self.assertRaises(KeyboardInterrupt):
            cuwidth.check("k.ptx")
        self.assertTrue((self.folder / "cleaned").exists())

    def test_also_write_needs_a_known_ending_and_a_place(self):
        self.assertIn("ends with .txt, .json", self.refusal("check", "k.ptx", "--also-write=report.xml"))
        self.assertIn("cannot write", self.refusal("check", "k.ptx", "--also-write=absent/report.json"))


class CheckPtxTest(PackageTest):
    def test_it_prints_as_the_command_does(self):
        for ptx in (compiled(), compiled().encode() + b"\0", bytearray(compiled().replace("\n", "\r\n").encode())):
            self.assertEqual(f"{cuwidth.check_ptx(ptx)}\n", self.printed())

    def test_a_source_that_is_in_no_file(self):
        expected = self.printed()
        (self.folder / "k.cu").unlink()
        self.assertNotIn(FAULT, str(cuwidth.check_ptx(compiled())))
        # NVRTC, which compiles most such sources, has no int64_t.
        self.assertIn("int64_t", expected)
        expected = expected.replace("int64_t", "long long")
        for options in ({"source": SOURCE}, {"source": SOURCE.encode(), "name": Path("k.cu")}):
            self.assertEqual(f"{cuwidth.check_ptx(compiled(), **options)}\n", expected)

    def test_an_unnamed_source_is_not_taken_for_a_header(self):
        (self.folder / "k.cu").unlink()
        self.write("own.h", "// a header\n")
        ptx = re.sub(r"\.file\s+1 ", '.file 8 "own.h"\n.file 9 "/usr/include/absent.h"\n.file 1 ', compiled())
        self.assertIn(FAULT, str(cuwidth.check_ptx(ptx, source=SOURCE)))

    def test_a_python_source_that_is_in_no_file_as_in_a_notebook(self):
        kernels = ROOT / "tests/data/jit"
        ptx, source = (kernels / "numba_gather.ptx").read_text(), (kernels / "numba_kernels.py").read_text()
        self.assertIn("width = 65,536", str(cuwidth.check_ptx(ptx, source=source)))

    def test_options(self):
        assumptions = ["clear: gridDim.x < 1000", "rows: cols < 1000 && gridDim.x < 1000"]
        self.assertTrue(cuwidth.check_ptx(compiled(), assume=iter(assumptions)).ok)
        for options, argument in (
            ({"memory": 6 << 30}, ONLY_CLEAR_FAILS),
            ({"max_buffer": 6 << 30}, "--max-buffer=6GiB"),
            ({"notes": True}, "--level=note"),
        ):
            report = cuwidth.check_ptx(compiled(), **options)
            self.assertEqual(report.render(), self.printed(argument))

    def test_bad_input_is_in_the_report(self):
        for ptx, options in (("", {}), ("k.ptx", {}), (compiled()[:900], {}), (compiled(), {"assume": "clear"})):
            report = cuwidth.check_ptx(ptx, **options)
            self.assertEqual((report.ok, report.status), (False, 2))
            self.assertIn(report.errors[0], str(report))

    def test_bad_usage_raises(self):
        for kind, words, ptx, options in (
            (TypeError, r"cuwidth.check\(\) takes a path", Path("k.ptx"), {}),
            (TypeError, "not tuple", (compiled(), None), {}),
            (ValueError, "reads binaries", b"\x7fELF\0\0\1", {}),
            (TypeError, "memory must be a number of bytes", compiled(), {"memory": "6GiB"}),
            (ValueError, "max_buffer must be above 0", compiled(), {"max_buffer": -1}),
        ):
            with self.subTest(words), self.assertRaisesRegex(kind, words):
                cuwidth.check_ptx(ptx, **options)

    def test_threads_get_the_same_report(self):
        with ThreadPoolExecutor(4) as pool:
            reports = set(pool.map(lambda ptx: str(cuwidth.check_ptx(ptx)), [compiled()] * 8))
        self.assertEqual(reports, {self.printed().rstrip()})

    def test_other_threads_run_meanwhile(self):
        # With so long an interval, the thread that is started keeps the GIL until it gives it up or ends.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        ptx, reports = (ROOT / "tests/data/jit/warp.ptx").read_text(), []
        cuwidth.check_ptx("")  # which imports and loads
        sys.setswitchinterval(1000)
        thread = threading.Thread(target=lambda: reports.append(cuwidth.check_ptx(ptx)))
        thread.start()
        had_ended = bool(reports)
        thread.join()
        self.assertEqual((had_ended, len(reports)), (False, 1))

    def test_the_options_have_the_headers_layout(self):
        fields = [name for name, _ in _library._Options._fields_]
        tests = [f"offsetof(CuwidthOptions, {name}) == {getattr(_library._Options, name).offset}" for name in fields]
        tests.append(f"sizeof(CuwidthOptions) >= {ctypes.sizeof(_library._Options)}")
        self.write("layout.c", f'#include <cuwidth/cuwidth.h>\n_Static_assert({" && ".join(tests)}, "layout");\n')
        self.cuwidth("-fsyntax-only", f"-I{ROOT}/include", "layout.c", status=0, program="cc")


class ReportTest(PackageTest):
    def attacked(self):
        return cuwidth.check_ptx(compiled(), source=SOURCE.replace("// body", f"// {ATTACK}"))

    def test_a_copy_outlives_the_original(self):
        copies = [
            copy.deepcopy(cuwidth.check_ptx(compiled())),
            pickle.loads(pickle.dumps(cuwidth.check_ptx(compiled()))),
        ]
        self.assertEqual({report.render() for report in copies}, {self.printed()})

    def test_mistakes_raise(self):
        report = cuwidth.check_ptx(compiled())
        self.assertRaisesRegex(TypeError, r"\.ok", bool, report)
        self.assertRaisesRegex(ValueError, "one of text, json", report.render, "xml")

    def test_a_notebook_gets_one_sandboxed_frame(self):
        report = self.attacked()
        frame = re.fullmatch(
            r'<iframe [^<>]*sandbox="allow-scripts" srcdoc="([^"<>]*)"[^<>]*></iframe>', report._repr_html_()
        )
        page = html.unescape(frame[1])
        self.assertEqual(re.sub("<base [^>]*>", "", page), report.render("html"))
        self.assertNotIn(ATTACK, page)
        self.assertIn(ATTACK, html.unescape(page))

    @unittest.skipUnless(shutil.which("chromium"), "there is no chromium")
    def test_nothing_leaks_into_the_notebook(self):
        look = "document.title += ` ${getComputedStyle(document.body).maxWidth} ${typeof filter} ${frames.length}`"
        body = f"<title>notebook</title><body onload='{look}'>{self.attacked()._repr_html_() * 2}</body>"
        command = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
        command += [f"--user-data-dir={self.root / 'browser'}", self.write("notebook.html", body).as_uri()]
        shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
        self.assertIn("<title>notebook none undefined 2</title>", shown)


class LayoutTest(PackageTest):
    def test_importing_loads_nothing_more(self):
        code = "import sys; known = set(sys.modules); import cuwidth; print(set(sys.modules) - known)"
        self.assertEqual(self.python("-c", code).stdout, "{'cuwidth'}\n")

    def test_every_public_name_is_there(self):
        self.assertTrue(all(callable(getattr(cuwidth, name)) and name in dir(cuwidth) for name in cuwidth.__all__))
        self.assertFalse(hasattr(cuwidth, "chek"))

    def test_the_program_and_the_library_are_found(self):
        code = "from cuwidth import _native; print(_native.program(), _native.library())"
        for package, program, library in (
            ("wheel/cuwidth", "wheel/cuwidth/bin/cuwidth", "wheel/cuwidth/lib/libcuwidth.so"),
            ("prefix/lib/cuwidth/python/cuwidth", "prefix/bin/cuwidth", "prefix/lib64/libcuwidth.so.0"),
            ("source/python/cuwidth", "source/build/cuwidth", "source/build/libcuwidth.so.0"),
            ("built/python/cuwidth", "built/cuwidth", "built/libcuwidth.so.0"),
        ):
            with self.subTest(package):
                expected = f"{self.write(program, '')} {self.write(library, '')}\n"
                folder = self.folder / package
                folder.mkdir(parents=True, exist_ok=True)
                for name in ("__init__.py", "_native.py"):
                    shutil.copy(ROOT / "python/cuwidth" / name, folder)
                self.assertEqual(self.python("-c", code, PYTHONPATH=str(folder.parent), CUWIDTH=None).stdout, expected)

    def test_the_launcher_is_the_packages_own_program(self):
        environment = {"PYTHONPATH": str(CUWIDTH.parent / "python"), "CUWIDTH": "absent", "LD_PRELOAD": None}
        self.assertEqual(self.python("-m", "cuwidth", "check", "k.ptx", status=1, **environment).stdout, self.check())

    def test_a_package_without_a_program_says_so(self):
        shutil.copytree(ROOT / "python/cuwidth", self.folder / "a/b/c/alone/cuwidth")
        done = self.python("-m", "cuwidth", status=2, PYTHONPATH=str(self.folder / "a/b/c/alone"))
        self.assertIn("there is no program", done.stderr)
