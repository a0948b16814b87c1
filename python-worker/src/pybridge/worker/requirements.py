"""Installs ``python.requirements`` once per machine, interpreter and content.

An entry of the cache is a folder that appears whole, by renaming. Beside it are two lock files: one that an
installer holds alone, and one that all users of the entry share, which keeps it from being evicted.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import shutil
import site
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from pybridge.worker.protocol import Requirements

MAX_ENTRIES = 8
_ATTEMPTS = 3
_FILE_COUNT = "file-count"


class InstallError(Exception):
    pass


class Installation(NamedTuple):
    prefix: str
    # The folders to import from.
    path: list[str]


def installed(requirements: Requirements, home: str = "") -> Installation:
    """It stays in place while this process lives."""
    file, wheels, directory = (
        each and os.path.join(home, each) for each in (requirements.file, requirements.wheels, requirements.directory)
    )
    assert file is not None
    root = _private(Path(requirements.cache or Path(tempfile.gettempdir(), f"pybridge-cache-{os.getuid()}")).absolute())
    entry = root / _digest(Path(file), wheels, requirements.directory_digest)
    _lock(entry.with_suffix(".use"), fcntl.LOCK_SH)
    installing = _lock(entry.with_suffix(".install"), fcntl.LOCK_EX)
    try:
        if not _is_whole(entry):
            _install(file, wheels, directory, entry, installing)
            _evict(root)
    finally:
        os.close(installing)
    os.utime(entry)
    before = list(sys.path)
    for layout in ("lib*/python*/*-packages", "local/lib/python*/*-packages"):  # The second is Debian's.
        for folder in entry.glob(layout):
            site.addsitedir(str(folder))  # Follows .pth files.
    added, sys.path[:] = sys.path[len(before) :], before
    return Installation(str(entry), added)


def _file_count(entry: Path) -> int:
    return sum(len(files) for folder, _, files in os.walk(entry) if not folder.endswith("__pycache__"))


def _is_whole(entry: Path) -> bool:
    """A cleaner of the temporary folder removes old files one by one."""
    try:
        return _file_count(entry) > int((entry / _FILE_COUNT).read_text())
    except FileNotFoundError:
        return False


def _private(root: Path) -> Path:
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = root.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise InstallError(
            f"The cache {root} must be a folder that only its user can open. "
            "Run chmod 700 on it, or set python.bridge.cache-dir to another."
        )
    return root


def _digest(requirements: Path, wheels: str | None, more: str | None = None) -> str:
    digest = hashlib.sha256(repr((sys.executable, sys.version, requirements.read_bytes(), more)).encode())
    for wheel in sorted(filter(Path.is_file, Path(wheels).iterdir())) if wheels else ():
        digest.update(os.fsencode(wheel.name))
        with wheel.open("rb") as content:
            while block := content.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()[:32]


def _lock(path: Path, mode: int) -> int:
    while True:
        descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(descriptor, mode)
            # An eviction may have removed the file while we waited.
            with contextlib.suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(descriptor), path.stat()):
                    return descriptor
        except OSError:
            os.close(descriptor)
            raise
        os.close(descriptor)


def _install(requirements: str, wheels: str | None, directory: str | None, entry: Path, lock: int) -> None:
    partial = entry.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    command = [sys.executable, "-m", "pip", "install", "--ignore-installed", "--disable-pip-version-check"]
    command += ["--no-warn-script-location", "--prefix", str(partial), "--requirement", requirements]
    if wheels:
        command += ["--no-index", "--find-links", wheels]
    # pip inherits the lock, so that an installer which outlives us cannot meet the next one.
    for _ in range(_ATTEMPTS):
        done = subprocess.run(command, cwd=directory, capture_output=True, text=True, errors="replace", pass_fds=[lock])
        if not done.returncode:
            break
    else:
        shutil.rmtree(partial)
        reason = "\n".join(done.stderr.strip().splitlines()[-20:])
        raise InstallError(f"{sys.executable} could not install python.requirements:\n{reason}")
    (partial / _FILE_COUNT).write_text(str(_file_count(partial)))
    shutil.rmtree(entry, ignore_errors=True)
    partial.rename(entry)


def _evict(root: Path) -> None:
    def last_use(lock: Path) -> float:
        try:
            return lock.with_suffix("").stat().st_mtime
        except FileNotFoundError:
            return 0

    for lock in sorted(root.glob("*.use"), key=last_use, reverse=True)[MAX_ENTRIES:]:
        try:
            descriptor = _lock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            continue
        partial = lock.with_suffix(".partial")
        with contextlib.suppress(FileNotFoundError):
            lock.with_suffix("").rename(partial)
        shutil.rmtree(partial, ignore_errors=True)
        lock.with_suffix(".install").unlink(missing_ok=True)
        lock.unlink()
        os.close(descriptor)
