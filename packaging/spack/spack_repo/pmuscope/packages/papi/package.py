# SPDX-License-Identifier: BSD-3-Clause
# mypy: ignore-errors
import shlex
from pathlib import Path

from spack_repo.builtin.packages.papi.package import Papi as StockPapi

from spack.package import conflicts, depends_on, variant

PMUSCOPE_VERSION = "0.1.0"


class Papi(StockPapi):
    """PAPI with the pmuscope backend.

    Spack links with RPATH, so a module cannot swap the library afterwards. This package therefore takes the
    place of Spack's own papi, whose versions, sources, patches and variants it inherits. Keep pmuscope's
    unpacked tree, and run:

        spack repo add pmuscope-0.1.0/packaging/spack/spack_repo/pmuscope && spack install papi

    To give Spack an existing installation instead, declare it as an external papi, and spell out the
    variants, as in papi@7.2.0 +sde ~example ~rapl ~cuda ~rocm: Spack assumes the rest.
    """

    # Each release of pmuscope gets a hash of its own.
    variant("pmuscope", default=PMUSCOPE_VERSION, values=(PMUSCOPE_VERSION,), description="The release")

    depends_on("jansson")
    depends_on("perl", type="build")
    depends_on("pkgconfig", type="build")

    conflicts("@:6,7.4:", msg="pmuscope needs PAPI 7.0 to 7.3")
    conflicts("~shared", msg="pmuscope always builds both libraries")
    conflicts("+static_tools", msg="pmuscope links the utilities to the shared library")
    conflicts("~rdpmc", msg="pmuscope reads in user space wherever the kernel allows it")

    build_directory = "spack-build"

    @property
    def configure_directory(self):
        """The source tree of pmuscope that holds this file. The build only reads it."""
        return str(Path(self.package_dir).resolve().parents[5])

    def configure_args(self):
        ours = [f"--with-papi={self.stage.source_path}", "--with-libpfm4=bundled"]
        papis = []
        for argument in super().configure_args():
            option, _, value = argument.partition("=")
            if option == "--with-components":
                ours.append(f"--with-papi-components={value}")
            elif option != "--with-shared-lib":
                papis.append(shlex.quote(argument))
        return ours + ["PAPI_CONFIGURE_FLAGS=" + " ".join(papis)]
