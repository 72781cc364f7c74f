"""Compiles Triton's kernels as far as PTX, through the cache.

The front end is Python and runs in the caller's thread, where its errors belong. The later stages release the GIL, and
run in a pool.
"""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import json
import os
import re
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import triton
from triton._C import libtriton
from triton.compiler.compiler import make_backend

from ..rebuild import recipe
from .cache import Cache
from .patches import Patches
from .stores import written_parameters

_FORMAT = 2
_FACTS = "build.json"
# `num_stages` only pipelines loops, so a kernel without one has a single build, with Triton's default.
_LOOP = re.compile(r"scf\.for|scf\.while|cf\.br")
_STAGES = 3


class Build(NamedTuple):
    ptx: Path
    metadata: dict[str, Any]  # Triton's own, with `name`, `num_warps` and `shared`
    parameter_bytes: list[int]
    written: list[int]  # the positions of the IR's parameters that it may write through


class CompileFailure(Exception):
    """Triton could not compile a build, in this run or an earlier one."""


def _parameter_bytes(ptx: str) -> list[int]:
    signature = ptx.partition(".visible .entry")[2].partition(")")[0]
    parameters = re.findall(r"\.param\s[^,]*?\.[a-z]+(\d+)\s[^,\[]*(?:\[(\d+)\])?", signature)
    return [max(int(bits) // 8, 1) * int(length or 1) for bits, length in parameters]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _reason(error: BaseException) -> str:
    """Triton wraps an error once for each call that led to it, and puts source lines before its message."""
    while error.__cause__:
        error = error.__cause__
    return (str(error).strip() or type(error).__name__).splitlines()[-1]


class Compiler:
    def __init__(self, target: Any, cache: Cache) -> None:
        self.target = target
        self._backend = make_backend(target)
        self._cache = cache
        self._process = os.getpid()
        # Triton's own key reads all of its library, which would be most of a second run's time.
        library = os.stat(libtriton.__file__)
        self._identity = (_FORMAT, triton.__version__, libtriton.__file__, library.st_size, library.st_mtime_ns, target)
        is_thread_safe = importlib.util.find_spec("triton.runtime._async_compile") is not None
        self._pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)) if is_thread_safe else 1)
        self._builds: dict[str, Future[Build]] = {}
        # LLVM's optimiser drops the line of a product that it hoists, and turns others into loop counters.
        self._patches = Patches()
        self._patches.set_variable("DISABLE_LLVM_OPT", "1")

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._patches.close()
        self._cache.trim()

    def compile(self, source: Any, settings: dict[str, Any], *, is_optional: bool = False) -> Future[Build]:
        """Compiles an ASTSource, which holds the function, its signature, its constexprs and its attributes.

        The front end's error is raised here. That of an optional build is kept, and raised by the future.
        """
        if os.getpid() != self._process:  # which has none of the pool's threads
            raise RuntimeError("cuwidth cannot record the kernels of a forked process")
        options = self._options(source, settings)
        key = self._key(source, options.hash())
        if key not in self._builds:
            facts = self._cached_facts(key, is_optional) or self._start(key, source, options, is_optional)
            if "has_no_loop" in facts:
                self._builds[key] = self.compile(source, {**settings, "num_stages": _STAGES}, is_optional=is_optional)
            elif facts:
                self._builds[key] = self._pool.submit(self._build_of, key, facts)
        return self._builds[key]

    def accepts(self, source: Any, settings: dict[str, Any]) -> bool:
        """Whether the front end does, which is where types are checked."""
        options = self._options(source, settings)
        key = self._key(source, "accepts")  # warps and stages change no type
        facts = self._cached_facts(key, may_have_failed=True)
        if facts is None:
            facts = {"digests": {}}
            try:
                self._front_end(source, options)
            except Exception as error:
                facts["failure"] = _reason(error)
            self._cache.put(key, {_FACTS: json.dumps(facts)})
        return "failure" not in facts

    def _options(self, source: Any, settings: dict[str, Any]) -> Any:
        """A cap on registers is ptxas's business, so configurations that differ only in it share a build."""
        return self._backend.parse_options({**settings, **source.parse_options(), "maxnreg": None})

    def _key(self, source: Any, variant: str) -> str:
        """The PTX names the source file, which Triton's own key leaves out."""
        parts = (source.hash(), source.signature, source.fn.fn.__code__.co_filename, variant)
        return _digest(repr((self._identity, parts, libtriton.get_cache_invalidating_env_vars())).encode())

    def _start(self, key: str, source: Any, options: Any, is_optional: bool) -> dict[str, Any]:
        """Runs the front end. Returns the facts that it settles, or none if the back end has taken over."""
        facts: dict[str, Any]
        try:
            module, context = self._front_end(source, options)
        except Exception as error:
            if not is_optional:
                raise
            facts = {"failure": _reason(error), "digests": {}}
        else:
            if options.num_stages == _STAGES or _LOOP.search(str(module)):
                ingredients = recipe.Ingredients(source, vars(options), self.target)
                stored = recipe.recipe_text(ingredients, module.get_entry_func_name())
                self._builds[key] = self._pool.submit(self._back_end, key, source, options, module, context, stored)
                return {}
            facts = {"has_no_loop": True, "digests": {}}
        self._cache.put(key, {_FACTS: json.dumps(facts)})
        return facts

    def _front_end(self, source: Any, options: Any) -> tuple[Any, Any]:
        context = libtriton.ir.context()
        libtriton.ir.load_dialects(context)
        self._backend.load_dialects(context)
        arguments = (
            options,
            self._backend.get_codegen_implementation(options),
            self._backend.get_module_map(),
            context,
        )
        takes_target = "target" in source.make_ir.__code__.co_varnames  # from Triton 3.5
        return source.make_ir(*((self.target, *arguments) if takes_target else arguments)), context

    def _back_end(self, key: str, source: Any, options: Any, module: Any, context: Any, stored: str | None) -> Build:
        """`context` owns the module's memory, so it must live until this returns."""
        stages: dict[str, Any] = {}
        self._backend.add_stages(stages, options, source.language)
        del stages["cubin"]
        metadata = {"hash": key, "target": self.target, **vars(options)}
        ir_stage = "ttir" if "ttir" in stages else "ttgir"  # Gluon has no Triton IR
        for stage, lower in stages.items():
            module = lower(module, metadata)
            if stage == ir_stage:
                ir = str(module)
        stem = metadata["name"][:150]
        files = {f"{stem}.ptx": module, f"{stem}.{ir_stage}": ir}
        if stored:
            files[stem + recipe.EXTENSION] = stored
        facts = {
            "ptx": f"{stem}.ptx",
            "metadata": metadata,
            "parameter_bytes": _parameter_bytes(module),
            "written": written_parameters(ir),
            "digests": {name: _digest(text.encode()) for name, text in files.items()},
        }
        text = json.dumps(facts, default=vars)
        self._cache.put(key, {**files, _FACTS: text})
        return self._build_of(key, json.loads(text))

    def _cached_facts(self, key: str, may_have_failed: bool) -> dict[str, Any] | None:
        folder = self._cache.entry(key)
        if not folder.exists():
            return None
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):  # a damaged entry
            facts: dict[str, Any] = json.loads((folder / _FACTS).read_bytes())
            is_whole = all(_digest((folder / name).read_bytes()) == digest for name, digest in facts["digests"].items())
            if is_whole and (may_have_failed or "failure" not in facts):
                return facts
        self._cache.remove(key)
        return None

    def _build_of(self, key: str, facts: dict[str, Any]) -> Build:
        if "failure" in facts:
            raise CompileFailure(facts["failure"])
        ptx = self._cache.entry(key) / facts["ptx"]
        return Build(ptx, facts["metadata"], facts["parameter_bytes"], facts["written"])
