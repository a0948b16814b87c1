"""Answers the client's questions about functions, before any job runs."""

from __future__ import annotations

import inspect
import sys
import sysconfig
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pybridge.datatypes import DataType, DataTypes, Field
from pybridge.declaration import DeclaredFunction, entry_point, input_list
from pybridge.errors import install_advice
from pybridge.typeparser import from_pyflink
from pybridge.worker import loading, pyflink_names
from pybridge.worker.failures import Refusal, blaming

_NOT_LIBRARY = (
    "setup",
    "conftest",
    "noxfile",
    "__main__",
    "__MACOSX",
    "__pycache__",
    "test",
    "tests",
    "build",
)


def answer(question: dict[str, Any], shipped: str) -> dict[str, Any]:
    """``shipped`` is the folder under which the job's own files lie."""
    before = set(sys.modules)
    with blaming(question["name"]):
        if "inline" in question:
            return {"functions": [_inline(question)], "files": []}
        if "package" in question:
            functions = _package(Path(shipped, question["package"]))
        else:
            wanted = loading.import_function(question["module"], question["attribute"])
            if not pyflink_names.is_function(wanted):
                raise Refusal(_why_not(wanted))
            functions = _module(question["module"], question["attribute"], shipped)
    # The client may reuse this answer until one of these files, or one that it shipped, changes.
    files = {_file(name) for name in set(sys.modules) - before}
    files = {file for file in files if not file.startswith((sysconfig.get_path("stdlib"), sys.prefix))}
    files |= {_file(each["module"]) for each in functions}
    return {
        "functions": functions,
        "files": [file for file in files if file and not file.startswith(shipped)],
    }


def _file(module: str) -> str:
    return str(getattr(sys.modules.get(module), "__file__", None) or "")


def _why_not(value: Any) -> str:
    if isinstance(value, pyflink_names.Aggregate):
        return "aggregate functions run on PyFlink. " + install_advice("apache-flink")
    return f"it is a {type(value).__name__} that is not declared with udf or udtf."


def _module(name: str, wanted: str, shipped: str) -> list[dict[str, Any]]:
    """Describes the whole module, since a job often uses several of its functions."""
    module = sys.modules[name]
    functions = []
    for attribute, value in list(vars(module).items()):
        try:
            if pyflink_names.is_function(value):
                functions.append(_function(name, attribute, value))
        except Exception:
            if attribute == wanted:
                raise
    file = _file(name)
    if "." not in name and file.endswith(f"{name}.py") and not file.startswith(shipped):
        for function in functions:
            function["moduleSource"] = inspect.getsource(module)
    return functions


def _package(root: Path) -> list[dict[str, Any]]:
    found: dict[int, dict[str, Any]] = {}
    for name in _module_names(root):
        with blaming(name):
            module = loading.import_module(name)
            if not _file(name).startswith(str(root)):
                raise Refusal(f"the name {name} belongs to a module that Python has already loaded. Rename it.")
            for attribute, value in list(vars(module).items()):
                if not pyflink_names.is_function(value):
                    continue
                # A function that other modules import is listed once, where it is defined.
                is_home = getattr(getattr(value, "handler", None), "__module__", None) == name
                if id(value) not in found or (is_home and found[id(value)]["module"] != name):
                    found[id(value)] = _function(name, attribute, value)
    return list(found.values())


def _module_names(folder: Path, prefix: str = "") -> Iterator[str]:
    for path in sorted(folder.iterdir()):
        name = path.name if path.is_dir() else path.stem
        if name in _NOT_LIBRARY or name.startswith("test_") or "." in name or not name:
            continue
        if path.is_dir():
            if not (path / "pyvenv.cfg").exists():
                yield from _module_names(path, f"{prefix}{name}.")
        elif path.suffix == ".py" and (prefix or name != "__init__"):
            yield prefix[:-1] if name == "__init__" else prefix + name


def _inline(question: dict[str, Any]) -> dict[str, Any]:
    handler = loading.inline_handler(question["inline"])
    options, arity = question["options"], question["arity"]
    try:
        function = DeclaredFunction(handler, question["table"], "", **options)
    except (TypeError, ValueError) as error:
        raise Refusal(str(error)) from None
    signature = _signature(handler)
    try:
        if signature is not None:
            signature.bind(*range(arity))
    except TypeError:
        raise Refusal(
            f"it declares {arity} parameter{'' if arity == 1 else 's'}, but the handler is {function.name}{signature}."
        ) from None
    target = entry_point(handler)
    if not function.is_table and (inspect.isgeneratorfunction(target) or inspect.isasyncgenfunction(target)):
        raise Refusal(f"the handler {function.name} yields rows, so declare RETURNS TABLE (...).")
    return _declared(function)


def _signature(handler: Any) -> inspect.Signature | None:
    try:
        signature = inspect.signature(entry_point(handler))
    except (TypeError, ValueError):
        return None
    if inspect.isclass(handler) and inspect.isfunction(inspect.getattr_static(handler, "eval", None)):
        parameters = list(signature.parameters.values())
        if parameters and parameters[0].kind is not inspect.Parameter.VAR_POSITIONAL:
            return signature.replace(parameters=parameters[1:])
    return signature


def _function(module: str, attribute: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, DeclaredFunction):
        return {"module": module, "attribute": attribute, "sqlName": attribute, **_aggregate(value)}
    found = {
        "module": module,
        "attribute": attribute,
        "sqlName": value.given_name or attribute,
        **_declared(value),
    }
    return {**found, "name": attribute} if value.name in ("<lambda>", "partial", "eval") else found


def _declared(function: DeclaredFunction) -> dict[str, Any]:
    result = function.result_type
    if function.hides_column_names and isinstance(result, DataType):
        result = DataTypes.ROW(Field(f"f{i}", child) for i, child in enumerate(result.children))
    signature = _signature(function.handler)
    options = {key: getattr(function, key) for key in ("concurrency", "num_gpus", "gpu_type", "capacity", "timeout")}
    return {
        "name": function.name,
        "kind": "table" if function.is_table else "scalar",
        "async": function.is_async,
        "funcType": function.func_type,
        "deterministic": function.is_deterministic(),
        "inputTypes": None if function.input_types is None else list(map(str, function.input_types)),
        "resultType": str(result),
        "parameters": [
            ("*" if each.kind is each.VAR_POSITIONAL else "") + each.name
            for each in (signature.parameters.values() if signature else ())
        ],
        "options": {key: value for key, value in options.items() if value is not None},
    }


def _aggregate(wrapper: Any) -> dict[str, Any]:
    """An aggregate runs on PyFlink's own operators, which want its pickle."""
    import cloudpickle

    function = wrapper._func if hasattr(wrapper._func, "accumulate") else wrapper._create_delegate_function()
    result = _type_tree(wrapper._result_type)
    inputs = input_list(wrapper._input_types)
    is_pandas = wrapper._func_type == "pandas"
    return {
        "name": wrapper._name,
        "kind": "table aggregate" if wrapper._is_table_aggregate else "aggregate",
        "funcType": wrapper._func_type,
        "deterministic": wrapper._deterministic,
        "inputTypes": None if inputs is None else list(map(str, inputs)),
        "resultType": result,
        "accumulatorType": f"ARRAY<{result}>" if is_pandas else _type_tree(wrapper._accumulator_type),
        "pickle": b64encode(cloudpickle.dumps(function)).decode(),
    }


def _type_tree(source: Any) -> Any:
    """SQL text, except for state views and the rows that hold them, which have none."""
    kind = type(source).__name__
    if kind == "ListViewType":
        return {"list": _type_tree(source._element_type)}
    if kind == "MapViewType":
        return {"key": _type_tree(source._key_type), "value": _type_tree(source._value_type)}
    if kind == "RowType":
        fields = {field.name: _type_tree(field.data_type) for field in source.fields}
        if not all(isinstance(each, str) for each in fields.values()):
            return {"fields": fields}
    return source if isinstance(source, str) else str(from_pyflink(source))
