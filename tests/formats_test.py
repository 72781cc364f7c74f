"""The four formats of a report."""

import json
import os
import re
import shutil
import subprocess
import unittest
import zipfile
from html.parser import HTMLParser
from pathlib import Path

from workspace import FAULT, FAULT_LINE, ONLY_CLEAR_FAILS, ROOT, SOURCE, Workspace, compiled

ATTACK = "</script><script>document.title='x'</script>"


class TextTest(Workspace):
    def check(self, *arguments, **options):
        return super().check(ONLY_CLEAR_FAILS, *arguments, **options)

    def underline(self):
        lines = self.check().splitlines()
        return lines[2], lines[3].index("^"), lines[3].count("^")

    def test_a_finding_reads_like_a_compilers(self):
        lines = self.check().splitlines()
        self.assertRegex(lines[0], r"^error\[index-overflow\]: ")
        self.assertRegex(lines[1], rf"^ --> k.cu:{FAULT_LINE}:5, in clear\(char \*data, size_t n\)$")
        self.assertEqual(self.underline(), (f"6 |     {FAULT}", 8, len(FAULT)))
        self.assertRegex(lines[4], r"^  = fails from 4 GiB: n = [\d,]+$")
        self.assertRegex(lines[5], r"^  = launch: <<<\d+, \d+>>> with n = \d+ \(data holds [\d.]+ GiB\)$")
        self.assertIn("(size_t)blockIdx.x * blockDim.x", lines[7])
        counts = "1 error, 1 warning; 5 kernels for sm_90: 1 proved, 3 with findings, 0 undecided, 1 skipped"
        self.assertEqual(lines[-1], counts)

    def test_instances_share_an_entry(self):
        text = self.check()
        self.assertEqual(text.count("warning["), 1)
        self.assertIn("1 more kernel: ns::rows", text)
        self.assertRegex(text, r"skipped: .*empty")

    def test_the_suggested_assumption_settles_the_warning(self):
        ptx = ROOT / "tests" / "cases" / "triton" / "const_times_size" / "faulty.ptx"
        assumption = re.search(r"--assume '(.*)'", self.cuwidth("check", ptx, "--fail-on=warning", status=1).stdout)[1]
        self.cuwidth("check", ptx, "--fail-on=warning", "--assume", assumption, status=0)

    def test_line_endings_and_a_byte_order_mark_change_nothing(self):
        plain = self.check("--format=json")
        for ending in ("\r\n", "\r"):
            self.write("k.cu", "\ufeff" + SOURCE.replace("\n", ending))
            self.write("k.ptx", "\ufeff" + compiled().replace("\n", ending))
            self.assertEqual(self.check("--format=json"), plain)

    def test_the_underline_follows_tabs_and_wide_characters(self):
        self.edit("    " + FAULT, "\t/* é漢 */ " + FAULT)
        self.assertEqual(self.underline(), (f"6 |     /* é漢 */ {FAULT}", 18, len(FAULT)))

    def test_a_source_cannot_steer_the_terminal(self):
        self.edit(FAULT, FAULT + " // \033[2J\u202e")
        self.assertIn("// \ufffd[2J\ufffd", self.check())

    def test_a_source_that_is_not_utf8_is_still_shown(self):
        self.write("k.cu", SOURCE.replace(FAULT, FAULT + " // é").encode("latin-1"))
        self.assertEqual(self.report()["findings"][0]["source"]["marked"], FAULT)

    def test_without_lines_it_gives_the_ptx_line(self):
        self.write("k.ptx", re.sub(r"(?m)^\s*\.(loc|file)\s.*$", "", compiled()))
        text = self.check()
        self.assertRegex(text, r"--> k.ptx:\d+, in clear")
        self.assertIn("-lineinfo", text)


class JsonTest(Workspace):
    def test_a_witness_describes_the_whole_launch(self):
        witness = self.report()["findings"][0]["witness"]
        data, n = witness["arguments"]
        self.assertEqual((data["name"], data["parameter"], data["bytes"], data["kind"]), ("data", 0, 8, "pointer"))
        self.assertEqual((n["parameter"], n["value"]), (1, witness["params"]["n"]))
        buffer = witness["buffers"][data["buffer"]]
        self.assertEqual((buffer["address"], buffer["bytes"]), (data["value"], witness["buffer_bytes"]))
        index = witness["block_index"][0] * witness["block"][0] + witness["thread_index"][0]
        self.assertEqual(int(witness["access"]["exact_offset"]), index)
        self.assertEqual(int(witness["access"]["actual_offset"]), index % 2**32)

    def test_the_edits_mend_the_faults(self):
        lines = SOURCE.splitlines(keepends=True)
        edits = {tuple(edit.values()) for finding in self.report()["findings"] for edit in finding["edits"]}
        for line, column, length, text in sorted(edits, reverse=True):
            lines[line - 1] = lines[line - 1][: column - 1] + text + lines[line - 1][column - 1 + length :]
        self.write("mended.cu", "".join(lines))
        self.cuwidth("check", "mended.cu", "--fail-on=warning", status=0)


class SarifTest(Workspace):
    def sarif(self):
        self.write("a é/k.cu", SOURCE)
        self.write("a é/k.ptx", compiled())
        return json.loads(
            self.cuwidth("check", "a é/k.ptx", "missing.ptx", "--format=sarif", ONLY_CLEAR_FAILS, status=2).stdout
        )

    def test_it_has_what_code_scanning_needs(self):
        (run,) = self.sarif()["runs"]
        error, warning = run["results"]
        self.assertEqual((error["level"], warning["level"]), ("error", "warning"))
        self.assertIn(error["ruleId"], [rule["id"] for rule in run["tool"]["driver"]["rules"]])
        place = error["locations"][0]["physicalLocation"]
        self.assertEqual(place["artifactLocation"]["uri"], "a%20%C3%A9/k.cu")
        self.assertEqual(place["region"], {"startLine": FAULT_LINE, "startColumn": 5, "endColumn": 5 + len(FAULT)})
        self.assertNotEqual(error["partialFingerprints"], warning["partialFingerprints"])
        self.assertFalse(run["invocations"][0]["executionSuccessful"])

    def test_rules_are_found_by_index_and_hold_no_markup(self):
        (run,) = self.sarif()["runs"]
        rules = run["tool"]["driver"]["rules"]
        self.assertEqual([rules[r["ruleIndex"]]["id"] for r in run["results"]], [r["ruleId"] for r in run["results"]])
        for rule in rules:
            self.assertLessEqual(len(rule["fullDescription"]["text"]), 1024)  # GitHub's limit
            self.assertNotRegex(rule["help"]["text"], r"(?m)^ |  ")
            prose = re.sub(r"(?m)^    .*|`.*?`|\\.", "", rule["help"]["markdown"])
            self.assertNotRegex(prose, r"[<*_]")

    def test_a_uri_names_a_file_in_its_normal_form(self):
        self.write("a/k.ptx", re.sub(r"(?m)^\s*\.(loc|file)\s.*$", "", compiled()))
        self.cuwidth("--create=k.fatbin", "--image3=kind=ptx,sm=90,file=a/k.ptx", program="fatbinary", status=0)
        with zipfile.ZipFile(self.folder / "k (1).whl", "w") as wheel:
            wheel.write(self.folder / "k.fatbin", "lib/k.fatbin")
        uris = {
            "./a//k.ptx": "a/k.ptx",
            f"/{self.folder}/a/../a/k.ptx": (self.folder / "a" / "k.ptx").as_uri(),
            "k (1).whl": "k%20%281%29.whl",
        }
        for path, uri in uris.items():
            (run,) = json.loads(self.cuwidth("check", path, "--format=sarif", status=1).stdout)["runs"]
            self.assertEqual(run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], uri)

    def test_only_the_gravest_results_are_kept_when_github_would_refuse_them_all(self):
        report = self.report("--shard=1/1", ONLY_CLEAR_FAILS)
        entries = [entry for entry in report["shard"]["entries"] if entry.get("findings")]
        by_level = {entry["findings"][0]["level"]: entry for entry in entries}
        warning = {key: by_level["warning"]["findings"][0][key] for key in ("rule", "level", "file", "message")}
        by_level["warning"]["findings"] = [{**warning, "line": line} for line in range(1, 25_001)]
        report["shard"]["entries"] = [by_level["warning"], by_level["error"]]
        self.write("many.json", json.dumps(report))
        (run,) = json.loads(self.cuwidth("merge", "many.json", "--format=sarif", status=1).stdout)["runs"]
        self.assertEqual([result["level"] for result in run["results"]], ["error"] + ["warning"] * 24_999)
        (notification,) = run["invocations"][0]["toolExecutionNotifications"]
        self.assertIn("the gravest 25000 of 25001 results", notification["message"]["text"])

    @unittest.skipUnless("SARIF_SCHEMA" in os.environ, "SARIF_SCHEMA does not name OASIS's sarif-schema-2.1.0.json")
    def test_it_follows_the_schema(self):
        import jsonschema

        schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text())
        self.assertEqual(list(jsonschema.Draft4Validator(schema).iter_errors(self.sarif())), [])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


class HtmlTest(Workspace):
    def test_the_page_stands_alone_and_text_stays_text(self):
        self.edit(FAULT, f"{FAULT} // {ATTACK}")
        page = Page(self.check("--format=html", "<script>.ptx", status=2))
        self.assertEqual([len(page.all(tag)) for tag in ("script", "article", "svg")], [1, 2, 2])
        self.assertIn(ATTACK, page.text)
        self.assertIn("<script>.ptx", page.text)
        self.assertEqual([tag for tag, a in page.tags if "src" in a or not a.get("href", "#").startswith("#")], [])

    @unittest.skipUnless(shutil.which("chromium"), "there is no chromium")
    def test_the_filters_work_in_a_browser(self):
        choose = "<script>form.elements.level.value='warning';form.dispatchEvent(new Event('input'))</script>"
        page = self.write("page.html", self.check("--format=html", ONLY_CLEAR_FAILS) + choose)
        command = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
        command += [f"--user-data-dir={self.root / 'browser'}", page.as_uri()]
        shown = Page(subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout)
        self.assertEqual([a["data-level"] for a in shown.all("article") if "hidden" not in a], ["warning"])
        self.assertIn("1 of 2 findings", shown.text)
