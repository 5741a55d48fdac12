"""The command line. Only this package uses Typer and Rich, and it imports heavy modules late."""

import gc
import os
import signal
import sys
from typing import Annotated

import typer

from difftag import __version__, devices
from difftag.cli.bench import bench
from difftag.cli.eval import evaluate
from difftag.cli.prepare import prepare
from difftag.cli.tag import tag
from difftag.cli.terminal import say
from difftag.cli.train import train
from difftag.errors import DifftagError, UsageError

app = typer.Typer(
    name="difftag",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(prepare)
app.command()(train)
app.command()(tag)
app.command("eval")(evaluate)
app.command()(bench)


def _version(wanted: bool) -> None:
    if wanted:
        print(f"difftag {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Tag parts of speech, morphology, named entities and word boundaries."""


def run(arguments: list[str] | None = None) -> None:
    """Run a command. What the user can mend ends in a message and an exit code, not a traceback."""
    try:
        app(arguments, prog_name="difftag")
    except DifftagError as error:
        for line in str(error).split("\n"):
            say(f"error: {line}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        say(f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
        sys.exit(1)
    except (MemoryError, RuntimeError) as error:
        if not devices.is_out_of_memory(error):
            raise
        say("error: out of memory; in training, raise train.accumulation; else lower --batch-size")
        sys.exit(1)
    except SystemExit as end:
        sys.exit(1 if end.code == 128 + signal.SIGINT else end.code)


def main() -> None:
    # The work for NumPy and tokenizers comes in small pieces. Their own threads would only fight ours.
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Corpora and imports make millions of objects, and hardly any cycles.
    gc.set_threshold(200_000)
    # Unwinding, as after Ctrl-C, removes half-written files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run()
    finally:
        if "torch" not in sys.modules:  # whose libraries complain of what is left
            gc.freeze()  # spares a last collection of everything
