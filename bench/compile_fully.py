"""Prints the seconds of processor time that Triton takes for the builds in a folder, ptxas included and imports not."""

import os
import sys
from pathlib import Path

import triton
from cuwidth.rebuild.recipe import EXTENSION, read_recipe

folder = Path(sys.argv[1])
builds = [read_recipe(recipe, copies=folder) for recipe in sorted(folder.glob(f"*/*{EXTENSION}"))]
start = sum(os.times()[:4])
for source, settings, target in builds:
    triton.compile(source, target, settings)
print(len(builds), sum(os.times()[:4]) - start)
