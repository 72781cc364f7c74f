"""The layout of src/: which folders include which, and that nothing in it depends on itself.

`python3 tests/layers_test.py --edges` prints the edges that the sources have, in the form of the table below.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
import unittest
from collections import defaultdict
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src"

# The folders whose headers each folder includes itself. An edge gives no right to those beyond it.
EDGES = {
    "base": "",
    "check": "check/assume check/join check/lower check/model check/prove check/result check/witness front/ptx ir/code",
    "check/advice": "base check/lower check/model target",
    "check/assume": "base check/lower check/model check/result front/ptx ir/code",
    "check/join": "check/model check/result check/search check/witness host/search target",
    "check/lower": "base ir/code ir/idioms ir/ssa",
    "check/model": "base check/lower domain front/ptx ir/code ir/idioms ir/ssa target",
    "check/prove": "base check/lower check/model domain host/terms ir/code ir/idioms ir/ssa target",
    "check/replay": "check/result emu/thread ir/code",
    "check/result": "base front/ptx host/terms ir/code",
    "check/rules": "base check/advice check/lower check/model check/prove check/result check/search front/load "
    "front/ptx ir/code target",
    "check/search": "check/model check/prove check/result ir/code target",
    "check/witness": "check/model check/replay check/rules",
    "cli": "base check compare driver fix front/load front/toolkit gpu launches nvcc probe record report repro "
    "run target",
    "compare": "base emu/warp front/load ir/code report run target",
    "confirm": "base check/replay check/result front/ptx gpu ir/code opt target",
    "cudart": "base compare front/load front/ptx front/toolkit gpu opt record run target",
    "domain": "base ir/code",
    "driver": "base check check/advice check/assume check/result check/rules confirm front/load front/ptx front/source "
    "front/toolkit host/read host/rules ir/code launches opt opt/cost opt/tune opt/widen report",
    "emu": "base ir/code target",
    "emu/thread": "emu ir/code",
    "emu/warp": "base emu front/ptx ir/code target",
    "fix": "base driver fix/edit front/load front/source ir/code report",
    "fix/edit": "front/source",
    "front/dwarf": "base",
    "front/host": "base front/dwarf",
    "front/load": "base front/dwarf front/host front/ptx front/source front/toolkit target",
    "front/ptx": "base target",
    "front/source": "base target",
    "front/toolkit": "base front/host front/source target",
    "gpu": "base",
    "host/read": "front/host front/load front/ptx host/terms ir/code",
    "host/rules": "base check/result host/search host/terms target",
    "host/search": "base host/read host/terms target",
    "host/terms": "base domain ir/code",
    "ir/cfg": "base",
    "ir/code": "base front/ptx front/source target",
    "ir/idioms": "ir/ssa",
    "ir/numbering": "domain ir/idioms ir/ssa",
    "ir/ssa": "base ir/cfg ir/code",
    "launches": "base check/result front/load front/ptx report",
    "lib": "check driver report",
    "nvcc": "base driver front/toolkit report",
    "opt": "base front/load front/ptx front/toolkit ir/code",
    "opt/cost": "base check check/advice ir/code ir/idioms opt opt/tune opt/widen target",
    "opt/tune": "base domain front/load front/ptx front/toolkit ir/code ir/idioms ir/numbering opt target",
    "opt/widen": "base check check/model front/ptx ir/code ir/idioms opt target",
    "probe": "base front/toolkit gpu report target",
    "record": "base ir/code",
    "report": "base check/result check/rules confirm fix/edit front/load front/ptx front/source host/search opt "
    "opt/cost opt/tune",
    "repro": "base check/replay front/load front/ptx front/source front/toolkit ir/code report target",
    "run": "base check/replay check/result emu/warp front/load front/ptx front/source front/toolkit ir/code "
    "report target",
    "target": "base",
    "watch": "base ir/code record",
}

# Replay confirms what these found, so a mistake of theirs must not be able to repeat itself there.
HIDDEN_FROM_REPLAY = {"check/search", "check/prove", "check/model", "ir/ssa"}


def source_files(pattern="*.[ch]"):
    return sorted(path.relative_to(SOURCES) for path in SOURCES.rglob(pattern))


def includes(path):
    """Leaves out the public header and generated text, which are not under src/."""
    headers = re.findall(r'^#\s*include "(.+)"', (SOURCES / path).read_text(), re.MULTILINE)
    return [Path(header) for header in headers if not header.startswith("cuwidth/") and not header.endswith(".inc")]


def folder_edges():
    """For each folder, the others that it includes, each with one #include that shows it."""
    edges = {str(path.parent): {} for path in source_files()}
    for path in source_files():
        for header in includes(path):
            if header.parent != path.parent:
                edges[str(path.parent)].setdefault(str(header.parent), f"{path} includes {header}")
    return edges


def routes_from(start, graph):
    """A shortest route to each node that can be reached, which includes `start` only if it lies on a cycle."""
    routes, queue = {}, [[start]]
    for route in queue:
        for node in sorted(graph.get(route[-1], ())):
            if node not in routes:
                routes[node] = [*route, node]
                queue.append(routes[node])
    return routes


def cycles(graph):
    """Each group of nodes that all reach each other, told by the labels of the edges inside it."""
    reached = {node: routes_from(node, graph) for node in graph}
    groups = {tuple(sorted(other for other in reached[node] if node in reached.get(other, ()))) for node in graph}
    return [
        "\n    ".join([", ".join(group), *(graph[a][b] for a in group for b in group if b in graph[a])])
        for group in sorted(groups - {()})
    ]


def without_nested(text, opener, closer):
    """The text with all that stands inside such brackets taken out."""
    depth, kept = 0, []
    for character in text:
        depth -= character == closer
        if not depth:
            kept.append(character)
        depth += character == opener
    return "".join(kept)


def preprocessed_headers():
    """Each header's own text with its macros expanded, since tables such as `OPS(X)` define names too."""
    headers = [SOURCES / path for path in source_files("*.h")]
    # The copies include nothing from outside src/, so that no toolkit is needed.
    with tempfile.TemporaryDirectory() as folder:
        for header in headers:
            copy = Path(folder) / header.relative_to(SOURCES)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(re.sub(r'(?m)^#\s*include (<.*|"cuwidth/.*|.*\.inc")', "", header.read_text()))
        unit = "".join(f'#include "{path}"\n' for path in source_files("*.h"))
        command = ["cc", "-E", "-dD", "-w", "-I.", "-x", "c", "-"]
        output = subprocess.run(command, input=unit, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout
    texts, current = defaultdict(str), ""
    for line in output.splitlines(keepends=True):
        if marker := re.match(r'# \d+ "(.*)"', line):
            current = os.path.normpath(marker[1])
        elif current.endswith(".h") and not os.path.isabs(current):
            texts[current] += line
    return texts


def defined_names(text):
    """The macros, tags, enum constants, typedefs, functions and variables of a preprocessed header."""
    names = set(re.findall(r"(?m)^#define (\w+)", text)) - set(re.findall(r"(?m)^#undef (\w+)", text))
    text = re.sub(r"""(?m)^#.*|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'""", "", text)
    names.update(re.findall(r"\b(?:struct|union|enum)\s+(\w+)\s*\{", text))
    for body in re.findall(r"\benum\s*\w*\s*\{([^}]*)\}", text):
        names.update(re.findall(r"(?:^|,)\s*(\w+)", without_nested(body, "(", ")")))
    text = re.sub(r"\(\s*\*\s*(\w+)\s*\)\s*\(", r" \1(", text)  # a pointer to a function reads like a function
    text = without_nested(without_nested(without_nested(text, "{", "}"), "(", ")"), "[", "]")
    text = re.sub(r"(__attribute__|_Static_assert|static_assert)\s*\(\)", "", text)
    text = re.sub(r"\b(struct|union|enum)\s*\w*\s*\{\}", " ", text)
    text = re.sub(r"\b(typedef\s+)?(struct|union)\s+(\w+)(\s+\3)?\s*;", ";", text)  # a forward declaration
    text = re.sub(r"=[^;]*", "", text)
    return names | set(re.findall(r"(\w+)\s*(?:\(\)|\[\]|[,;])", text))


def file_references(build):
    """For each C file, the others whose functions or variables its object uses, each with those names."""
    objects = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, words = Path(entry["file"]).resolve(), shlex.split(entry["command"])
        output = Path(entry["directory"]) / words[words.index("-o") + 1]
        if source.is_relative_to(SOURCES) and output.exists():
            objects.setdefault(source.relative_to(SOURCES), output)
    sources = {str(output): str(source) for source, output in objects.items()}
    listing = subprocess.run(["nm", "-APg", *sources], stdout=subprocess.PIPE, text=True, check=True).stdout
    symbols = [(sources[output], name, kind) for output, name, kind in re.findall(r"(?m)^(.+): (\S+) (\w)", listing)]
    owners = {name: source for source, name, kind in symbols if kind != "U"}
    references = {source: {} for source in sources.values()}
    for source, name, kind in symbols:
        if kind == "U" and name in owners:
            owner = owners[name]
            references[source][owner] = references[source].get(owner, f"{source} -> {owner}:") + f" {name}"
    return references


class LayersTest(unittest.TestCase):
    def assert_none(self, faults):
        if faults:
            self.fail("".join(f"\n  {fault}" for fault in faults))

    def test_includes_are_rooted_at_src(self):
        included = [(path, header) for path in source_files() for header in includes(path)]
        self.assertTrue(included)
        self.assert_none([f"{path} includes {header}" for path, header in included if not (SOURCES / header).exists()])

    def test_each_edge_is_listed(self):
        edges = folder_edges()
        self.assertEqual(sorted(edges), sorted(EDGES))
        self.assert_none(
            [shown for user in edges for used, shown in edges[user].items() if used not in EDGES[user].split()]
        )

    def test_each_listed_edge_is_used(self):
        edges = folder_edges()
        self.assert_none(
            [f"{user} -> {used}" for user in EDGES for used in EDGES[user].split() if used not in edges.get(user, ())]
        )

    def test_folders_form_no_cycle(self):
        self.assert_none(cycles(folder_edges()))

    def test_replay_is_independent_of_the_search_and_the_prover(self):
        edges = folder_edges()
        self.assertLessEqual(HIDDEN_FROM_REPLAY | {"check/replay"}, set(edges))
        routes = routes_from("check/replay", edges)
        self.assert_none([" -> ".join(routes[folder]) for folder in sorted(HIDDEN_FROM_REPLAY & set(routes))])

    def test_no_two_headers_define_one_name(self):
        headers = defaultdict(list)
        for header, text in preprocessed_headers().items():
            for name in defined_names(text):
                headers[name].append(header)
        for name in ("Arena", "arena_allocate", "LIST_PUSH", "DEPENDS_ON_CODE", "CAUSE_PRODUCT", "string_equals"):
            self.assertIn(name, headers)
        self.assert_none([f"{name}: {', '.join(found)}" for name, found in sorted(headers.items()) if found[1:]])

    def test_files_do_not_call_each_other_in_a_circle(self):
        references = file_references(Path(os.environ["CUWIDTH"]).parent)
        self.assertIn("base/arena.c", references["base/strings.c"])
        self.assert_none(cycles(references))


if __name__ == "__main__":
    if sys.argv[1:] == ["--edges"]:
        for folder, used in sorted(folder_edges().items()):
            lines = textwrap.wrap(" ".join(sorted(used)), 96) or [""]
            print(f'    "{folder}": "' + ' "\n    "'.join(lines) + '",')
    else:
        unittest.main()
