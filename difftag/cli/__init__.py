"""The command line. Only this package uses Typer and Rich, and it imports heavy modules late."""

import gc
import io
import os
import re
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from textwrap import fill
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from difftag import __version__, devices
from difftag.cli.bench import bench
from difftag.cli.eval import evaluate
from difftag.cli.prepare import prepare
from difftag.cli.tag import tag
from difftag.cli.terminal import say
from difftag.cli.train import train
from difftag.errors import STOP_SIGNALS, DifftagError, OptionError, UsageError
from difftag.experiments.orphans import end_with_parent


class _Command(TyperCommand):
    """A command that refuses a second value for an option, where the parser would drop the first in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter[Any](given).items():
            if count > 1 and not (option.multiple or option.is_flag):
                raise UsageError(f"{option.opts[0]} takes one value, but was given {count} times")
        return super().parse_args(ctx, args)


COMMANDS: dict[str, Callable[..., None]] = {
    "prepare": prepare,
    "train": train,
    "tag": tag,
    "eval": evaluate,
    "bench": bench,
}


def application(names: Iterable[str] = COMMANDS) -> typer.Typer:
    """With these commands. Each takes Typer some milliseconds to set up."""
    app = typer.Typer(
        add_completion=False,  # completions/ has scripts that start no Python process
        name="difftag",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for name in names:
        app.command(name, cls=_Command)(COMMANDS[name])
    return app


def _version(wanted: bool) -> None:
    if wanted:
        print(f"difftag {__version__}")
        raise typer.Exit


def _models(wanted: bool) -> None:
    if wanted:
        from difftag.model.bundled import models

        for model in models():
            print(fill(f"{model.name}  {model.summary}", 100, subsequent_indent=" " * 4), f"    {model.card}", sep="\n")
        print("\nFor another language, train a model from its treebank, as in: difftag train de")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
    models: Annotated[
        bool, typer.Option("--models", callback=_models, is_eager=True, help="List the bundled models.")
    ] = False,
) -> None:
    """From raw text to sentences, words, parts of speech, morphology, lemmas and named entities."""


def run(arguments: list[str] | None = None) -> None:
    """Run a command. What the user can mend ends in a message and an exit code, not a traceback."""
    try:
        called = (sys.argv[1:] if arguments is None else arguments)[:1]
        application([name for name in called if name in COMMANDS] or COMMANDS)(arguments, prog_name="difftag")
    except DifftagError as error:
        message = str(error)
        if isinstance(error, OptionError):
            message = re.sub(r"`(\w+)`", lambda name: f"--{name[1].replace('_', '-')}", message)
        for line in message.split("\n"):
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
    for kind in STOP_SIGNALS:
        if signal.getsignal(kind) == signal.SIG_DFL:
            signal.signal(kind, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):  # on Windows, a redirected one has the system's code page
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    end_with_parent()
    try:
        run()
    finally:
        if "torch" not in sys.modules:  # whose libraries complain of what is left
            gc.freeze()  # spares a last collection of everything
