"""The `verifybound` command: picks a subcommand and turns errors into exit codes."""

import errno
import gc
import importlib
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, TextIO

import typer

import verifybound
from verifybound.cli.common import EXIT_BAD_INPUT, EXIT_DEFECT, EXIT_INTERRUPTED
from verifybound.cli.outputs import guard
from verifybound.runtime.errors import InputError, ReferenceMismatchError

# Each is a module here with `command`: a function, or a Typer group of them.
COMMANDS = (
    "demo",
    "check",
    "prove",
    "sharpen",
    "recheck",
    "export",
    "claims",
    "table",
    "plot",
    "rdp",
    "epsilon",
    "calibrate",
    "risk",
    "sgld",
    "audit",
    "drank",
    "leakage",
)

_EXIT_BROKEN_PIPE = 141


def _show_version(wanted: bool) -> None:
    if wanted:
        from verifybound.runtime.compiled import kernel_path

        print(f"verifybound {verifybound.__version__} (kernel: {kernel_path()})")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version",
            callback=_show_version,
            is_eager=True,
            help="Show the version and the kernel path in use.",
        ),
    ] = False,
) -> None:
    """Certified checks of privacy and generalization bounds.

    Exit status: 0 holds or done, 1 fails, 2 bad input, 3 undecided.

    \b
    Example:
      verifybound check sgld.lemma1 lam=2 tau=0.01 s2=4
    """


@cache
def _click_command(names: tuple[str, ...]) -> Any:
    application = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 80},
    )
    application.callback()(_root)
    for name in names:
        module = importlib.import_module(f"verifybound.cli.{name}")
        if isinstance(module.command, typer.Typer):
            application.add_typer(module.command, name=name)
        else:
            settings = getattr(module, "CONTEXT_SETTINGS", None)
            application.command(name, context_settings=settings)(module.command)
    command = typer.main.get_command(application)
    guard(command)
    return command


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        status = _invoke(list(arguments) or ["--help"])
        sys.stdout.flush()
    except InputError as error:
        return _refuse(str(error), EXIT_BAD_INPUT)
    except ReferenceMismatchError as error:
        return _refuse(f"{error}; this is a defect in verifybound", EXIT_DEFECT)
    except KeyboardInterrupt:
        return _refuse("interrupted", EXIT_INTERRUPTED)
    except BrokenPipeError:
        return _EXIT_BROKEN_PIPE
    except OSError as error:
        # An error that names no file is from a stream, such as standard output on a full disk.
        stream = error.filename is None and error.errno in (errno.ENOSPC, errno.EBADF, errno.EFBIG)
        return _refuse(f"{'cannot write the output: ' * stream}{error}", EXIT_BAD_INPUT)
    except MemoryError:
        return _refuse("out of memory", EXIT_BAD_INPUT)
    except BaseException as error:
        # Typer's usage errors have no public base class in common across its versions.
        if hasattr(error, "format_message"):
            return _refuse(error.format_message(), EXIT_BAD_INPUT)
        if os.environ.get("VERIFYBOUND_TRACEBACK"):
            raise
        # Python's own status for a crash is 1, which would read as "fails".
        return _refuse(f"a defect in verifybound: {error!r}", EXIT_DEFECT)
    return status


def _invoke(words: list[str]) -> int:
    """Not through Click's `main`, which answers a closed pipe with the status of "fails"."""
    command = _click_command((words[0],) if words[0] in COMMANDS else COMMANDS)
    try:
        with command.make_context("verifybound", words) as context:
            command.invoke(context)
    except typer.Exit as finished:
        return finished.exit_code
    return 0


def _refuse(message: str, status: int) -> int:
    line = "".join(c if c.isprintable() else " " for c in message)
    with suppress(OSError):
        print(f"error: {line}", file=sys.stderr)
    return status


def _reopened(stream: TextIO | None, descriptor: int, mode_if_closed: int) -> TextIO:
    """Buffered, as a raw stream drops the rest of a partial write without a word."""
    if stream is None:
        # Left free, the descriptor would go to the next file opened, such as a journal.
        os.dup2(os.open(os.devnull, mode_if_closed), descriptor)
    encoding = stream.encoding if stream else None
    return open(descriptor, "w", 1, encoding, "backslashreplace", closefd=False)


def main() -> None:
    # Formulas are many small objects with no cycles.
    gc.set_threshold(50_000)
    sys.stdout = _reopened(sys.stdout, 1, os.O_RDONLY)
    sys.stderr = _reopened(sys.stderr, 2, os.O_WRONLY)
    try:
        status = run(sys.argv[1:])
    except BaseException:
        status = EXIT_DEFECT
        with suppress(OSError):
            traceback.print_exc()
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python would try again as it exits, and then replace the status with 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    # A last search of every loaded library for cycles would add a sixth to a short command.
    gc.freeze()
    sys.exit(status)
