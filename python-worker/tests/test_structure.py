import ast
import graphlib
from pathlib import Path

import pybridge

SOURCE = Path(pybridge.__file__).parent.parent


def test_no_import_goes_in_a_circle():
    """Imports inside functions count too."""
    files = {
        ".".join(f.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): f for f in SOURCE.rglob("*.py")
    }
    graph = {}
    for module, file in files.items():
        graph[module] = set()
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                graph[module] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                parts = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[module] |= {part if part in files else node.module for part in parts}
    assert "pybridge.local" in graph["pybridge.declaration"]
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= files.keys()
