"""The pre-commit hook and the GitHub Action's scripts, with the built program in place of the wheel's."""

import json
import re
import shutil
import unittest
import zipfile
from pathlib import Path

from workspace import CUWIDTH, FAULT, ROOT, Workspace

try:
    import yaml
except ImportError:
    yaml = None

LEAVES_A_MARK = "open('ran', 'w')\n"
EXPRESSION = re.compile(r"\$\{\{ (\S+) \}\}")


@unittest.skipUnless(shutil.which("pre-commit"), "there is no pre-commit")
class HookTest(Workspace):
    def setUp(self):
        super().setUp()
        self.environment.update(PATH=f"{CUWIDTH.parent}:{self.environment['PATH']}", HOME=str(self.root))
        self.hooks = self.root / "hooks"
        self.hooks.mkdir()
        shutil.copy(ROOT / ".pre-commit-hooks.yaml", self.hooks)
        for repository in (self.hooks, self.folder):
            self.git(repository, "init")
            self.git(repository, "add", ".")
            self.git(repository, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Start")

    def git(self, repository, *arguments):
        return self.cuwidth("-C", repository, *arguments, program="git", status=0).stdout

    def stage(self, name, contents, status, **settings):
        """What the hook prints before a commit of this file."""
        revision = self.git(self.hooks, "rev-parse", "HEAD").strip()
        repository = {"repo": str(self.hooks), "rev": revision, "hooks": [{"id": "cuwidth", **settings}]}
        self.write(".pre-commit-config.yaml", json.dumps({"repos": [repository]}))
        self.write(name, contents)
        self.git(self.folder, "add", ".")
        return self.cuwidth("run", program="pre-commit", status=status).stdout

    def test_a_header_starts_the_check_and_other_files_do_not(self):
        self.assertIn("Skipped", self.stage("notes.md", "", status=0))
        self.assertIn(FAULT, self.stage("my héader.CUH", "", status=1))

    def test_a_script_that_changed_is_not_run(self):
        self.assertIn(FAULT, self.stage("deploy.py", LEAVES_A_MARK, status=1))
        self.assertFalse((self.folder / "ran").exists())

    def test_args_choose_what_is_checked(self):
        self.assertIn("Passed", self.stage("host.cu", "int f();\n", status=0, args=["k.ptx", "--kernel=fine"]))


@unittest.skipUnless(yaml, "there is no PyYAML")
class ActionTest(Workspace):
    """Runs the steps that are scripts as GitHub's runner does. The others need GitHub."""

    def setUp(self):
        super().setUp()
        self.action = yaml.safe_load((ROOT / "action.yml").read_text())
        self.steps = {step["id"]: step for step in self.action["runs"]["steps"] if "run" in step}
        self.context = {f"inputs.{name}": one.get("default", "") for name, one in self.action["inputs"].items()}
        self.environment.update(RUNNER_TEMP=str(self.root), GITHUB_OUTPUT=str(self.root / "output"), PIP_NO_INDEX="1")

    def run_step(self, name, status, **inputs):
        self.context.update({f"inputs.{key}": value for key, value in inputs.items()})
        step, outputs = self.steps[name], Path(self.environment["GITHUB_OUTPUT"])
        for variable, value in step["env"].items():
            self.environment[variable] = EXPRESSION.sub(lambda match: self.context[match[1]], value)
        outputs.write_text("")
        done = self.cuwidth("-e", "-o", "pipefail", "-c", step["run"], program="bash", status=status)
        self.context.update(f"steps.{name}.outputs.{line}".split("=", 1) for line in outputs.read_text().splitlines())
        return done.stdout + done.stderr

    def stand_in_wheel(self):
        path = self.write("my wheels/cuwidth-0-py3-none-any.whl", "")
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr("launch.py", f"import os, sys\ndef main(): os.execv({str(CUWIDTH)!r}, sys.argv)\n")
            wheel.writestr("cuwidth-0.dist-info/entry_points.txt", "[console_scripts]\ncuwidth = launch:main\n")
            wheel.writestr("cuwidth-0.dist-info/METADATA", "Metadata-Version: 2.1\nName: cuwidth\nVersion: 0\n")
            wheel.writestr("cuwidth-0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr("cuwidth-0.dist-info/RECORD", "")
        return str(path.relative_to(self.folder))

    def skip_installing(self):
        (self.root / "venv" / "bin").mkdir(parents=True)
        (self.root / "venv" / "bin" / "cuwidth").symlink_to(CUWIDTH)
        self.context["steps.install.outputs.folder"] = str(self.root)

    def sarif(self):
        return json.loads(Path(self.context["steps.check.outputs.sarif"]).read_text())["runs"][0]

    def test_it_installs_and_fails_with_a_report_in_both_formats(self):
        self.run_step("install", status=0, wheel=self.stand_in_wheel())
        self.assertIn("k.cu:6:5", self.run_step("check", status=1, args="k.ptx"))
        place = self.sarif()["results"][0]["locations"][0]["physicalLocation"]
        self.assertEqual(place["artifactLocation"]["uri"], "k.cu")
        self.assertTrue(any(Path(self.context["steps.install.outputs.folder"], "cache").iterdir()))

    def test_the_wheel_must_be_named(self):
        self.assertIn("::error::", self.run_step("install", status=2))

    def test_args_are_split_but_not_expanded(self):
        self.skip_installing()
        (self.folder / "k.ptx").rename(self.folder / "é $HOME; *.ptx")
        self.run_step("check", status=0, args="'é $HOME; *.ptx'\n  --fail-on never\n")
        self.assertTrue(self.sarif()["results"])

    def test_a_baseline_is_heeded(self):
        self.skip_installing()
        self.cuwidth("check", "k.ptx", "--write-baseline", "accepted.json", status=0)
        self.run_step("check", status=0, args="k.ptx --baseline accepted.json")
        self.assertEqual(self.sarif()["results"], [])

    def test_bad_usage_gives_no_report_and_a_bad_input_a_partial_one(self):
        self.skip_installing()
        self.assertIn("--nonsense", self.run_step("check", status=2, args="k.ptx --nonsense"))
        self.assertNotIn("steps.check.outputs.sarif", self.context)
        self.assertIn("absent.ptx", self.run_step("check", status=2, args="k.ptx absent.ptx"))
        self.assertTrue(self.sarif()["results"])

    def test_no_script_has_an_expression_pasted_in(self):
        for step in self.steps.values():
            self.assertNotIn("${{", step["run"])
