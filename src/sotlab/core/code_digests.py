"""Digests of modules and of all that they import. Comments and docstrings do not count."""

import ast
import hashlib
import os
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import cache_from_source, find_spec, resolve_name
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from sotlab.core.digests import file_digest, stamp, text_digest

# Beside Python's own, these only configure, check, lock, download, draw or log.
_IDLE_LIBRARIES = sys.stdlib_module_names | {
    *("filelock", "huggingface_hub", "hydra", "jinja2", "matplotlib", "omegaconf", "pydantic"),
    *("rich", "tqdm", "wandb", "wandb_workspaces", "yaml"),
}
_DISTRIBUTIONS = {"cv2": "opencv-python-headless", "PIL": "pillow"}
_IDLE_CODE = "sotlab.report"
_LIBRARY = re.compile(r"[\\/](site|dist)-packages[\\/]")
_PYTHON = sysconfig.get_path("stdlib")
_OWN_STAMP = str(stamp(__file__))


class _Source(NamedTuple):
    digest: str
    imports: set[str]


def code_digest(*modules: str) -> str:
    """Digest the modules' code, that of their imports, and the versions of their libraries."""
    sources, versions = trace_code(*modules)
    return text_digest(f"{name} {one}" for name, one in sorted((sources | versions).items()))


def trace_code(*modules: str) -> tuple[dict[str, str], dict[str, str]]:
    """Follow the modules' imports. Return each module's digest, and each library's version.

    An installed package is a library, unless it is sotlab or holds one of `modules`.
    """
    own = {"sotlab", *(name.partition(".")[0] for name in modules)}
    sources: dict[str, str] = {}
    versions: dict[str, str] = {}
    waiting, seen = set(modules), set()
    while waiting:
        seen.add(name := waiting.pop())
        package = name.partition(".")[0]
        if package in _IDLE_LIBRARIES or name.startswith(_IDLE_CODE):
            continue
        if package not in own and _is_library(package):
            versions[package] = _version(package)
        elif (spec := _find(name)) and spec.has_location:
            sources[name], imports = _source(spec)
            # A package's own code runs on import too. sotlab's only lists its public names.
            parents = {name.rpartition(".")[0]} - {"", "sotlab"}
            waiting |= (imports | parents) - seen
    return sources, versions


def _find(name: str) -> ModuleSpec | None:
    """Find a module without importing it or its package."""
    if spec := getattr(sys.modules.get(name), "__spec__", None):
        return spec  # type: ignore[no-any-return]
    if not (parent := name.rpartition(".")[0]):
        with suppress(ValueError):  # A script that runs as __main__ has no spec.
            return find_spec(name)
    elif (package := _find(parent)) and package.submodule_search_locations:
        with suppress(KeyError):  # A namespace package needs its parent to have been imported.
            return PathFinder.find_spec(name, list(package.submodule_search_locations))
    return None


def _is_library(package: str) -> bool:
    spec = _find(package)
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return any(_LIBRARY.search(str(place)) for place in places)


@cache
def _version(package: str) -> str:
    """Leave out a build's suffix, as in 2.1+cpu, since a run may move to other devices."""
    try:
        versions = [metadata.version(_DISTRIBUTIONS.get(package, package))]
    except metadata.PackageNotFoundError:  # Finding its distribution means reading all of them.
        versions = [metadata.version(one) for one in sorted(_distributions().get(package, []))]
    return " ".join(one.partition("+")[0] for one in versions)


_distributions = cache(metadata.packages_distributions)


def loaded_files() -> dict[str, str]:
    """Digest the user's modules that this process has imported, by whatever means, by file."""
    modules = [
        one
        for name, one in list(sys.modules.items())
        if name.partition(".")[0] not in ("sotlab", "__main__", "__mp_main__")
    ]
    files = {one: vars(one).get("__file__") for one in modules if isinstance(one, ModuleType)}
    return {
        file: _loaded_source(module, file).digest
        for module, file in files.items()
        if isinstance(file, str)
        and not (_LIBRARY.search(file) or file.startswith(_PYTHON))
        and os.path.isfile(file)
    }


def edited_files(digests: Mapping[str, str]) -> list[str]:
    """List the files from `loaded_files` that still exist and have changed."""
    return [
        file
        for file, digest in digests.items()
        if os.path.isfile(file) and _read_source(file, None).digest != digest
    ]


def _source(spec: ModuleSpec) -> _Source:
    module, file = sys.modules.get(spec.name), str(spec.origin)
    return _loaded_source(module, file) if module else _read_source(file, spec.parent)


@cache
def _loaded_source(module: ModuleType, file: str) -> _Source:
    """Read a module once, since an edit during a sweep does not reach the code that runs."""
    return _read_source(file, module.__package__)


def _read_source(file: str, package: str | None) -> _Source:
    """Parse a file, unless the result for this very content is kept beside its bytecode."""
    try:
        content = Path(file).read_bytes()
    except OSError:  # It lies in an archive.
        return _Source("", set())
    key = text_digest([hashlib.sha256(content).hexdigest(), str(package), sys.version, _OWN_STAMP])
    kept = Path(cache_from_source(file)).with_suffix(".digest")
    with suppress(OSError, ValueError):
        kept_key, digest, *imports, end = kept.read_text(encoding="utf-8").split()
        if kept_key == end == key:  # The second copy shows that the file is whole.
            return _Source(digest, set(imports))
    try:
        source = _parsed(ast.parse(content), package)
    except (SyntaxError, ValueError):  # It is compiled code, or a module that nothing has run.
        return _Source(file_digest(Path(file)), set())
    with suppress(OSError):  # Where Python keeps no bytecode, there is no folder either.
        text = " ".join([key, source.digest, *sorted(source.imports), key])
        kept.write_text(text, encoding="utf-8")
    return source


def _parsed(tree: ast.Module, package: str | None) -> _Source:
    imports: set[str] = set()
    for node in _statements_in(tree):
        with suppress(ImportError):  # A relative import may lead out of its package.
            imports |= {resolve_name(name, package) for name in _imported_by(node)}
    return _Source(text_digest([ast.dump(tree)]), imports)


def _statements_in(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the statements at every depth, and remove the docstrings from among them."""
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        if block := getattr(node, field, None):
            block[:] = (one for one in block if not _is_docstring(one))
            for statement in block:
                yield statement
                yield from _statements_in(statement)


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _imported_by(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            yield (base := "." * level + (module or ""))
            # What is imported from a package may itself be a module.
            yield from (f"{base}{'.' if module else ''}{alias.name}" for alias in names)
