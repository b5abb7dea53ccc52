"""Running Coq on an exported theorem, and reading what the theorem rests on."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from verifybound.claims.rocq.export import Theorem, replayed, theorem_of
from verifybound.core.checker.certificate import CertificateError
from verifybound.core.checker.numbers import NumberLike, read_number
from verifybound.core.checker.proof_certificate import ProofReplay
from verifybound.runtime.errors import LimitError, MissingExtraError, quoted
from verifybound.runtime.progress import Progress

DEFAULT_TIMEOUT = 600
# Left to itself Coq takes a young heap of 256 MB, and a short check is spent in paging that in.
_HEAP = {"OCAMLRUNPARAM": "s=4M,o=400"}

_INSTALL = "on Debian or Ubuntu, run: sudo apt install coq libcoq-interval libcoq-coquelicot"
_LONGEST_WAIT = 10**6

# The reals and classical logic. Then the modules of the kernel's own integers and floats.
_STANDARD_AXIOMS = {
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "Classical_Prop.classic",
    "FunctionalExtensionality.functional_extensionality_dep",
}
_STANDARD_MODULES = {"PrimInt63", "Uint63", "Sint63", "PrimFloat", "FloatAxioms"}


@dataclass(frozen=True)
class RocqCheck:
    """A check by Coq of `theorem`, which rests on `axioms` of its standard library alone."""

    version: str
    axioms: tuple[str, ...]
    theorem: str
    statement: str


@dataclass(frozen=True)
class RocqReplay(ProofReplay):
    """A proof or a refutation that has replayed, and that Coq has checked too."""

    rocq: RocqCheck


def with_rocq(
    document: Mapping[str, object], timeout: NumberLike, progress: Progress
) -> RocqReplay:
    seconds = float(
        min(read_number(timeout, "timeout", "(0,inf)").enclosure().upper, _LONGEST_WAIT)
    )
    _compiler()
    replay = replayed(document, progress)
    return RocqReplay(**vars(replay), rocq=checked(theorem_of(document, replay), seconds))


def checked(theorem: Theorem, seconds: float = DEFAULT_TIMEOUT) -> RocqCheck:
    """Raises CertificateError if Coq rejects the file, or the theorem has any other assumption."""
    axioms = standard_axioms(compiled(theorem.source, seconds))
    version = _run(["-print-version"], None, seconds).split()[0]
    return RocqCheck(version, axioms, theorem.theorem, theorem.statement)


def compiled(source: str, seconds: float = DEFAULT_TIMEOUT) -> str:
    """What `coqc` prints."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Exported.v").write_text(source, "utf-8")
        return _run(["-q", "-noglob", "-w", "none", "Exported.v"], folder, seconds)


def standard_axioms(printed: str) -> tuple[str, ...]:
    """From the output of `Print Assumptions`, in which each entry starts a line."""
    heading, *lines = printed.strip().splitlines() or [""]
    if heading != "Axioms:" and (heading != "Closed under the global context" or lines):
        raise CertificateError(f"Coq did not list the theorem's axioms: {quoted(printed)}")
    names = sorted(line.split()[0] for line in lines if line[:1].strip())
    for name in names:
        if name not in _STANDARD_AXIOMS and name.rpartition(".")[0] not in _STANDARD_MODULES:
            raise CertificateError(f"the theorem assumes {name}, which is not a standard axiom")
    return tuple(names)


def _compiler() -> str:
    if (path := shutil.which("coqc")) is None:
        raise MissingExtraError(f"this needs coqc: {_INSTALL}")
    return str(Path(path).absolute())


def _run(arguments: list[str], folder: str | None, seconds: float) -> str:
    try:
        done = subprocess.run(
            [_compiler(), *arguments],
            cwd=folder,
            env={**_HEAP, **os.environ},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise LimitError(f"Coq did not finish in {seconds:g} s: raise --timeout") from error
    message = " ".join(done.stderr.split())
    if done.returncode and re.search("Cannot find a physical path|Unable to locate lib", message):
        raise MissingExtraError(f"this needs Coq's Interval and Coquelicot libraries: {_INSTALL}")
    if done.returncode:
        raise CertificateError(f"Coq did not accept the exported proof: {quoted(message, 300)}")
    return done.stdout
