"""How a job declares its options, once, for Python, the command line and ``--config``. Imports nothing heavy."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec, TypeVar, get_args, get_origin

from millsight.errors import InputError, did_you_mean
from millsight.tables.options import ReadOptions, Source

if TYPE_CHECKING:
    from millsight.jobs.shared.result import Result
    from millsight.jobs.shared.run import Run

P = ParamSpec("P")
T = TypeVar("T")

Names = str | Sequence[str]
Sources = Source | Sequence[Source] | Mapping[str, Source]


class JobOptions(ReadOptions, total=False):
    """
    Parameters
    ----------
    ignore
        Column to leave out.
    method
        "auto" does whatever answers best; "paper" follows the published method.
    seed
        Seed of every random choice.
    jobs
        Number of threads. Every core by default.
    cluster
        Address of a Dask scheduler (in Python also a client) that takes the heavy steps.
    """

    ignore: Names
    method: Literal["auto", "paper"]
    seed: int
    jobs: int | None
    cluster: Any


_DEFAULTS = {"ignore": (), "method": "auto", "seed": 0}


def as_list(value: T | Sequence[T] | None) -> list[T]:
    """An option that takes one value or several.

    >>> as_list("yield"), as_list(("a", "b")), as_list(None)
    (['yield'], ['a', 'b'], [])
    """
    several = isinstance(value, list | tuple | set | range) or getattr(value, "ndim", 0) == 1
    return [] if value is None else list(value) if several else [value]  # type: ignore[arg-type, list-item]


def choices_of(annotation: Any) -> tuple[str, ...]:
    """The words that an option allows, if it is a `Literal`, or one that may be None."""
    literals = [one for one in (annotation, *get_args(annotation)) if get_origin(one) is Literal]
    return get_args(literals[0]) if literals else ()


def chosen(name: str, value: object, choices: Sequence[str]) -> str:
    """The choice that `value` is, in any letter case."""
    if (word := str(value).lower()) not in choices:
        raise InputError(f"{value!r} is not a choice of {name}. {did_you_mean(word, choices)}")
    return word


def spelled_out(function: Callable[..., Any]) -> tuple[inspect.Signature, str]:
    """The signature and docstring of `function`, with its ``**options: Unpack[...]`` listed one by one.

    The docstring must end with its Parameters section.
    """
    parameters = list(inspect.signature(function).parameters.values())
    doc = inspect.getdoc(function) or ""
    if parameters[-1].kind is inspect.Parameter.VAR_KEYWORD:
        (options,) = get_args(parameters.pop().annotation)
        for owner in dict.fromkeys([options, ReadOptions]):
            doc += inspect.cleandoc(owner.__doc__ or "").split("----------")[1]
        own_first = sorted(options.__annotations__.items(), key=lambda item: item[0] in ReadOptions.__annotations__)
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=_DEFAULTS.get(name), annotation=annotation)
            for name, annotation in own_first
        ]
    return inspect.Signature(parameters), doc


def job(body: Callable[Concatenate["Run", P], "Result"]) -> Callable[P, "Result"]:
    """Make ``body(run, data, *, own options, **options: Unpack[JobOptions])`` a public job function."""
    with_run, doc = spelled_out(body)
    signature = with_run.replace(parameters=list(with_run.parameters.values())[1:], return_annotation="Result")

    @wraps(body)
    def call(*args: P.args, **kwargs: P.kwargs) -> "Result":
        from millsight.jobs.shared.run import start_run

        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        for name, value in bound.arguments.items():
            if (choices := choices_of(signature.parameters[name].annotation)) and value is not None:
                bound.arguments[name] = chosen(name, value, choices)
        with start_run(body.__name__, bound.arguments) as run:
            return body(run, *bound.args, **bound.kwargs)

    call.__signature__, call.__doc__ = signature, doc  # type: ignore[attr-defined]
    return call
