"""How an option is declared, and how a value for it is checked."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from enum import Enum, auto
from functools import cache, wraps
from inspect import Parameter
from numbers import Integral, Real
from typing import Any, Self, TypeVar, cast, dataclass_transform

from rulemine.errors import InputError, NotApplicable, check_number, unknown

Function = TypeVar("Function", bound=Callable[..., Any])

_FLAGS = {"positive": "--class", "costs": "--cost", "groups": "--column-group", "missing_values": "--missing-value"}
"""Those that are not spelled like their option."""
OPTIONS_HEADING = "\n\nOptions, which are left to their defaults by None:"


class Takes(Enum):
    NOTHING = auto()
    YES_OR_NO = auto()
    TEXT = auto()
    NAME = auto()
    """Of a column or a label, which in a frame may be a number."""
    FILE = auto()
    WHOLE_NUMBER = auto()
    NUMBER = auto()
    COST = auto()


@dataclass(frozen=True)
class Declaration:
    takes: Takes
    help: str
    metavar: str | None = None
    short_flag: str | None = None
    repeatable: bool = False
    choices: tuple[str, ...] = ()
    registry: str | None = None
    """Where its values are listed, as `module:NAME`. That module is imported only for help and completion."""
    low: float = 0
    high: float = math.inf

    def checked(self, name: str, value: Any) -> Any:
        """The value in plain Python types."""
        if self.takes is Takes.NAME or (self.registry and self.repeatable):
            return _names(value) if self.repeatable else str(value)
        if self.takes is Takes.TEXT and not (self.repeatable or isinstance(value, str)):
            raise InputError("it has to be text.", name, "Write it as on the command line.")
        if self.takes in (Takes.WHOLE_NUMBER, Takes.NUMBER):
            value = int(value) if isinstance(value, Integral) else float(value) if isinstance(value, Real) else value
            check_number(name, value, self.low, self.high, whole=self.takes is Takes.WHOLE_NUMBER)
        return value


def _names(value: Any) -> tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else (str(value),)


def option(takes: Takes, help: str, metavar: str | None = None, default: Any = None, **details: Any) -> Any:
    declaration = Declaration(takes, help, metavar, **details)
    default = () if declaration.repeatable else False if takes is Takes.NOTHING else default
    return field(default=default, metadata={Declaration: declaration})


@dataclass_transform(kw_only_default=True, eq_default=False)
@dataclass(init=False, eq=False, repr=False)
class Options:
    """A group of options, as a dataclass. A command inherits from the groups that it takes."""

    def __init_subclass__(cls, **settings: Any) -> None:
        super().__init_subclass__(**settings)
        dataclass(init=False, eq=False, repr=False)(cls)

    def __init__(self, **given: Any) -> None:
        """All the groups share this, since compiling a constructor for each would slow the start of every command."""
        for each in fields(self):
            default = each.default if each.default_factory is MISSING else each.default_factory()
            setattr(self, each.name, given.pop(each.name, default))
        if given:
            raise TypeError(f"{type(self).__name__} has no option {next(iter(given))!r}")

    @classmethod
    @cache
    def names(cls) -> Sequence[str]:
        """In the order in which the groups are listed."""
        groups = [group for group in cls.__mro__ if issubclass(group, Options)]
        own = {group: list(inspect.get_annotations(group)) for group in groups}
        return tuple(dict.fromkeys(name for group in groups for name in own[group]))

    @classmethod
    def annotations(cls) -> dict[str, Any]:
        """The type of each option, in the order of the names."""
        types = {each.name: each.type for each in fields(cls)}
        return {name: types[name] for name in cls.names()}

    @classmethod
    @cache
    def declarations(cls) -> Mapping[str, Declaration]:
        """Of the options that have flags."""
        metadata = {each.name: each.metadata for each in fields(cls)}
        return {name: metadata[name][Declaration] for name in cls.names() if metadata[name]}

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The options that have been set, in plain Python types."""
        names, declarations, checked = cls.names(), cls.declarations(), {}
        for name, value in given.items():
            declaration = declarations.get(name)
            if name not in names:
                raise unknown("option", name, names)
            if value is not None and (value or not declaration or declaration.takes is not Takes.NOTHING):
                checked[name] = declaration.checked(name, value) if declaration else value
        return checked

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> Self:
        """This group's share of some checked options."""
        return cls(**{name: given[name] for name in cls.names() if name in given})


def takes(group: type[Options]) -> Callable[[Function], Function]:
    """Check the `**options` of a function, and show them by name in its signature and its help."""

    def decorate(function: Function) -> Function:
        *arguments, _ = inspect.signature(function).parameters.values()
        own = {argument.name for argument in arguments}

        @wraps(function)
        def call(*positional: Any, **named: Any) -> Any:
            options = group.checked({name: value for name, value in named.items() if name not in own})
            return function(*positional, **{name: named[name] for name in own & named.keys()}, **options)

        keywords = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in group.annotations().items()
        ]
        helps = "".join(f"\n{name}: {declaration.help}" for name, declaration in group.declarations().items())
        call.__doc__ = f"{inspect.getdoc(function) or ''}{OPTIONS_HEADING}{helps}"
        signature = inspect.signature(function).replace(parameters=[*arguments, *keywords])
        call.__signature__ = signature  # type: ignore[attr-defined]
        return cast(Function, call)

    return decorate


def refuse(given: Mapping[str, Any], names: Iterable[str], when: str) -> None:
    for name in names:
        if name in given:
            raise NotApplicable(name, flag_of(name), when)


def flag_of(name: str) -> str:
    return _FLAGS.get(name) or f"--{name.replace('_', '-')}"


def compared(group: type[Options], name: str) -> Any:
    """An option of another group that may be given several values, to compare them."""
    return field(default=(), metadata={Declaration: replace(group.declarations()[name], repeatable=True)})
