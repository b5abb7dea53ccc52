"""Start-up, the demo and proofs: whole commands, best of three, against their allowances."""

import shlex
import subprocess
import sys
from functools import partial

from timing import best_times, meets

LEMMA = "prove sgld.lemma1 lam=[1,256]"

# Each command, its exit status, and the seconds that it may take.
COMMANDS = (
    ("--help", 0, 0.3),
    ("check sgld.lemma1 lam=2 tau=0.01 s2=4", 0, 1),
    ("demo", 0, 10),
    ("prove sgld.lemma1 lam=[1.5,16] s2=[0.53,100]", 0, 30),
    (f"{LEMMA} s2=[0.53,1e6]", 0, 300),
    (f"{LEMMA} s2=[0.53,1e6] c=1.5", 1, 10),
    (f"{LEMMA} s2=[0.43,1e6] threshold=0.43", 1, 10),
)


def run(line: str, status: int) -> None:
    done = subprocess.run(
        [sys.executable, "-m", "verifybound", *shlex.split(line)], capture_output=True
    )
    if done.returncode != status:
        raise SystemExit(f"{line} exited with {done.returncode}")


def main() -> int:
    times = best_times({line: partial(run, line, status) for line, status, _ in COMMANDS}, rounds=3)
    verdicts = [
        meets(f"{line}: {times[line]:.2f} s; {allowed} s over that", allowed / times[line], 1)
        for line, _, allowed in COMMANDS
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
