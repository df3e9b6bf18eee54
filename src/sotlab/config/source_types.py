"""Reads a component's parameters from its source, since importing it may take seconds.

This serves only to refuse a mistake early. Whatever cannot be told here is checked when the
component is built.
"""

import ast
import builtins
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_LIGHT_MODULES = ("typing", "pathlib", "pydantic", "sotlab.core.settings", "sotlab.methods.scales")
_CHECKING_DECORATORS = ("checked", "configured")


@cache
def parameters_in_source(target: str) -> dict[str, Any] | None:
    """Return the type to which each parameter is held, or None if the target is not sotlab's.

    The type is `Any` if nothing checks it, or if only a heavy import could tell.
    """
    module, _, name = target.rpartition(".")
    found = _definition(module, name)
    if found is None or not isinstance(node := found[1], ast.ClassDef | ast.FunctionDef):
        return None
    module, body = found[0], node.body if isinstance(node, ast.ClassDef) else [node]
    functions = [one for one in body if isinstance(one, ast.FunctionDef)]
    function = next((one for one in functions if one.name in ("__init__", node.name)), None)
    if function:
        annotations = {
            one.arg: one.annotation for one in (*function.args.args, *function.args.kwonlyargs)
        }
    else:  # A dataclass's fields are its parameters.
        fields = (one for one in body if isinstance(one, ast.AnnAssign) and node.decorator_list)
        annotations = {ast.unparse(one.target): one.annotation for one in fields}
    decorators = map(ast.unparse, (function or node).decorator_list)
    is_checked = any(one.startswith(_CHECKING_DECORATORS) for one in decorators)
    own = {key: _type_of(one, module) if is_checked else Any for key, one in annotations.items()}
    passes_on = bool(function.args.kwarg) if function else not node.decorator_list
    for base in node.bases if isinstance(node, ast.ClassDef) and passes_on else ():
        own = (parameters_in_source(f"{module}.{ast.unparse(base)}") or {}) | own
    return own


def switches_in_source(target: str) -> Any:
    """Return the SWITCHES of the target's module, for `switched_off`. Most have none."""
    with suppress(NameError):
        return _named(target.rpartition(".")[0], "SWITCHES")
    return {}


def _type_of(annotation: ast.expr | None, module: str) -> Any:
    with suppress(NameError):
        return _value_of(annotation, module) if annotation else Any
    return Any


def _value_of(expression: ast.expr, module: str) -> Any:
    """Evaluate an expression of sotlab's own source. A name that is out of reach is a NameError."""
    names = {one.id for one in ast.walk(expression) if isinstance(one, ast.Name)}
    values = {name: _named(module, name) for name in names}
    return eval(compile(ast.Expression(expression), module, "eval"), values)


def _named(module: str, name: str) -> Any:
    match _definition(module, name):
        case (home, ast.Assign(value=value)):
            return _value_of(value, home)
        case (_, ast.ImportFrom(module=str() as source)) if source in _LIGHT_MODULES:
            return getattr(import_module(source), name)
        case None if hasattr(builtins, name):
            return getattr(builtins, name)
    raise NameError(name)


def _definition(module: str, name: str) -> tuple[str, ast.stmt] | None:
    """Find the statement that binds a name, and its module, through sotlab's own imports."""
    match statement := _statements(module).get(name):
        case ast.ImportFrom(module=str() as source) if source not in _LIGHT_MODULES:
            return _definition(source, name) or (module, statement)
    return (module, statement) if statement else None


@cache
def _statements(module: str) -> dict[str, ast.stmt]:
    """Return the top-level statements of one of sotlab's modules, by the names that they bind."""
    statements: dict[str, ast.stmt] = {}
    with suppress(ImportError):
        spec = find_spec(module) if module.startswith("sotlab.") else None
        for node in ast.parse(Path(spec.origin).read_bytes()).body if spec and spec.origin else ():
            match node:
                case ast.ClassDef(name=name) | ast.FunctionDef(name=name):
                    statements[name] = node
                case ast.Assign(targets=[ast.Name(id=name)]):
                    statements[name] = node
                case ast.ImportFrom(names=names):
                    statements |= {one.name: node for one in names if not one.asname}
    return statements
