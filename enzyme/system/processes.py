"""Child processes that work in the background and never outlive their parent."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

# Names the read end of a pipe that the parent holds open. The system closes it however the parent ends.
_LIFELINE_VARIABLE = "ENZYME_LIFELINE"
_LOWEST_PRIORITY = 19


class BackgroundProcess:
    """A program of ours, out of reach of the terminal's Ctrl-C, that ends with this process even if that is killed.

    On Windows a job object ends it. Elsewhere it ends itself, through `exit_with_parent`.
    """

    def __init__(self, arguments: Sequence[str], *, env: Mapping[str, str], stderr: IO[bytes]) -> None:
        import subprocess

        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": stderr}
        if sys.platform == "win32":
            from enzyme.system.windows import Job

            flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
            self._process = subprocess.Popen(arguments, env=env, creationflags=flags, **streams)
            self._job = Job(self._process.pid)
        else:
            theirs, ours = os.pipe()
            self._lifeline = open(ours, "wb")  # noqa: SIM115 (closed by `stop`)
            try:
                env = {**env, _LIFELINE_VARIABLE: str(theirs)}
                self._process = subprocess.Popen(arguments, env=env, process_group=0, pass_fds=[theirs], **streams)
            finally:
                os.close(theirs)
        self.pid = self._process.pid

    @property
    def returncode(self) -> int | None:
        return self._process.returncode

    def poll(self) -> int | None:
        return self._process.poll()

    def wait(self, timeout: float | None = None) -> int:
        return self._process.wait(timeout)

    def give_way(self) -> None:
        """Let it use only the processor time that nothing else wants."""
        if sys.platform == "win32":
            self._job.lower_priority()
        elif self.poll() is None:
            with suppress(ProcessLookupError):
                os.setpriority(os.PRIO_PGRP, self.pid, _LOWEST_PRIORITY)

    def stop(self) -> None:
        """End it and its children, and wait for that."""
        if sys.platform == "win32":
            self._job.close()
            self._process.terminate()
        else:
            import signal

            if self.poll() is None:
                with suppress(ProcessLookupError, PermissionError):  # macOS denies it for a group that has just ended
                    os.killpg(self.pid, signal.SIGTERM)
            self._lifeline.close()
        self._process.wait()


def exit_with_parent() -> None:
    """In a `BackgroundProcess`, end this process and its children when the parent ends. Otherwise do nothing."""
    lifeline = os.environ.pop(_LIFELINE_VARIABLE, "")
    if sys.platform != "win32" and lifeline.isdecimal() and os.getpgrp() == os.getpid():
        import signal
        import threading

        def wait_for_the_end() -> None:
            with suppress(OSError):
                os.read(int(lifeline), 1)
                os.killpg(os.getpid(), signal.SIGTERM)

        threading.Thread(target=wait_for_the_end, daemon=True).start()


def is_running(process_id: int) -> bool:
    if sys.platform == "win32":
        from enzyme.system import windows

        return windows.is_running(process_id)
    try:
        os.kill(process_id, 0)
    except OSError as error:
        return isinstance(error, PermissionError)  # it is another user's
    return True
