"""The `callbench` command. Command modules import what they need only when they run."""

import errno
import gc
import os
import signal
import sys
import threading

import typer

from callbench.cli import (
    assessing,
    booth,
    calibration,
    capturing,
    degrading,
    demo,
    importing,
    learning,
    plan,
    profiles,
    recognition,
    recording,
    reporting,
    scoring,
    sharing,
    stack,
    talkers,
    validating,
)
from callbench.cli.options import tell
from callbench.core.errors import CallbenchError, InputError, RigError
from callbench.core.progress import start_clock, stop_clock

app = typer.Typer(
    help="A voice-quality lab: real calls through calibrated impairments, recorded and scored.",
    epilog="Add --debug to any command to see the traceback of an error.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in (
    demo,
    recording,
    sharing,
    booth,
    profiles,
    plan,
    capturing,
    calibration,
    degrading,
    learning,
    assessing,
    importing,
    reporting,
    scoring,
    validating,
    talkers,
    recognition,
    stack,
):
    app.add_typer(module.commands)


def main() -> None:
    """Run a command, and turn whatever stops it into one message and an exit status."""
    arguments = [argument for argument in sys.argv[1:] if argument != "--debug"]
    # Importing is most of a short command's time. It makes no garbage, and needs no plug-ins.
    gc.set_threshold(100_000)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    sys.unraisablehook = _keep_ctrl_c
    start_clock()
    try:
        app(arguments, prog_name="callbench")
    except Exception as error:
        stop_clock()
        if "--debug" in sys.argv:
            raise
        message, status = _explain(error)
        tell(f"callbench: {message}")
        sys.exit(status)
    finally:
        stop_clock()
        gc.freeze()


def _keep_ctrl_c(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops an interrupt that lands in a finalizer, and prints a traceback instead."""
    if issubclass(lost.exc_type, KeyboardInterrupt):
        threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(lost)


def _explain(error: Exception) -> tuple[str, int]:
    if isinstance(error, CallbenchError):
        return str(error), error.status
    if isinstance(error, MemoryError):
        return "memory ran out; split the input, or use fewer --jobs.", InputError.status
    if isinstance(error, OSError) and error.filename:
        return (
            f"{error.filename}: {error.strerror}; check the path and its disk.",
            InputError.status,
        )
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full; make room and run the command again.", InputError.status
    return f"{type(error).__name__}: {error}; run again with --debug to see where.", RigError.status
