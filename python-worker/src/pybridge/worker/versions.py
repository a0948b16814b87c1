"""Tells whether requirements are met already, so that nothing has to be installed."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import Any


def are_present(requirements: Sequence[str], path: list[str]) -> bool:
    """In doubt they are not, and pip has the last word."""
    if not requirements:
        return True
    try:
        # Without pip, nothing could be installed either.
        parse = importlib.import_module("pip._vendor.packaging.requirements").Requirement
        return all(_is_met(parse(each), "", path, set()) for each in requirements)
    except (ImportError, ValueError):
        return False


def versions_in(path: list[str]) -> str:
    """What is installed there, as a file of constraints."""
    from importlib import metadata

    return "\n".join(sorted(f"{each.metadata['Name']}=={each.version}" for each in metadata.distributions(path=path)))


def _is_met(requirement: Any, extra: str, path: list[str], seen: set[tuple[str, str]]) -> bool:
    from importlib import metadata  # It is slow to import, and most workers have no requirements.

    if requirement.marker and not requirement.marker.evaluate({"extra": extra}):
        return True
    found = next(iter(metadata.distributions(name=requirement.name, path=path)), None)
    if found is None or requirement.url or not requirement.specifier.contains(found.version, prereleases=True):
        return False
    for own_extra in ("", *requirement.extras):
        if (requirement.name, own_extra) not in seen:
            seen.add((requirement.name, own_extra))
            if not all(_is_met(type(requirement)(each), own_extra, path, seen) for each in found.requires or ()):
                return False
    return True
