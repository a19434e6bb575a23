"""Commands made from Python functions, so that each option and its help are written once."""

import inspect
import re
from collections.abc import Callable, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from cyclopts import Parameter

from millsight.jobs.shared.options import choices_of, chosen, spelled_out
from millsight.tables.options import Frame


def command(action: Callable[..., None], function: Callable[..., Any] | None = None) -> Callable[..., None]:
    """`action` as a command. With `function`, it takes that one's help and parameters, then its own keyword ones."""
    signature, doc = spelled_out(function or action)
    parameters = [_for_shell(parameter) for parameter in signature.parameters.values()]
    if function is not None:
        parameters += [p for p in inspect.signature(action).parameters.values() if p.kind is p.KEYWORD_ONLY]

    def call(*args: Any, **kwargs: Any) -> None:
        action(*args, **kwargs)

    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    call.__doc__ = re.sub(r"(?m)^( {4}.*)\n {4}", r"\1 ", doc)  # the help keeps line breaks, and wraps lines itself
    return call


def _for_shell(parameter: inspect.Parameter) -> inspect.Parameter:
    """A shell has only text: a frame becomes a path, and "one or several" a repeated option."""
    annotation, default = parameter.annotation, parameter.default
    choices = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    if any(get_origin(choice) is Sequence for choice in choices):
        annotation, default = list[str], None if default == () else default
    elif Frame in choices or Any in choices or (str in choices and set(choices) - {str, NoneType}):
        annotation = str
    if default is None:
        annotation = annotation | None
    if words := choices_of(parameter.annotation):
        name = parameter.name
        annotation = Annotated[annotation, Parameter(converter=lambda _, tokens: chosen(name, tokens[0].value, words))]
    if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
        if Frame in choices and parameter.name == "data":
            annotation = Annotated[annotation, Parameter(name="FILE")]
        parameter = parameter.replace(kind=parameter.POSITIONAL_ONLY)
    return parameter.replace(annotation=annotation, default=default)
