"""Named parts with parameters, such as `beam(width=20)`. Help, docs and config checks all read these."""

import inspect
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar, get_args

from rulemine.errors import InputError, unknown

Traits = TypeVar("Traits")
Function = TypeVar("Function", bound=Callable[..., Any])

CALL = r"(?P<name>[a-z]++(?:[-_][a-z]++)*+)\s*+(?:\((?P<arguments>[^()]*+)\))?"


class Within(NamedTuple):
    """The range of a parameter, for its `Annotated` type."""

    low: float
    high: float = 1e9


@dataclass(frozen=True)
class Component(Generic[Traits]):
    """A function with values for its keyword-only parameters."""

    name: str
    function: Callable[..., Any]
    traits: Traits
    arguments: Mapping[str, float]

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split("\n\n")[0].split())

    def __call__(self, *subjects: Any) -> Any:
        return self.function(*subjects, **self.arguments)

    def __str__(self) -> str:
        listed = ", ".join(f"{name}={value:g}" for name, value in self.arguments.items())
        return f"{self.name}({listed})" if listed else self.name


class Registry(dict[str, Component[Traits]]):
    def __init__(self, what: str) -> None:
        self.what = what

    def add(self, traits: Traits) -> Callable[[Function], Function]:
        """Register a function under its own name, with hyphens."""

        def register(function: Function) -> Function:
            name = function.__name__.replace("_", "-")
            self[name] = Component(name, function, traits, function.__kwdefaults__ or {})
            return function

        return register

    def parse(self, text: str) -> Component[Traits]:
        if not (call := re.fullmatch(CALL, text.strip().lower())):
            fix = "Write a name, with any parameters in brackets: name(parameter=2)."
            raise InputError(f"cannot read {text[:80]!r}.", f"--{self.what}", fix)
        return self.bind(call["name"], call["arguments"])

    def bind(self, name: str, arguments: str | None) -> Component[Traits]:
        if (part := self.get(name.replace("_", "-"))) is None:
            raise unknown(self.what, name, self, f"--{self.what}")
        place, values = f"--{self.what} {name}", dict(part.arguments)
        given = [each for each in (arguments or "").split(",") if each.strip()]
        if len(given) > len(values):
            raise InputError(f"it takes {len(values) or 'no'} parameters.", place, f"Write it as {part}.")
        for positional, argument in zip(part.arguments, given, strict=False):
            key, _, text = argument.rpartition("=")
            key = key.strip() or positional
            if key not in values:
                raise unknown("parameter", key, values, place)
            values[key] = _checked(text, inspect.signature(part.function).parameters[key], place)
        return Component(part.name, part.function, part.traits, values)


def _checked(text: str, parameter: inspect.Parameter, place: str) -> float:
    kind, within = get_args(parameter.annotation)
    try:
        value: float = kind(text)
    except ValueError:
        value = math.nan
    if not within.low <= value <= within.high:
        noun = "a whole number" if kind is int else "a number"
        fix = f"Give {noun} from {within.low:g} to {within.high:,.0f}."
        raise InputError(f"{parameter.name} cannot be {text.strip()!r}.", place, fix)
    return value
