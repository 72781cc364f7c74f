"""Each folder under src/ includes only the folders that it builds on."""

import re
import unittest
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src"

# A folder may also include whatever these build on.
BUILDS_ON = {
    "base": [],
    "ptx": ["base"],
    "toolkit": ["base"],
    "gpu": ["base"],
    "load": ["ptx", "toolkit"],
    "code": ["ptx"],
    "emu": ["code"],
    "grid": ["emu"],
    "ssa": ["code"],
    "analysis": ["ssa"],
    "rewrite": ["analysis"],
    "check": ["load", "rewrite", "emu"],
    "cost": ["check"],
    "probe": ["toolkit", "gpu"],
    "tune": ["cost"],
    "witness": ["check"],
    "confirm": ["witness", "gpu"],
    "syntax": ["base"],
    "edit": ["syntax"],
    "report": ["tune", "probe", "edit"],
    "api": ["report", "confirm"],
    "run": ["grid", "report", "witness"],
    "compare": ["run", "gpu"],
    "cudart": ["compare"],
    "launcher": ["api"],
    "fix": ["api"],
    "cli": ["launcher", "compare", "fix"],
}


def allowed(folder):
    return {folder}.union(*(allowed(below) for below in BUILDS_ON[folder]))


def includes():
    for path in sorted(SOURCES.glob("*/*.[ch]")):
        for header in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
            is_generated = header.endswith(".inc")
            if not header.startswith("cuwidth/") and not is_generated:
                yield path.relative_to(SOURCES), Path(header)


class LayersTest(unittest.TestCase):
    def test_includes_point_downwards(self):
        found = list(includes())
        self.assertTrue(found)
        upwards = [
            f"{path} includes {header}"
            for path, header in found
            if (SOURCES / header).exists() and header.parts[0] not in allowed(path.parts[0])
        ]
        self.assertEqual(upwards, [])

    def test_includes_are_rooted_at_src(self):
        relative = [f"{path} includes {header}" for path, header in includes() if header.parts[0] not in BUILDS_ON]
        self.assertEqual(relative, [])


if __name__ == "__main__":
    unittest.main()
