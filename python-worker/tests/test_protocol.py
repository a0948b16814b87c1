"""Holds the worker's messages to the golden files, which Java's tests read too."""

import json
import struct
import typing
from pathlib import Path

import pytest

from pybridge.worker import protocol

GOLDEN = Path(__file__).with_name("protocol")
JSON_MESSAGES = sorted(file.stem for file in GOLDEN.iterdir() if file.stem != "Results")


def fields_of(message):
    """Those that are set, as pairs of a class and a name, in all that the message holds."""
    if isinstance(message, list):
        return {field for each in message for field in fields_of(each)}
    found = {name: value for name, value in getattr(message, "_asdict", dict)().items() if value is not None}
    return {(type(message).__name__, name) for name in found} | fields_of(list(found.values()))


@pytest.mark.parametrize("name", JSON_MESSAGES)
def test_a_golden_file_is_read_and_written_back(name):
    text = (GOLDEN / f"{name}.json").read_bytes()
    assert json.loads(protocol.encode(protocol.decode(getattr(protocol, name), text))) == json.loads(text)


def test_the_golden_files_have_every_field():
    messages = [
        protocol.decode(getattr(protocol, name), (GOLDEN / f"{name}.json").read_bytes()) for name in JSON_MESSAGES
    ]
    classes = [each for each in vars(protocol).values() if hasattr(each, "_fields") and each is not protocol.Results]
    declared = {(each.__name__, name) for each in classes for name in typing.get_type_hints(each)}
    # Only a worker pool sets it.
    assert declared - fields_of(messages) == {("Launch", "home")}


def test_results():
    parts = protocol.Results(b"\xff" * 4, struct.pack("<2i", 1, 3), 2, 1000).parts()
    assert {name: data.hex() for name, data in parts.items()} == json.loads((GOLDEN / "Results.json").read_text())
