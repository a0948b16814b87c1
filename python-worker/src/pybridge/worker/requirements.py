"""Installs ``python.requirements`` and the libraries that functions declare, once per machine, interpreter and content.

An entry of the cache is a folder that appears whole, by renaming. Beside it are two lock files: one that an
installer holds alone, and one that all users of the entry share, which keeps it from being evicted.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import importlib.util
import os
import re
import shlex
import shutil
import site
import subprocess
import sys
import tempfile
from collections import deque
from pathlib import Path
from typing import NamedTuple

from pybridge.worker.protocol import Requirements
from pybridge.worker.versions import are_present, versions_in

MAX_ENTRIES = 16
_ATTEMPTS = 3
# Those with requirements of their own. Recent versions of pyarrow refuse numpy 1, but do not tell pip so.
_WORKER_NEEDS = {"grpc": "grpcio>=1.49.1", "pyarrow": "pyarrow>=11"}
_FILE_COUNT = "file-count"


class InstallError(Exception):
    def __str__(self) -> str:
        return _without_passwords(super().__str__())


class Installation(NamedTuple):
    prefix: str
    # The folders to import from.
    path: list[str]
    # Whether it has libraries that functions declare.
    is_declared: bool


def installed(requirements: Requirements, home: str = "") -> Installation | None:
    """It stays in place while this process lives. None if the interpreter has all that is needed."""
    file, wheels, directory = (
        each and os.path.join(home, each) for each in (requirements.file, requirements.wheels, requirements.directory)
    )
    links = requirements.find_links
    links = os.path.abspath(links) if links and "://" not in links else links
    wanted = requirements._replace(file=file, wheels=wheels, directory=directory, find_links=links)
    jobs = _cached(wanted._replace(declared=None, find_links=None)) if file else None
    if are_present(_libraries(wanted), [*(jobs.path if jobs else ()), *sys.path]):
        return jobs
    if jobs and file and b"--hash" in Path(file).read_bytes():
        # pip would want hashes for all. Such a file pins every version, so those are kept to instead.
        pins = versions_in(jobs.path)
        own = _cached(wanted._replace(file=None, wheels=None, find_links=links or wheels), pins)
        return jobs._replace(path=[*jobs.path, *own.path], is_declared=True)
    # In one run with the job's, so that pip finds versions which suit both, or says that there are none.
    return _cached(wanted)


def _libraries(wanted: Requirements) -> list[str]:
    return sorted({each for libraries in (wanted.declared or {}).values() for each in libraries})


def _cached(wanted: Requirements, pins: str = "") -> Installation:
    root = _private(Path(wanted.cache or Path(tempfile.gettempdir(), f"pybridge-cache-{os.getuid()}")).absolute())
    entry = root / _digest(wanted, pins)
    _lock(entry.with_suffix(".use"), fcntl.LOCK_SH)
    installing = _lock(entry.with_suffix(".install"), fcntl.LOCK_EX)
    try:
        if not _is_whole(entry):
            _install(wanted, pins, entry, installing)
            _evict(root)
    finally:
        os.close(installing)
    os.utime(entry)
    before = list(sys.path)
    for folder in _folders(entry):
        site.addsitedir(str(folder))  # Follows .pth files.
    added, sys.path[:] = sys.path[len(before) :], before
    return Installation(str(entry), added, bool(wanted.declared))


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


def _digest(wanted: Requirements, pins: str = "") -> str:
    text = Path(wanted.file).read_bytes() if wanted.file else None
    parts = (sys.executable, sys.version, text, wanted.directory_digest, _libraries(wanted), wanted.find_links, pins)
    digest = hashlib.sha256(repr(parts).encode())
    for wheel in sorted(filter(Path.is_file, Path(wanted.wheels).iterdir())) if wanted.wheels else ():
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


def _install(wanted: Requirements, pins: str, entry: Path, lock: int) -> None:
    partial = entry.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    _pip(wanted, pins, partial, lock)
    if wanted.declared and (broken := _broken_imports(partial)):
        # The interpreter's copies do not suit what was installed, so pip picks others.
        has_numpy_1 = any(any(folder.glob("numpy-1.*.dist-info")) for folder in _folders(partial))
        needs = [_WORKER_NEEDS[module] + ",<18" * (module == "pyarrow" and has_numpy_1) for module in broken]
        shutil.rmtree(partial)
        _pip(wanted._replace(declared={**wanted.declared, "pybridge": needs}), pins, partial, lock)
        for module, error in _broken_imports(partial).items():
            shutil.rmtree(partial)
            raise InstallError(f"With {_subject(wanted)}, the worker cannot import {module}: {error}")
    (partial / _FILE_COUNT).write_text(str(_file_count(partial)))
    shutil.rmtree(entry, ignore_errors=True)
    partial.rename(entry)


def _folders(prefix: Path) -> list[Path]:
    layouts = ("lib*/python*/*-packages", "local/lib/python*/*-packages")  # The second is Debian's.
    return [folder for layout in layouts for folder in prefix.glob(layout)]


def _broken_imports(prefix: Path) -> dict[str, str]:
    """The errors of those modules of the worker's that an installation has broken."""
    broken = {}
    folders = list(map(str, _folders(prefix)))
    for module in filter(importlib.util.find_spec, _WORKER_NEEDS):
        check = [sys.executable, "-c", f"import sys; sys.path[:0] = sys.argv[1:]; import {module}", *folders]
        done = subprocess.run(check, capture_output=True, text=True, errors="replace")
        if done.returncode:
            broken[module] = done.stderr.strip().rpartition("\n")[2]
    return broken


def _pip(wanted: Requirements, pins: str, prefix: Path, lock: int) -> None:
    command = [sys.executable, "-m", "pip", "install", "--ignore-installed", "--disable-pip-version-check"]
    command += ["--no-warn-script-location", "--no-input", "--progress-bar", "off", "--prefix", str(prefix)]
    command += ["--requirement", wanted.file] if wanted.file else []
    for source in filter(None, (wanted.wheels, wanted.find_links)):
        command += ["--no-index", "--find-links", source]
    if pins:
        prefix.mkdir(exist_ok=True)
        (prefix / "pins.txt").write_text(pins)
        command += ["--constraint", str(prefix / "pins.txt")]
    command += ["--", *_libraries(wanted)]
    _show(f"Installing {_subject(wanted)}, once on this machine.")
    # Somebody waits for the verdict on a function's libraries, and pip itself repeats what the network fails.
    for _ in range(1 if wanted.declared else _ATTEMPTS):
        reason = _failure_of(command, wanted.directory, lock)
        if reason is None:
            return
    shutil.rmtree(prefix, ignore_errors=True)
    raise InstallError(f"{sys.executable} could not install {_subject(wanted)}:\n{reason}\n{_advice(wanted, reason)}")


def _failure_of(command: list[str], directory: str | None, lock: int) -> str | None:
    """Shows pip's output as it comes. Returns the last of it if pip fails."""
    last: deque[str] = deque(maxlen=20)
    # pip inherits the lock, so that an installer which outlives us cannot meet the next one.
    with subprocess.Popen(
        command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", pass_fds=[lock]
    ) as pip:
        for line in filter(None, map(str.rstrip, pip.stdout or ())):
            _show(line)
            last.append(line)
    return "\n".join(last) if pip.returncode else None


def _show(line: str) -> None:
    """Flink logs the line, and by its start knows to show it on a terminal too."""
    print("[pip]", _without_passwords(line), flush=True)


def _without_passwords(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]+@", "****@", text)


def _subject(wanted: Requirements) -> str:
    parts = [f"{', '.join(libraries)} for '{name}'" for name, libraries in (wanted.declared or {}).items()]
    return " and ".join(["python.requirements"] * bool(wanted.file) + parts)


def _advice(wanted: Requirements, reason: str | None) -> str:
    if "ResolutionImpossible" in (reason or ""):
        return "These run in one Python process. Give them versions in common, or use them in separate queries."
    if wanted.find_links and "://" not in wanted.find_links and not os.path.isdir(wanted.find_links):
        return f"python.bridge.wheels is {wanted.find_links}, but this machine has no such folder."
    what = shlex.join(["-r", "requirements.txt"] * bool(wanted.file) + _libraries(wanted))
    option = "python.bridge.wheels to that folder" if wanted.declared else "python.requirements to FILE#FOLDER"
    where = "to each machine" if wanted.declared else "to the client"
    return (
        f"If this machine is offline, run this on a similar one that is not: pip wheel --wheel-dir wheels {what}\n"
        f"Then copy the folder {where}, and set {option}."
    )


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
