"""Types Ctrl-C at a program on a terminal. Usage: ctrl_c.py CASE COMMAND..."""

import contextlib
import os
import pty
import select
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

PATIENCE_SECONDS = 40
INTERRUPTED = 128 + signal.SIGINT


class Terminal:
    def __init__(self, command: list[str], stdout: int | None = None) -> None:
        self.shown = b""
        self.status: int | None = None
        self.deadline = time.monotonic() + PATIENCE_SECONDS
        self.pid, self.master = pty.fork()
        if self.pid == 0:
            if stdout is not None:
                os.dup2(stdout, 1)
            os.execv(command[0], command)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self.has_ended():
            os.killpg(self.pid, signal.SIGKILL)
        print(self.shown.decode(errors="replace"))

    def watch(self) -> bool:
        """Takes in what the program shows in a moment, and says whether there was anything."""
        if not select.select([self.master], [], [], 0.02)[0]:
            return False
        try:
            self.shown += os.read(self.master, 65536)
        except OSError:  # the program has closed the terminal
            time.sleep(0.02)
            return False
        return True

    def wait_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            assert time.monotonic() < self.deadline, "waited in vain"
            self.watch()

    def has_ended(self) -> bool:
        if self.status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self.status = os.waitstatus_to_exitcode(status) if pid else None
        return self.status is not None

    def wait_for_end(self) -> None:
        self.wait_until(self.has_ended)
        while self.watch():
            pass

    def press_ctrl_c(self) -> None:
        os.write(self.master, b"\x03")

    def interrupt_at(self, text: bytes) -> None:
        self.wait_until(lambda: text in self.shown)
        self.press_ctrl_c()
        self.wait_for_end()


def evaluation(command: list[str]) -> None:
    with Terminal(command) as terminal:
        terminal.interrupt_at(b"elements/s")
        assert terminal.status == INTERRUPTED
        # The bar's line is ended first, and no result follows.
        assert terminal.shown.endswith(b"\nstopped\r\n")


def endless_loop(command: list[str]) -> None:
    with Terminal(command) as terminal:
        terminal.wait_until(lambda: b"steps" in terminal.shown)
        time.sleep(0.3)  # lets it reach a point that never escapes
        terminal.interrupt_at(b"steps")
        assert terminal.status == INTERRUPTED
        assert terminal.shown.endswith(b"stopped\r\n")
        assert not list(Path().glob("*.ppm"))


def waiting_save(command: list[str]) -> None:
    os.mkfifo("unread")
    with Terminal([*command, "unread"]) as terminal:
        terminal.wait_until(lambda: b"stddev" in terminal.shown)
        time.sleep(0.2)  # lets it begin to wait for a reader
        terminal.interrupt_at(b"stddev")
        assert terminal.status == INTERRUPTED
        assert terminal.shown.endswith(b"stopped\r\n")


def twice(command: list[str]) -> None:
    # The program cannot end cleanly, since its output goes to a full pipe.
    _reader, full = os.pipe()
    os.set_blocking(full, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(full, bytes(4096))
    os.set_blocking(full, True)
    with Terminal([*command, "saved.npy"], stdout=full) as terminal:
        terminal.wait_until(Path("saved.npy").exists)
        terminal.press_ctrl_c()
        terminal.wait_until(lambda: b"^C" in terminal.shown)
        time.sleep(0.3)
        assert not terminal.has_ended()

        # Signals merge if they come before the last was taken, so it may need more than one.
        def ends_when_pressed() -> bool:
            with contextlib.suppress(OSError):
                terminal.press_ctrl_c()
            time.sleep(0.1)
            return terminal.has_ended()

        terminal.wait_until(ends_when_pressed)
        assert terminal.status == INTERRUPTED


def ranks(command: list[str]) -> None:
    with Terminal(command) as terminal:
        terminal.interrupt_at(b"elements/s")
        assert terminal.status != 0
        assert terminal.shown.count(b"stopped") == 2


if __name__ == "__main__":
    cases = {case.__name__: case for case in (evaluation, endless_loop, waiting_save, twice, ranks)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        cases[sys.argv[1]](sys.argv[2:])
