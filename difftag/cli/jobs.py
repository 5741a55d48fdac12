"""What `train` over a grid and `tag` over many files share: the options of their jobs, and a runner for them."""

from collections.abc import Iterator

from typer import Context

from difftag import devices
from difftag.cli.terminal import say
from difftag.experiments.launch import JobRunner

_OF_THE_RUNNER = ("jobs", "executor", "slurm", "quiet")


def runner_for(context: Context) -> JobRunner:
    given = context.params
    report = (lambda _: None) if given["quiet"] else say
    return JobRunner(given["executor"], given["jobs"], given["slurm"] or (), given["device"], report)


def flags_for(context: Context, *left_out: str) -> list[str]:
    """The options that were given, for each job to repeat."""
    values = dict(context.params)
    if values["executor"] == "local" and not values["threads"]:
        values["threads"] = max(1, devices.usable_cores() // (values["jobs"] or 1))
    return [
        flag
        for option in context.command.params
        if option.param_type_name == "option" and option.name not in (*_OF_THE_RUNNER, *left_out)
        for flag in _flags(option.opts[0], values[str(option.name)], option.default)
    ]


def _flags(flag: str, value: object, default: object) -> Iterator[str]:
    if value is True:
        yield flag
    elif isinstance(value, list | tuple):
        yield from (f"{flag}={item}" for item in value)
    elif value is not False and value not in (default, None):
        yield f"{flag}={value}"
