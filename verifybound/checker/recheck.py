"""`recheck`: replay a certificate with the trusted core alone."""

from collections.abc import Mapping

from verifybound.checker import table_certificate
from verifybound.checker.certificate import read_certificate
from verifybound.checker.proof_certificate import ProofReplay, replay_proof
from verifybound.checker.table_certificate import TableReplay
from verifybound.files import PathLike
from verifybound.progress import Progress, no_progress


def recheck(
    certificate: PathLike | Mapping[str, object], *, progress: Progress = no_progress
) -> ProofReplay | TableReplay:
    """Replay a proof's or a table's certificate. Raises CertificateError if it does not."""
    document = certificate if isinstance(certificate, Mapping) else read_certificate(certificate)
    if document.get("format") == table_certificate.FORMAT:
        return table_certificate.replay_table(document, progress)
    return replay_proof(document, progress)
