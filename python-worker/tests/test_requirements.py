import os
import subprocess
import sys
import zipfile

import pytest

from pybridge.worker import requirements

SOURCE = os.path.dirname(os.path.dirname(os.path.dirname(requirements.__file__)))
USE = """
import sys
from pybridge.worker.requirements import Requirements, installed
sys.path[:0] = installed(Requirements(*sys.argv[1:])).path
import os, tiny
print(tiny.VERSION, os.stat(tiny.__file__).st_ino, file=sys.stderr)
"""


@pytest.fixture
def job(tmp_path):
    (tmp_path / "wheels").mkdir()
    with zipfile.ZipFile(tmp_path / "wheels/tiny-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "VERSION = 1")
        wheel.writestr("tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n")
        wheel.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("tiny-1.0.dist-info/RECORD", "")
    (tmp_path / "requirements.txt").write_bytes(b"\xef\xbb\xbftiny==1.0\r\n")
    return [str(tmp_path / name) for name in ("requirements.txt", "wheels", "cache")]


def start(job):
    return subprocess.Popen([sys.executable, "-c", USE, *job], cwd=SOURCE, stderr=subprocess.PIPE, text=True)


def test_concurrent_starts_share_one_installation(job):
    outputs = {process.communicate()[1] for process in [start(job) for _ in range(3)]}
    assert len(outputs) == 1
    assert outputs.pop().startswith("1 ")


def test_an_interrupted_installation_is_redone_and_old_entries_go(job, tmp_path):
    cache = tmp_path / "cache"
    cache.mkdir(mode=0o700)
    partial = cache / (requirements._digest(requirements.Requirements(*job)) + ".partial")
    (partial / "lib/python3/site-packages").mkdir(parents=True)
    (partial / "lib/python3/site-packages/tiny.py").write_text("VERSION = 'half written'")
    for age in range(20):
        (cache / f"old{age}").mkdir()
        (cache / f"old{age}.use").touch()
        os.utime(cache / f"old{age}", (0, 1000 - age))
    in_use = requirements._lock(cache / "old19.use", requirements.fcntl.LOCK_SH)

    assert start(job).communicate()[1].startswith("1 ")

    os.close(in_use)
    kept = {path.name for path in cache.glob("old*") if path.is_dir()}
    assert kept == {f"old{age}" for age in (*range(requirements.MAX_ENTRIES - 1), 19)}
    assert not partial.exists()


def test_a_cache_that_others_can_open_is_refused(job, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache").chmod(0o755)
    with pytest.raises(requirements.InstallError, match="only its user can open"):
        requirements.installed(requirements.Requirements(*job))


@pytest.mark.parametrize(
    ("requirement", "is_present"),
    [
        ("Big_One>=1", True),
        ("big-one==2", False),
        ("big-one[more]", False),
        ("needy", False),
        ("big-one @ https://example.org/big_one.whl", False),
        ("absent; python_version < '3'", True),
    ],
)
def test_what_is_present_with_its_own_requirements(tmp_path, requirement, is_present):
    for name, needs in {"big_one": "absent; extra == 'more'", "needy": "big-one>1"}.items():
        (tmp_path / f"{name}-1.0.dist-info").mkdir()
        (tmp_path / f"{name}-1.0.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 1.0\nRequires-Dist: {needs}")
    assert requirements.are_present([requirement], [str(tmp_path)]) == is_present


def test_a_password_in_a_url_is_not_repeated(tmp_path, capsys):
    # pip refuses the scheme, and so connects to nothing.
    wanted = requirements.Requirements(cache=str(tmp_path / "cache"), declared={"f": ["a @ odd://me:secret@host/a"]})
    with pytest.raises(requirements.InstallError, match=r"a @ odd://\*\*\*\*@host/a for 'f'") as failure:
        requirements.installed(wanted)
    assert "secret" not in str(failure.value) + capsys.readouterr().out
