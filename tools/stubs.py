"""Write the stubs in which editors and type checkers see the options as named parameters.

Run it, or `make docs`, after changing an option or a public function. A test fails while the stubs are stale.
"""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import fields
from inspect import Parameter
from pathlib import Path
from typing import Any

import rulemine
from rulemine.options import parameters
from rulemine.options.declaration import OPTIONS_HEADING

PACKAGE = Path(__file__).parent.parent / "rulemine"
HEADER = """\
# Written by tools/stubs.py from the declarations of the options. Do not edit it.

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
"""


def package_stub() -> str:
    public = {name: getattr(rulemine, name) for name in rulemine.__all__}
    functions = [each for each in public.values() if each.__module__ == "rulemine.api"]
    imports = [
        f"from {each.__module__} import {name} as {name}" for name, each in public.items() if each not in functions
    ]
    imports += ["from rulemine.api import Rules", "from rulemine.data.sources import Data"]
    definitions = ["\n".join(_function(each)) + "\n" for each in functions]
    return "\n".join([HEADER, "import pyarrow as pa", "", *sorted(imports), "", *definitions])


def _function(function: Callable[..., Any]) -> Iterator[str]:
    signature, are_keywords = inspect.signature(function), False
    yield f"def {function.__name__}("
    for parameter in signature.parameters.values():
        if parameter.kind is Parameter.KEYWORD_ONLY and not are_keywords:
            yield "    *,"
        are_keywords = parameter.kind in (Parameter.KEYWORD_ONLY, Parameter.VAR_POSITIONAL)
        yield f"    {_parameter(parameter)},"
    yield f") -> {signature.return_annotation}:"
    summary = inspect.getdoc(function).split(OPTIONS_HEADING)[0]
    yield textwrap.indent('"""' + summary + "\n" * ("\n" in summary) + '"""', "    ")


def _parameter(parameter: Parameter) -> str:
    name, annotation = parameter.name, parameter.annotation
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    text = re.sub(r"\b(\w+\.)+", "", text)
    if parameter.default is Parameter.empty:
        return f"{'*' * (parameter.kind is Parameter.VAR_POSITIONAL)}{name}: {text}"
    if parameter.default is None and text not in ("Any", "object") and not text.endswith("| None"):
        text += " | None"
    return f"{name}: {text} = {parameter.default!r}".replace("'", '"')


def parameters_stub() -> str:
    lines = [HEADER, "from rulemine.rules.model import RuleSet", "", "RENAMED: dict[str, str]"]
    for each in (parameters.ClassifierParameters, parameters.RegressorParameters):
        named = [
            _parameter(Parameter(field.name, Parameter.KEYWORD_ONLY, default=None, annotation=field.type))
            for field in fields(each)
        ]
        lines += ["", f"class {each.__name__}:", "    def __init__(", "        self,", "        *,"]
        lines += [*(f"        {text}," for text in named), "    ) -> None: ..."]
    return "\n".join(lines) + "\n"


STUBS = {PACKAGE / "__init__.pyi": package_stub, PACKAGE / "options" / "parameters.pyi": parameters_stub}

if __name__ == "__main__":
    for path, content in STUBS.items():
        path.write_text(content(), "utf-8")
