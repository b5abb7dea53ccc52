"""Describes what programs can rely on: names, arguments, attributes, flags and JSON keys.

At a release, `python tests/released/surface.py > tests/released/VERSION.json` pins it. That file is
never edited: test_surface.py holds every later version to it.
"""

import contextlib
import dataclasses
import importlib
import inspect
import io
import json
import os
import random
import re
import shlex
import sys
import tempfile
import typing
from pathlib import Path

from verifybound.cli import main

MODULES = {
    "verifybound": None,
    "verifybound.testing": None,
    "verifybound.integrations.opacus": ["NAME", "CertifiedAccountant"],
    "verifybound.experiments.networks": ["fully_connected", "resnet18"],
}
# Parsed trees and ball arithmetic, which results mention and the manual does not.
_CHECKERS_OWN = re.compile(r"language\.(tree|comparison)|rigor\.interval")
# Between them, these print every key.
_RUN = "--dataset-size 100 --batch-size 10 --epochs 0.2"
_STEP = "--dataset-size 100 --batch-size 10 --step-size 25"
COMMAND_LINES = [
    "demo",
    "check sgld.lemma1 lam=2 tau=0.01 s2=4",
    "check 'log(x) <= 1' x=-1",
    "prove 'x^2 <= x' x=[0,1] --given 'x <= 1' --certificate proof.json",
    "prove 'x^2 <= x' x=[0,2]",
    "sharpen 'x <= c' --constant c x=[0,1] --digits 2",
    "recheck holds.json",
    "recheck fails.json",
    "recheck table.json",
    "claims",
    "claims mine.claim.toml --solve x y=2",
    "table --claim 'x <= 2' --grid x=1..3 --column y=x/3 --caption Thirds",
    "table --rows rows.csv --column y=x/3 --published y=printed",
    "plot 'x <= x^2 + y' x=1..3 y=1 -o figure.svg",
    f"rdp {_RUN} --noise-multiplier 1 --orders 2",
    f"epsilon {_RUN} --noise-multiplier 2 --delta 1e-5 --claim 3 --method rdp",
    "epsilon --sample-rate 1 --steps 2 --noise-multiplier 2 --epsilon 1 --claim 0.5",
    "epsilon --stages stages.csv --sample-rate 1 --delta 1e-5",
    "calibrate --epsilon 1 --delta 1e-5 --sample-rate 1 --steps 2",
    "calibrate --epsilon 1 --delta 1e-5 --sample-rate 1 --noise-multiplier 9",
    f"sgld {_RUN} --step-size 1 --gradient-bound 1 --orders 2,64 --delta 1e-5",
    f"audit rdp {_RUN} --noise-multiplier 1 --orders 2 --samples 1000 --precision 0.5",
    f"audit sgld {_STEP} --orders 2 --samples 1000",
    "audit laplace words.txt --scale 2 --tokens 0,1 --other-tokens 0,2 --orders 2 --samples 1000",
    "audit claim sgld.lemma1 lam=2 tau=0.01 s2=4 --samples 1000",
    "drank words.txt --scale 1 --text 'a b' --norm-bound 9 --trials 4",
    "drank words.txt --scale 1 --noise gaussian --metric l2 --delta 1e-5 --trials 4",
    "drank words.txt --target 0.3 --trials 20",
    "leakage --scores scores.csv --fpr 0.25",
    "leakage people.csv --domain town=a --property old=1 --methods sgld --epochs 1 --seeds 2 "
    "--shadow-models 1 --hidden 2 --fpr 0.25",
]
_CLAIM = """version = 1
title = "A claim"
source = "A paper"
note = "A note"
claim = "z <= y*2"
hypotheses = ["x <= y"]
identities = ["z = 2*x"]
[variables]
x = "(0,9]"
y = "(0,9]"
[definitions]
z = "x + x"
"""


def write_inputs(folder):
    draw = random.Random(0).choice
    people = [f"{i},{draw('abb')},{draw('01')},{draw('01')}" for i in range(400)]
    formats = Path(__file__).parents[1] / "formats"
    for name, text in {
        "holds.json": (formats / "proofs-1/lemma-1/tail-rate.json").read_text("utf-8"),
        "fails.json": (formats / "proofs-1/counterexamples/lemma-4.json").read_text("utf-8"),
        "table.json": (formats / "table-certificate-1.json").read_text("utf-8"),
        "mine.claim.toml": _CLAIM,
        "rows.csv": "x,printed\n1,0.33\n3,1\n",
        "stages.csv": "noise_multiplier,steps\n4,1\n5,2\n",
        "words.txt": "a 0 1\nb 1 0\nc 2 2\nd -1 3\n",
        "scores.csv": "members,non_members\n" + "".join(f"{i + 3},{i}\n" for i in range(9)),
        "people.csv": "\n".join(["age,town,old,label", *people]),
    }.items():
        (folder / name).write_text(text, "utf-8")


def json_facts(line):
    """Each path to a value, with its JSON type. Run in a folder that has `write_inputs`."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        main.run([*shlex.split(line), "--json"])
    return sorted(set(_paths(json.loads(printed.getvalue()), "")))


def _paths(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from _paths(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _paths(inner, f"{path}[]")
    elif value is not None:
        yield f"{path}: {({str: 'text', bool: 'boolean'}).get(type(value), 'number')}"


def flags():
    """For each command, its flags with how many values each takes, and its places."""
    return dict(_commands(main._click_command(main.COMMANDS), "verifybound"))


def _commands(command, name):
    found, places = {}, 0
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            words, places = [f"argument {places}"], places + 1
        else:
            words = parameter.opts + parameter.secondary_opts
        values = 0 if getattr(parameter, "is_flag", False) else parameter.nargs
        for word in words:
            found[word] = {
                "values": values,
                "repeats": bool(parameter.multiple),
                "required": parameter.required,
            }
    yield name, found
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{name} {word}")


def parameters(function):
    """`name`, then `@` and its place if it has one, then `=` and its default if it has one."""
    described = []
    for place, p in enumerate(inspect.signature(function).parameters.values()):
        name = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, p.name)
        place = f"@{place}" if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD) else ""
        default = "a function" if callable(p.default) else repr(p.default)
        described.append(name + place + ("" if p.default is p.empty else f"={default}"))
    return described


def is_ours(value):
    return getattr(value, "__module__", "").startswith("verifybound")


def attributes(kind):
    """Those that the package defines, with the operators and the notebook's hooks."""
    names = {f.name for f in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    for base in filter(is_ours, kind.__mro__):
        names |= {
            name
            for name, value in vars(base).items()
            if not name.startswith("_") or (name.endswith("_") and inspect.isfunction(value))
        }
        if not dataclasses.is_dataclass(base) and is_ours(vars(base).get("__init__")):
            names |= set(
                re.findall(r"self\.(\w+)(?:: [^=\n]+)? =", inspect.getsource(base.__init__))
            )
    plumbing = "init post_init setattr delattr reduce getstate setstate getnewargs subclasshook"
    return sorted(
        name
        for name in names - {f"__{word}__" for word in plumbing.split()}
        if not name.startswith("_") or name.endswith("_")
    )


def classes_behind(owner, name):
    """The package's classes in the annotation of a field, or of what a member returns."""
    member = inspect.getattr_static(owner, name, None)
    for wrapper in ("fget", "func", "__func__"):
        member = getattr(member, wrapper, member)
    if inspect.isfunction(member):
        hint, home = member.__annotations__.get("return"), member.__globals__
    else:
        bases = [b for b in getattr(owner, "__mro__", ()) if name in inspect.get_annotations(b)]
        if not bases:
            return []
        hint, home = bases[0].__annotations__[name], vars(sys.modules[bases[0].__module__])
    return list(_classes_in(hint, home))


def _classes_in(hint, home):
    hint = getattr(hint, "__forward_arg__", hint)
    if isinstance(hint, str):
        with contextlib.suppress(NameError):
            yield from _classes_in(eval(hint, home), home)
    elif typing.get_origin(hint) is typing.Literal:
        return
    elif typing.get_args(hint):
        yield from _classes_in(typing.get_origin(hint), home)
        for inner in typing.get_args(hint):
            yield from _classes_in(inner, home)
    elif isinstance(hint, type) and is_ours(hint):
        yield hint


def describe_class(kind, known):
    """With the classes that its members lead to, which users hold though they cannot name them."""
    return {name: describe_member(kind, name, known | {kind}) for name in attributes(kind)}


def describe_member(owner, name, known):
    value, found = getattr(owner, name, None), {}
    if inspect.isroutine(value) and callable(value) and not name.startswith("_"):
        found["parameters"] = parameters(value)
    for kind in classes_behind(owner, name):
        if kind not in known and not _CHECKERS_OWN.search(kind.__module__):
            found.setdefault("leads to", {}).update(describe_class(kind, known))
    return found


def names():
    modules = {name: importlib.import_module(name) for name in MODULES}
    values = {
        (module, name): getattr(modules[module], name)
        for module, listed in MODULES.items()
        for name in listed or [*modules[module].__all__, *["SGLD"] * (module == "verifybound")]
    }
    public = {value for value in values.values() if isinstance(value, type)}
    found = {}
    for (module, name), value in values.items():
        if isinstance(value, type):
            entry = {
                "bases": [
                    base.__name__
                    for base in value.__mro__[1:-1]
                    if base in public or not is_ours(base)
                ],
                "attributes": describe_class(value, public),
            }
            if inspect.isfunction(value.__init__):
                entry["parameters"] = parameters(value)
        else:
            entry = describe_member(modules[module], name, public)
        found[f"{module}:{name}"] = entry
    return found


def _main():
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        os.chdir(folder)
        keys = {line: json_facts(line) for line in COMMAND_LINES}
    parts = {"names": names(), "flags": flags(), "json": keys}
    # One entry a line.
    texts = (
        f'"{part}": {{\n'
        + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in entries.items())
        for part, entries in parts.items()
    )
    print("{" + "\n},\n".join(texts) + "\n}}")


if __name__ == "__main__":
    _main()
