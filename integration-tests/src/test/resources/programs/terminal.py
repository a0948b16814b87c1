"""Runs a command on a terminal. The first argument is a JSON file with pairs: text to wait for, and keys to send."""

import fcntl
import json
import os
import pty
import struct
import sys
import termios
from pathlib import Path

steps = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
pid, terminal = pty.fork()
if not pid:
    os.execve(sys.argv[2], sys.argv[2:], {**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8"})
fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 200, 250, 0, 0))
for awaited, keys in steps:
    seen = b""
    while awaited.encode() not in seen:
        piece = os.read(terminal, 1 << 16)
        seen += piece
        os.write(1, piece)
        if b"[ERROR]" in seen and b"[ERROR]" not in awaited.encode() and b"Flink SQL" in seen.rpartition(b"[ERROR]")[2]:
            sys.exit(f"An error came in place of {awaited!r}.")
    os.write(terminal, keys.encode())
