# SPDX-License-Identifier: BSD-3-Clause
# Change one with, for example, rattler-build build --variant papi_version=7.1.0.
papi_version: ["7.2.0"]
papi_components: [sde]

c_compiler_version: ["14"]
fortran_compiler_version: ["14"]
# The glibc and the kernel headers of RHEL 8, the oldest system that pmuscope serves.
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
