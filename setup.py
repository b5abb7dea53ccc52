"""Builds each folder kernels/<name>/ as the extension verifybound.runtime.compiled._<name>.

VERIFYBOUND_PORTABLE=1 leaves out all vector code.
VERIFYBOUND_KERNELS=a,b builds only those folders, for `python setup.py build_ext --inplace`.
"""

import multiprocessing
import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = Path("kernels")

# The kernels' error bounds and their identical results on every path assume that each
# floating-point operation is rounded as written. Vector code is enabled function by function.
GCC_FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-fast-math", "-fno-math-errno"]
MSVC_FLAGS = ["/O2", "/fp:precise"]
WINDOWS = sys.platform == "win32"


def paths(folder: Path, *patterns: str) -> list[str]:
    return [path.as_posix() for pattern in patterns for path in sorted(folder.glob(pattern))]


def extension(folder: Path) -> Extension:
    portable = os.environ.get("VERIFYBOUND_PORTABLE", "") not in ("", "0")
    return Extension(
        f"verifybound.runtime.compiled._{folder.name}",
        sources=paths(folder, "*.pyx", "*.c"),
        depends=paths(folder, "*.h") + paths(KERNELS, "*.h"),
        include_dirs=[folder.as_posix(), KERNELS.as_posix()],
        define_macros=[("VERIFYBOUND_PORTABLE", "1")] if portable else [],
        extra_compile_args=MSVC_FLAGS if WINDOWS else GCC_FLAGS,
        libraries=[] if WINDOWS else ["m"],
    )


def kernel_folders() -> list[Path]:
    folders = sorted({source.parent for source in KERNELS.glob("*/*.pyx")})
    wanted = os.environ.get("VERIFYBOUND_KERNELS")
    return [folder for folder in folders if not wanted or folder.name in wanted.split(",")]


class Build(build_ext):
    """Cython's glue is most of the code, and is optimised only where it loops over numbers."""

    def build_extensions(self) -> None:
        if not WINDOWS:
            compile_one = self.compiler._compile

            def compile_by_kind(target, source, suffix, common, flags, options):
                name = Path(source).name
                glue = ["-O1" if name == "_certified.c" else "-O0"] * name.startswith("_")
                compile_one(target, source, suffix, common, flags + glue, options)

            self.compiler._compile = compile_by_kind
        super().build_extensions()


setup(
    ext_modules=cythonize(
        [extension(folder) for folder in kernel_folders()],
        build_dir="build/cython",
        compiler_directives={"language_level": 3},
        # Elsewhere, each worker process would run this file again.
        nthreads=(os.cpu_count() or 0) if multiprocessing.get_start_method() == "fork" else 0,
    ),
    cmdclass={"build_ext": Build},
    # An object left by a build with the other VERIFYBOUND_PORTABLE must not be reused.
    options={"build_ext": {"force": True, "parallel": True}},
)
