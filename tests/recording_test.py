"""Recording Triton's launches with no GPU: scripts, `cuwidth.record` and `pytest --cuwidth`."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from workspace import CUWIDTH, ROOT

PYTHON = os.environ["CUWIDTH_PYTHON"]
SCRIPT = ROOT / "python/cuwidth/recording/script.py"


def setUpModule():
    """The tests share a cache, since most of their time would go to compiling."""
    global FOLDER, WORK, BUILDS
    FOLDER = Path(tempfile.mkdtemp()).resolve()
    unittest.addModuleCleanup(shutil.rmtree, FOLDER)
    WORK = Path(shutil.copytree(ROOT / "tests/data/recording", FOLDER / "mes modèles"))
    BUILDS = FOLDER / "cache/cuwidth/recorded-builds"


def run(*command, status=0, **variables):
    environment = {
        **os.environ,
        "XDG_CACHE_HOME": str(FOLDER / "cache"),
        "TRITON_CACHE_DIR": str(FOLDER / "users-cache"),
        "TORCHINDUCTOR_CACHE_DIR": str(FOLDER / "users-cache"),
        "CUDA_VISIBLE_DEVICES": "",
        **variables,
    }
    done = subprocess.run(command, cwd=WORK, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == status, f"status {done.returncode}\n{done.stdout}\n{done.stderr}"
    assert not (FOLDER / "users-cache").exists()
    return done


def lines_of(folder):
    header, *lines = map(json.loads, (folder / "launches.jsonl").read_text().splitlines())
    assert header == {"format": "cuwidth-launches", "version": 1}
    return lines


def record(*command, cache=True, **options):
    output = FOLDER / "recording"
    caching = ["--cache-dir", BUILDS.parent] if cache else []
    done = run(PYTHON, SCRIPT, "--output", output, "--arch", "sm_90", *caching, *command, **options)
    return done, lines_of(output)


def line_with(text):
    return next(n for n, line in enumerate((WORK / "workloads.py").read_text().splitlines(), 1) if text in line)


def files_of_builds():
    return {path: path.stat().st_mtime_ns for path in BUILDS.glob("*/*")}


class WorkloadTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.done, cls.lines = record("workloads.py")

    def launches(self, entry):
        return [line for line in self.lines if "kernel" in line and line["site"]["entries"] == [entry]]

    def remarks(self, entry):
        return [line for line in self.lines if "remark" in line and line["site"]["entries"] == [entry]]

    def test_a_tensor_of_a_terabyte_and_the_widened_build(self):
        launch, widened = self.launches("beyond_memory")
        self.assertEqual((launch["kernel"], launch["grid"], launch["block"]), ("fill", [2**20, 1, 1], [128, 1, 1]))
        self.assertEqual(
            (launch["site"]["file"], launch["site"]["line"]), (str(WORK / "workloads.py"), line_with("site"))
        )
        buffer = {"bytes": 2**40 - 64, "shape": [2**20, 2**18 - 16], "strides": [2**18, 1], "dtype": "float32"}
        self.assertEqual(launch["arguments"][0], {"name": "x", "bytes": 8, "buffers": [buffer]})
        self.assertEqual(launch["arguments"][1], {"name": "stride", "bytes": 4, "value": 2**18})
        self.assertEqual(widened["arguments"][1], {"name": "stride", "bytes": 8, "value": 2**18})
        self.assertEqual((launch.get("widened"), widened["widened"]), (None, True))

    def test_each_parameter_of_the_ptx_has_an_argument(self):
        for launch in (line for line in self.lines if "kernel" in line):
            ptx = FOLDER / "recording" / launch["ptx"]
            signature = ptx.read_text().split(f".entry {launch['kernel']}(")[1].split(")")[0]
            self.assertEqual(len(launch["arguments"]), signature.count(".param"))
            self.assertTrue(ptx.with_suffix(".ttir").exists())
            self.assertFalse(ptx.with_suffix(".cubin").exists())

    def test_a_backward_pass_under_autocast(self):
        (launch,) = self.launches("training")
        buffer = launch["arguments"][0]["buffers"][0]
        self.assertEqual((buffer["shape"], buffer["dtype"]), ([5, 8], "bfloat16"))

    def test_each_configuration_that_is_not_pruned_or_refused_has_its_own_grid(self):
        sizes = [(each["grid"][0], each["block"][0], each["count"]) for each in self.launches("autotuning")]
        self.assertEqual(sizes, [(16, 64, 1), (8, 128, 1)])

    def test_builds_that_do_not_fit_the_gpu_are_left_out(self):
        (launch,) = self.launches("shared_memory")
        self.assertEqual(launch["grid"][0], 1)
        self.assertLess(launch["shared_bytes"], 232_448)
        tuned, plain = (line["remark"] for line in self.remarks("shared_memory"))
        shortage = "needs 2..,... bytes of shared memory, and sm_90 allows 232,448"
        self.assertRegex(tuned, f"staged is not checked, since no configuration can launch: the first {shortage}")
        self.assertRegex(plain, f"staged is not checked, since it cannot launch: it {shortage}")

    def test_tuples_floats_annotations_constants_and_descriptors(self):
        launch, widened = (
            [(argument["name"], argument["bytes"], argument.get("value")) for argument in each["arguments"][:10]]
            for each in self.launches("kinds_of_argument")
        )
        rest = [("scale", 4, 0x3FC00000), ("flag", 1, 1), ("fixed", 4, 7), ("tiles", 128, None)]
        rest += [
            ("tiles.shape.0", 4, 48),
            ("tiles.shape.1", 4, 32),
            ("tiles.stride.0", 8, 32),
            ("tiles.stride.1", 8, 1),
        ]
        self.assertEqual(launch, [("pair.0", 8, None), ("pair.1", 4, -5), *rest])
        self.assertEqual(widened, [("pair.0", 8, None), ("pair.1", 8, -5), *rest])

    def test_entries_are_known_until_a_kernel_may_write_them(self):
        bounds = [
            [(each["buffers"][0].get("min"), each["buffers"][0].get("max")) for each in launch["arguments"][:2]]
            for launch in self.launches("contents")
        ]
        known, unknown = (-3, 20), (None, None)
        self.assertEqual(bounds, [[known, unknown], [unknown, unknown], [known, unknown]])

    def test_what_is_lacking_or_invented_is_remarked_on(self):
        lacking, invented = self.remarks("no_wide_build") + self.remarks("contents")
        self.assertIn("narrow_only is not checked with 64-bit integer arguments", lacking["remark"])
        self.assertEqual(len(self.launches("no_wide_build")), 1)
        self.assertIn("invented a value (1)", invented["remark"])
        self.assertEqual(invented["site"]["line"], line_with("an invention"))

    def test_the_integers_that_triton_accepts_are_widened_if_it_refuses_others(self):
        _, widened = self.launches("partly_wide_build")
        self.assertEqual([argument["bytes"] for argument in widened["arguments"][1:3]], [4, 8])
        (remark,) = self.remarks("partly_wide_build")
        self.assertIn("partly_narrow is not checked with n in 64 bits", remark["remark"])

    def test_a_site_is_in_neither_a_decorator_nor_pythons_library(self):
        (launch,) = self.launches("decorated")
        self.assertEqual(launch["site"]["file"], str(WORK / "workloads.py"))

    def test_repeats_are_counted_and_only_the_first_and_the_extremes_are_kept(self):
        same, *varied = self.launches("repeats")
        self.assertEqual(same["count"], 50)
        self.assertEqual([launch["grid"][0] for launch in varied], [*range(100, 108), 399, 5])
        self.assertEqual(sum(launch["count"] for launch in varied), 302)

    def test_custom_operators_and_threads(self):
        self.assertEqual([launch["grid"][0] for launch in self.launches("custom_operator")], [11])
        self.assertEqual([launch["grid"][0] for launch in self.launches("in_a_thread")], [132])

    def test_the_scripts_output_goes_to_standard_error(self):
        self.assertEqual(self.done.stdout, "")
        self.assertIn("the script's own output", self.done.stderr)

    def test_a_second_run_compiles_only_what_is_damaged_and_trims_only_what_is_unused(self):
        damaged = (FOLDER / "recording" / self.launches("training")[0]["ptx"]).resolve()
        ptx = damaged.read_text()
        damaged.write_text(ptx[:100])
        before = files_of_builds()
        (BUILDS / "unused").mkdir()
        os.utime(BUILDS / "unused", (0, 0))
        self.assertEqual(record("workloads.py")[1], self.lines)
        self.assertEqual({path.parent for path, _ in files_of_builds().items() ^ before.items()}, {damaged.parent})
        self.assertEqual(damaged.read_text(), ptx)
        self.assertFalse((BUILDS / "unused").exists())


class ScriptTest(unittest.TestCase):
    def ending_with(self, statement, *arguments, **options):
        launch = "import os, sys, torch, kernels\nkernels.safe_fill[(3,)](torch.empty(3, device='cuda'))"
        (WORK / "ends.py").write_text(f"\ufeff{launch}\r\n{statement}\r\n")
        done, lines = record("ends.py", *arguments, **options)
        self.assertEqual([line["kernel"] for line in lines], ["safe_fill"])
        return done.stderr, lines[0]

    def test_one_that_raises_keeps_its_traceback_and_launches(self):
        errors, launch = self.ending_with("raise KeyError(sys.argv[1:])", "--arch", "x", status=1, cache=False)
        self.assertIn(f'Traceback (most recent call last):\n  File "{WORK / "ends.py"}", line 3', errors)
        self.assertIn("KeyError: ['--arch', 'x']", errors)
        self.assertTrue(launch["ptx"].startswith("builds/"))

    def test_one_that_is_killed_keeps_its_launches(self):
        self.ending_with("os.kill(os.getpid(), 9)", status=-signal.SIGKILL)

    def test_what_stops_a_recording_is_named(self):
        start = (sys.executable, "-S", SCRIPT, "--output", FOLDER / "refused")
        self.assertRegex(run(*start, "workloads.py", status=2).stderr, "needs torch.* -m pip install 'torch>=")
        self.assertIn("sm_70 to", run(*start, "--arch=gfx90a", "workloads.py", status=2).stderr)
        self.assertIn("no script absent.py", run(*start, "absent.py", status=2).stderr)
        (FOLDER / "old").mkdir()
        for package, version in (("torch", "2.10.0"), ("triton", "3.1.0")):
            (FOLDER / "old" / f"{package}.py").write_text(f"__version__ = {version!r}")
        refusal = run(*start, "workloads.py", status=2, PYTHONPATH=str(FOLDER / "old")).stderr
        self.assertIn("needs triton 3.4 or later, and this is 3.1.0", refusal)

    def test_torch_compile_forward_and_backward(self):
        _, lines = record("compiled.py")
        self.assertEqual({line["site"]["file"] for line in lines}, {str(WORK / "compiled.py")})
        self.assertEqual({"cos" in line["kernel"] for line in lines}, {False, True})
        for line in lines:
            self.assertIn({"name": "xnumel", "bytes": 8, "value": 2**33}, line["arguments"])


class PackageTest(unittest.TestCase):
    def python(self, *arguments, **options):
        return run(PYTHON, *arguments, PYTHONPATH=f"{ROOT / 'python'}:{WORK}", **options).stdout

    def pytest(self, *arguments, **options):
        return self.python("-m", "pytest", "-p", "cuwidth.pytest_plugin", "-q", *arguments, **options)

    def assert_holds_its_builds(self, folder):
        moved = folder.rename(folder.with_suffix(".moved"))
        self.assertTrue(all(line["ptx"].startswith("builds/") for line in lines_of(moved) if "ptx" in line))
        self.assertIn("index-overflow", run(CUWIDTH, "check", "--launches", moved / "launches.jsonl", status=1).stdout)
        return moved

    def test_record_undoes_its_patches_and_checks_and_saves(self):
        printed = self.python("in_process.py", FOLDER / "saved")
        self.assertIn("another recording is under way", printed)
        self.assertIn("('index-overflow', 'error')", printed)
        saved = self.assert_holds_its_builds(FOLDER / "saved")
        self.assertIn(".target sm_80", (saved / lines_of(saved)[0]["ptx"]).read_text())

    def test_a_suite_fails_by_the_report(self):
        printed = self.pytest("suite", "--cuwidth", f"--cuwidth-output={FOLDER / 'kept'}", status=1)
        self.assertIn("3 passed, 1 xfailed", printed)
        self.assertIn("index-overflow", printed)
        self.assertIn("2 of 3 tests that launched a kernel ran to their end", printed)
        remarks = [line.get("remark") for line in lines_of(self.assert_holds_its_builds(FOLDER / "kept"))]
        self.assertIn("test_exact_value stopped early with AssertionError", remarks)

    def test_only_comparisons_of_known_values_fail(self):
        output = FOLDER / "compared"
        printed = self.pytest("test_comparisons.py", "--cuwidth", f"--cuwidth-output={output}", status=1)
        source = (WORK / "test_comparisons.py").read_text().splitlines()
        false = [number for number, line in enumerate(source, 1) if line.endswith("# false")]
        sites = [line["site"] for line in lines_of(output) if "stopped early" in line.get("remark", "")]
        self.assertEqual([site["line"] for site in sites], false, printed)
        self.assertEqual({site["file"] for site in sites}, {str(WORK / "test_comparisons.py")})
        self.assertIn(f"{len(false)} failed, 7 passed", printed)

    def test_pythons_library_is_known_wherever_it_lies(self):
        home = FOLDER / "torch-packages/lib"
        program = (
            f"import sysconfig; sysconfig.get_path = lambda _: {str(home)!r}\n"
            "from cuwidth.recording.sites import current_site\n"
            "for file in ('contextlib.py', 'site-packages/model.py', '../code.py'):\n"
            f"    exec(compile('print(bool(current_site()))', {str(home)!r} + '/' + file, 'exec'))"
        )
        self.assertEqual(self.python("-c", program).split(), ["False", "True", "True"])

    def test_a_suite_passes_options_to_the_check(self):
        printed = self.pytest("suite", "--cuwidth", "--cuwidth-args=--format json --fail-on never")
        self.assertIn('"rule": "index-overflow"', printed)

    def test_the_plugin_is_idle_without_its_option(self):
        test = "import sys\ndef test():\n    assert not {'torch', 'triton', 'cuwidth.recording'} & set(sys.modules)\n"
        (WORK / "test_idle.py").write_text(test)
        self.assertIn("1 passed", self.pytest("test_idle.py"))
        self.pytest("test_idle.py", "--cuwidth-arch=sm_80", status=4)
