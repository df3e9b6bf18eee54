"""Digests of modules and of all that they import. Comments and docstrings do not count."""

import ast
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from sotlab.core.digests import file_digest, text_digest

# These only configure, check, lock, download, draw or log.
_IDLE_LIBRARIES = {
    *("filelock", "huggingface_hub", "hydra", "jinja2", "matplotlib", "omegaconf", "pydantic"),
    *("rich", "tqdm", "wandb", "yaml"),
}
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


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
        if package in sys.stdlib_module_names | _IDLE_LIBRARIES:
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
    return any(_LIBRARY_FOLDERS & set(Path(place).parts) for place in places)


def _version(package: str) -> str:
    """Leave out a build's suffix, as in 2.1+cpu, since a run may move to other devices."""
    names = sorted(_distributions().get(package, []))
    return " ".join(metadata.version(name).partition("+")[0] for name in names)


_distributions = cache(metadata.packages_distributions)


def _source(spec: ModuleSpec) -> _Source:
    module = sys.modules.get(spec.name)
    return _loaded_source(module) if module else _read_source(spec)


@cache
def _loaded_source(module: ModuleType) -> _Source:
    """A module is read once, since an edit during a sweep does not reach the code that runs."""
    assert module.__spec__
    digest, imports = _read_source(module.__spec__)
    if module.__name__.partition(".")[0] == "sotlab":
        return _Source(digest, imports)
    # A plug-in may import by a computed name, or straight from a file.
    held = [one for one in vars(module).values() if inspect.ismodule(one)]
    held = [one for one in held if not one.__name__.startswith(f"{module.__name__}.")]
    unlisted = [one.__spec__ for one in held if one.__name__ not in sys.modules and one.__spec__]
    files = [_read_source(spec).digest for spec in unlisted if spec.has_location]
    return _Source(" ".join([digest, *files]), imports | {one.__name__ for one in held})


def _read_source(spec: ModuleSpec) -> _Source:
    path = Path(str(spec.origin))
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # It is compiled code, or a module that nothing has run.
        return _Source(file_digest(path), set())
    except OSError:  # It lies in an archive.
        return _Source("", set())
    imports: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = (one for one in body if not _is_docstring(one))
        with suppress(ImportError):  # A relative import may lead out of its package.
            imports |= {resolve_name(name, spec.parent) for name in _imported_by(node)}
    return _Source(text_digest([ast.dump(tree)]), imports)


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
        case ast.Call(
            func=ast.Name(id=function) | ast.Attribute(attr=function),
            args=[ast.Constant(value=str(name)), *_],
        ) if function in ("import_module", "__import__") and name:
            yield name
