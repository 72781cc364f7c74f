"""`cuwidth watch`, on a mock driver and on a GPU if there is one, and `cuwidth run --record`."""

import ctypes
import ctypes.util
import importlib.util
import json
import os
import re
import shutil
import signal
import struct
import subprocess
import sys
import unittest
from pathlib import Path

from workspace import CUWIDTH, ROOT, Workspace, class_folder, output

SOURCES = ROOT / "tests" / "watch"
MOCKS = CUWIDTH.parent / "tests" / "watch"
PROGRAM = CUWIDTH.parent / "tests" / "watch_program"
RECORDING = "é launches.jsonl"
PYTHON_SCRIPT = """import ctypes, triton
cuda, kernel = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuModuleGetFunction(ctypes.byref(kernel), None, b"nothing")
triton.launch(cuda, kernel)
"""


def site(name, mark):
    lines = (SOURCES / name).read_text().splitlines()
    return name, next(number for number, line in enumerate(lines, 1) if line.endswith(f" site: {mark}"))


def site_of(launch):
    return Path(launch["site"]["file"]).name, launch["site"].get("line")


def hash_of(path):
    function = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits
    function.restype, function.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]
    return f"{function(path.read_bytes(), path.stat().st_size):016x}"


def total(launches):
    return sum(launch.get("count", 1) for launch in launches)


def values(launches, position=1):
    return [int(launch["arguments"][position]["value"]) for launch in launches]


def sanitizer_settings():
    """What lets Python load libraries that were built with AddressSanitizer, if they were."""
    library = re.search(r"=> (\S*libasan\S*)", output("ldd", CUWIDTH))
    return {"LD_PRELOAD": library[1], "ASAN_OPTIONS": "detect_leaks=0"} if library else {}


def has_driver():
    try:
        return bool(ctypes.CDLL("libcuda.so.1"))
    except OSError:
        return False


class Recordings(Workspace):
    def launches(self):
        first, *lines = map(json.loads, (self.folder / RECORDING).read_text().splitlines())
        self.assertEqual(first, {"format": "cuwidth-launches", "version": 1})
        self.remarks = [line["remark"] for line in lines if "remark" in line]
        return [line for line in lines if "kernel" in line]

    def watch(self, *command, status=0):
        self.done = self.cuwidth("watch", "-o", RECORDING, "--", *command, status=status)
        return self.launches()

    def assert_is_of_fill(self, done):
        """Of tests/watch/fill.cu with 8 rows."""
        self.assertEqual(done.stdout, "7\n")
        self.assertEqual(done.stderr, f"cuwidth: recorded 5 launches of 2 kernels in {RECORDING}\n")
        first, corner, rest = self.launches()
        arguments = [{"bytes": 8, "buffers": [{"bytes": 8 * 4096}]}, {"bytes": 4, "value": 4096}]
        expected = {"kernel": "_Z4fillPci", "grid": [8, 1, 1], "block": [32, 1, 1], "arguments": arguments}
        self.assertEqual(first, {**expected, "site": first["site"]})
        self.assertEqual(rest, {**first, "count": 3})
        self.assertEqual([site_of(first), site_of(corner)], [site("fill.cu", "fill"), site("fill.cu", "corner")])
        (matrix,) = corner["arguments"]
        self.assertEqual((corner["shared_bytes"], matrix["buffers"]), (16, [{"bytes": 8 * 4096 - 96}]))
        self.assertEqual(struct.unpack("<8xii", bytes.fromhex(matrix["data"])), (8, 4096))


class OnAnyDriver:
    """What must come out the same on the mock and on a GPU."""

    @classmethod
    def build_kernels(cls, arch):
        cls.cubin = class_folder(cls) / "kernels.cubin"
        output("nvcc", "-cubin", f"-arch={arch}", SOURCES / "kernels.cu", "-o", cls.cubin)

    def record(self, *scenario, status=0):
        return self.watch(PROGRAM, self.cubin, *scenario, status=status)

    def test_each_form_of_launch_but_one_that_is_refused(self):
        launches = self.record("forms")
        self.assertEqual(values(launches), [1, 2, 3, 4, 5, 6, 7, 8])
        self.assertEqual(self.done.stderr, f"cuwidth: recorded 8 launches of 1 kernel in {RECORDING}\n")
        self.assertEqual(site_of(launches[0]), site("program.c", "launch"))
        for launch in launches[1:]:
            self.assertEqual((launch["grid"], launch["block"], launch["shared_bytes"]), ([2, 3, 4], [8, 4, 2], 64))
            self.assertEqual(launch["arguments"][0], {"bytes": 8, "buffers": [{"bytes": 4096}]})
            self.assertEqual(launch["arguments"][2], {"bytes": 8, "value": str(-(2**60))})

    def test_a_struct_has_its_pointers_and_its_sizes_count_but_not_its_addresses(self):
        first, wider, nothing, rest = self.record("structs")
        flag, view = first["arguments"]
        self.assertEqual(flag, {"bytes": 1, "value": -3})
        self.assertEqual(view["buffers"], [{"bytes": 4096 - 80, "offset": 8}])
        self.assertEqual(struct.unpack("<ii8xq", bytes.fromhex(view["data"])), (5, 0x7F00, 7))
        self.assertEqual(struct.unpack("<ii8xq", bytes.fromhex(wider["arguments"][1]["data"])), (5, 0x7F01, 7))
        self.assertEqual((nothing["kernel"], nothing["arguments"]), ("nothing", []))
        self.assertEqual(rest, {**first, "count": 2})

    def test_modules_and_libraries_have_the_hash_of_their_cubin(self):
        launches = self.record("reloads")
        self.assertEqual([launch["kernel"] for launch in launches], ["add", "nothing", "add"])
        self.assertEqual({launch["cubin"] for launch in launches}, {hash_of(self.cubin)})

    def test_a_captured_launch_counts_when_its_graph_runs(self):
        launches = self.record("captures")
        self.assertEqual((values(launches), total(launches)), ([1, 2, 3, 1], 11))

    def test_a_graph_is_followed_through_its_children_and_its_updates(self):
        launches = self.record("updates")
        self.assertEqual((values(launches), total(launches)), ([1, 2, 3, 4, 5, 6, 7, 1], 9))
        self.assertEqual(launches[6]["arguments"][0]["buffers"], [{"bytes": 4096}])

    def test_a_million_launches_keep_their_extremes(self):
        launches = self.record("varies", "1000000")
        shapes = list(zip([launch["grid"][0] for launch in launches], values(launches), strict=True))
        self.assertLessEqual({(1000, 1), (1, 1000), (700, 700)}, set(shapes))
        self.assertTrue(all(blocks + n in (1001, 1400) for blocks, n in shapes))
        self.assertEqual(total(launches), 1000000)
        self.assertLess(len(launches), 100)

    def test_sizes_that_creep_upwards_take_few_lines_and_end_exact(self):
        launches = self.record("creeps", "1000000")
        self.assertEqual((max(values(launches)), max(values(launches, 2)), total(launches)), (1000000, 999999, 1000000))
        self.assertLess(len(launches), 200)

    def test_each_launch_has_the_size_that_its_buffer_had_then(self):
        launches = self.record("regrows", "200")
        sizes = [launch["arguments"][0]["buffers"][0]["bytes"] for launch in launches]
        self.assertEqual((sizes, max(sizes)), ([4096 * n for n in values(launches)], 4096 * 200))

    def test_a_kill_keeps_the_launch_that_reached_2_to_the_31(self):
        self.assertEqual(values(self.record("dies", "1000", status=-signal.SIGKILL), 2)[-1], 2**31)
        self.assertEqual(values(self.record("dies", "9", status=-signal.SIGKILL), 2), [*range(2**31 - 9, 2**31 + 1)])

    def test_threads_lose_no_launch(self):
        launches = self.record("threads", "20000")
        self.assertEqual((max(values(launches)), total(launches)), (20000, 80000))

    def test_a_forked_child_counts_nothing_again(self):
        self.assertEqual(total(self.record("forks")), 5)

    def test_processes_share_the_file(self):
        launches = self.watch(
            "sh", "-c", 'for i in 1 2 3 4; do "$@" & done; wait', "sh", PROGRAM, self.cubin, "creeps", "5000"
        )
        self.assertEqual((values(launches).count(5000), total(launches)), (4, 20000))

    def test_a_command_that_launches_nothing_says_so(self):
        self.assertEqual(self.record("idles"), [])
        self.assertIn("watch_program launched no kernel", self.done.stderr)


class MockTest(OnAnyDriver, Recordings):
    @classmethod
    def setUpClass(cls):
        cls.build_kernels("sm_90")

    def setUp(self):
        super().setUp()
        self.environment.pop("CUWIDTH_CUPTI", None)
        self.environment.update(LD_LIBRARY_PATH=str(MOCKS / "driver"), CUDA_HOME=str(MOCKS / "toolkit"))

    def assert_remark(self, words, launches):
        self.assertEqual(total(self.record("forms")), launches)
        (remark,) = self.remarks
        self.assertRegex(remark, words)
        self.assertIn(f"cuwidth: warning: {remark}\n", self.done.stderr)
        self.assertNotIn("launched no kernel", self.done.stderr)

    def test_another_user_of_cupti_is_named(self):
        self.environment["MOCK_CUPTI"] = "taken"
        self.assert_remark("watch_program was not recorded: another tool, such as torch.profiler", 0)
        self.environment["MOCK_CUPTI"] = "finalized"
        self.assert_remark("not recorded to its end: .* shut CUPTI down", 1)

    def test_a_missing_cupti_is_named_and_the_program_runs(self):
        self.environment["CUWIDTH_CUPTI"] = "/no/such/libcupti.so"
        self.assert_remark("CUWIDTH_CUPTI does not name .*pip install nvidia-cuda-cupti", 0)
        self.assertEqual(self.done.stdout, "0\n")

    def test_cupti_comes_from_the_process_then_from_its_packages_then_from_the_toolkit(self):
        def copy(source, folder):
            (self.folder / folder).mkdir(parents=True)
            return shutil.copy(source, self.folder / folder)

        def started(*settings):
            self.assertEqual(total(self.watch("env", "LD_DEBUG=libs", *settings, PROGRAM, self.cubin, "forms")), 8)
            lines = self.done.stderr.splitlines()
            return [line.split("calling init: ")[1] for line in lines if "calling init" in line and "libcupti" in line]

        toolkits = MOCKS / "toolkit" / "lib64" / "libcupti.so.13"
        pips, own = copy(toolkits, "site-packages/nvidia/cu13/lib"), copy(toolkits, "own")
        in_python = f"LD_LIBRARY_PATH={Path(copy(MOCKS / 'driver' / 'libcuda.so.1', 'site-packages/any')).parent}"
        self.assertEqual(started(), [str(toolkits)])
        self.assertEqual(started(in_python), [pips])
        self.assertEqual(started(in_python, f"LD_PRELOAD={own}", "ASAN_OPTIONS=verify_asan_link_order=0"), [own])

    def test_a_launch_from_python_has_the_line_that_called_into_the_framework(self):
        self.write(
            "site-packages/triton/__init__.py",
            "def launch(cuda, kernel):\n    cuda.cuLaunchKernel(kernel, *[1] * 6, 0, None, None, None)\n",
        )
        script = self.write('é "漢" 🙂/train.py', PYTHON_SCRIPT)
        self.environment.update(PYTHONPATH="site-packages", **sanitizer_settings())
        (launch,) = self.watch(sys.executable, script)
        if any(hasattr(ctypes.pythonapi, name) for name in ("_Py_DumpTraceback", "PyUnstable_DumpTraceback")):
            self.assertEqual(launch["site"], {"file": str(script), "line": 5})
        else:
            self.assertIn("libffi", launch["site"]["file"])

    def test_a_file_that_cannot_be_written_stops_only_the_recording(self):
        command = ["sh", "-c", 'rm "$0"; "$@"', RECORDING, PROGRAM, self.cubin, "forms"]
        done = self.cuwidth("watch", "-o", RECORDING, *command, status=0)
        self.assertEqual((done.stdout, done.stderr.count("no more launches are recorded")), ("0\n", 1))
        self.assertNotIn("launched no kernel", done.stderr)

    def test_the_command_keeps_its_streams_and_its_status(self):
        done = self.cuwidth("watch", "-o", RECORDING, "sh", "-c", "cat; exit 42", input="words", status=42)
        self.assertEqual(done.stdout, "words")
        self.watch("sh", "-c", "kill -INT $$", status=-signal.SIGINT)
        for command, status in (("./missing", 127), ("./k.cu", 126)):
            self.watch(command, status=status)
            self.assertRegex(self.done.stderr, f"^cuwidth: error: cannot run {command}: .*\n$")

    def test_a_signal_reaches_the_command(self):
        script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"
        command = [CUWIDTH, "watch", "-o", RECORDING, "sh", "-c", script]
        options = {"cwd": self.folder, "env": self.environment, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, **options) as process:
            process.stdout.readline()
            process.terminate()
            self.assertEqual(process.wait(60), 9)

    def test_bad_usage(self):
        os.mkfifo(self.folder / "pipe")
        for words, message in (
            (["true"], "-o FILE"),
            (["-o", RECORDING], "name the command"),
            (["-o", "no/folder", "true"], "no/folder: No such file"),
            (["-o", "pipe", "true"], "is not a regular file"),
            (["-o", "outer", CUWIDTH, "watch", "-o", RECORDING, "true"], "CUDA_INJECTION64_PATH is already set"),
        ):
            self.assertIn(message, self.cuwidth("watch", *words, status=125).stderr)

    def test_a_missing_driver_is_named(self):
        self.environment["LD_LIBRARY_PATH"] = str(self.write("broken/libcuda.so.1", "").parent)
        refusal = self.cuwidth("watch", "-o", RECORDING, "true", status=125).stderr
        self.assertRegex(refusal, "no NVIDIA driver .* Install it .* run --record")


@unittest.skipUnless(has_driver(), "no GPU: there is no NVIDIA driver")
class GpuTest(OnAnyDriver, Recordings):
    @classmethod
    def setUpClass(cls):
        cls.build_kernels("native")

    def setUp(self):
        super().setUp()
        self.environment = dict(os.environ, XDG_CACHE_HOME=str(self.cache.parent))

    def test_the_gpu_ran_what_was_recorded_with_the_same_results(self):
        for scenario, result in (("forms", 36), ("captures", 18), ("updates", 40)):
            self.record(scenario)
            self.assertEqual([self.done.stdout, output(PROGRAM, self.cubin, scenario)], [f"{result}\n"] * 2)

    def test_a_program_on_the_runtime_is_recorded_as_on_the_emulator(self):
        for flags in (["-O0"], ["-O2"], ["-O2", "-cudart=shared", "--default-stream=per-thread"]):
            with self.subTest(flags):
                output("nvcc", "-g", "-arch=native", *flags, SOURCES / "fill.cu", "-o", self.folder / "fill")
                self.watch("./fill", "8", status=3)
                self.assert_is_of_fill(self.done)

    def test_a_pytorch_model(self):
        if not importlib.util.find_spec("triton"):
            self.skipTest("the GPU's Python has no Triton")
        self.environment.update(TRITON_CACHE_DIR=str(self.folder / "triton"), TORCH_CUDA_ARCH_LIST="8.0+PTX")
        command = [sys.executable, SOURCES / "model.py", self.folder]
        alone = self.cuwidth(*command[1:], program=command[0], status=0).stdout
        launches = self.watch(*command)
        self.assertEqual((self.done.stdout, self.remarks), (alone, []))
        extension = [launch for launch in launches if "scale_rows" in launch["kernel"]]
        triton = [launch for launch in launches if launch["kernel"] == "shift_rows"]
        for own in (extension, triton):  # three steps, five replays, and one step in the child
            self.assertEqual(([launch["grid"][0] for launch in own][:4], total(own)), ([64, 128, 256, 4096], 9))
        replay = site("model.py", "replay")
        self.assertEqual({site_of(launch) for launch in extension}, {site("extension.cu", "scale"), replay})
        self.assertEqual({site_of(launch) for launch in triton}, {site("model.py", "shift"), replay})
        cubins = {hash_of(path) for path in self.folder.glob("triton/*/shift_rows.cubin")}
        self.assertEqual({launch["cubin"] for launch in triton}, cubins)
        findings = self.report_on("--launches", RECORDING, "triton", "watched.so")["findings"]
        self.assertEqual(
            {(Path(finding["file"]).name, "host" in finding) for finding in findings},
            {("model.py", True), ("extension.cu", True)},
        )


class EmulatorTest(Recordings):
    def test_a_program_is_recorded_with_its_lines_and_checked_at_its_launches(self):
        self.assert_is_of_fill(self.cuwidth("run", "--record", RECORDING, SOURCES / "fill.cu", "8", status=3))
        (finding,) = self.report_on("--launches", RECORDING, SOURCES / "fill.cu")["findings"]
        host = finding["host"]
        self.assertEqual((Path(finding["file"]).name, finding["line"]), site("fill.cu", "fault"))
        self.assertEqual((Path(host["file"]).name, host["line"]), site("fill.cu", "fill"))
        self.assertEqual(host["inputs"], {"cols": "4096", "gridDim.x": str(2**32 // 4096 + 1)})

    def test_one_kernel_is_refused(self):
        done = self.cuwidth("run", "--record", RECORDING, "--kernel", "empty", "k.ptx", status=125)
        self.assertIn("--record is for a program", done.stderr)
