"""Watches a game's files, and transfers the game from one worker process to the next."""

import multiprocessing
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from t2sfsm.cli.watch.directory_watcher import DirectoryWatcher
from t2sfsm.cli.watch.messages import Checkpoint, Failure, FilesChanged, Started
from t2sfsm.cli.watch.worker import run_worker
from t2sfsm.shipping import is_source_or_media

_EXIT_POLL_SECONDS = 0.1
_RESPONSE_TIMEOUT_SECONDS = 60.0


class _Worker:
    """A process that starts immediately, so that it has imported the library before an edit."""

    def __init__(self, main_file: Path, arguments: list[str]) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, child_connection = context.Pipe()
        worker_arguments = (child_connection, main_file, arguments)
        self.process = context.Process(target=run_worker, args=worker_arguments)
        self.process.start()
        child_connection.close()

    def send_message(self, message: object) -> None:
        with suppress(OSError):  # The process has exited, which the supervisor detects.
            self._connection.send(message)

    def send_request(self, message: object) -> Any:
        """Send `message`, and return the response."""
        try:
            while self._connection.poll():  # Discard a response that came after its timeout.
                self._connection.recv()
            self._connection.send(message)
            if self._connection.poll(_RESPONSE_TIMEOUT_SECONDS):
                return self._connection.recv()
        except EOFError, OSError:
            self.process.join()
            return Failure("The program exited before its game ran a frame.")
        return Failure(f"The game did not run a frame within {_RESPONSE_TIMEOUT_SECONDS:.0f} s.")

    def kill(self) -> None:
        """End the process with no clean-up or autosave, as the game resumes in another one."""
        self.process.kill()
        self.process.join()


class Supervisor:
    """Kills the active worker only after the next one has loaded, so no edit loses progress."""

    def __init__(self, main_file: Path, arguments: list[str]) -> None:
        self._main_file = main_file
        self._arguments = arguments
        self._watcher = DirectoryWatcher()
        self._active_worker: _Worker | None = None
        self._standby_worker = _Worker(main_file, arguments)

    def run(self) -> int:
        """Run the game until it exits, and return its exit status."""
        try:
            self._watcher.add_paths([self._main_file.parent])
            self._start_worker(Checkpoint())
            while self._get_exit_status() is None:
                paths = self._watcher.wait_for_changes(_EXIT_POLL_SECONDS)
                if paths:
                    self._handle_changes(paths)
            return self._get_exit_status() or 0
        finally:
            self._standby_worker.kill()
            if self._active_worker is not None:
                self._active_worker.kill()
            self._watcher.close()

    def _get_exit_status(self) -> int | None:
        if self._active_worker is None:
            return None
        return self._active_worker.process.exitcode

    def _handle_changes(self, paths: list[Path]) -> None:
        if self._active_worker is None:
            # The program may have written a log before it failed, which is no reason to retry.
            if any(is_source_or_media(path, include_data=True) for path in paths):
                self._start_worker(Checkpoint())
            return
        response = self._active_worker.send_request(FilesChanged(paths))
        if isinstance(response, Checkpoint):
            self._start_worker(response)
        elif isinstance(response, Failure) and self._get_exit_status() is None:
            self._report_failure(response)

    def _start_worker(self, checkpoint: Checkpoint) -> None:
        worker = self._standby_worker
        response = worker.send_request(checkpoint)
        if isinstance(response, Started):
            if self._active_worker is not None:
                self._active_worker.kill()
            self._active_worker = worker
            self._watcher.add_paths(response.watch_paths)
        else:
            worker.kill()
            self._report_failure(response)
        self._standby_worker = _Worker(self._main_file, self._arguments)

    def _report_failure(self, failure: Failure) -> None:
        print(failure.message, file=sys.stderr, flush=True)
        if self._active_worker is None:
            print("Waiting for an edit.", file=sys.stderr, flush=True)
        else:
            self._active_worker.send_message(failure)
