# SPDX-License-Identifier: BSD-3-Clause
# For rattler-build. The two tarballs lie beside the unpacked source tree.
context:
  version: 0.1.0

recipe:
  name: pmuscope
  version: ${{ version }}

outputs:
  - package:
      name: pmuscope
    source:
      - path: ../../../pmuscope-${{ version }}.tar.gz
      - path: ../../../papi-${{ papi_version }}.tar.gz
        target_directory: papi-source
    build:
      skip: not linux
      script:
        - mkdir build && cd build
        - ../configure --prefix="$PREFIX" --with-papi=../papi-source --with-libpfm4=bundled
          --with-papi-components=${{ papi_components }}
        - make -j"$CPU_COUNT"
        - make install
    requirements:
      build:
        - ${{ compiler('c') }}
        - ${{ compiler('fortran') }}
        - ${{ stdlib('c') }}
        - make
        - perl
        - pkg-config
      host:
        - jansson
      # PAPI's Fortran interface is written in C.
      ignore_run_exports:
        from_package:
          - ${{ compiler('fortran') }}
      # Any other papi has the same files.
      run_constraints:
        - papi ==${{ papi_version }} pmuscope_*
    # These need no access to counters, which build machines seldom give.
    tests:
      - script:
          - papi_component_avail | grep pmuscope
          - pmuscope --version

  # Empty: it lets packages that depend on papi use pmuscope.
  - package:
      name: papi
      version: ${{ papi_version }}
    build:
      skip: not linux
      string: pmuscope_${{ version }}_h${{ hash }}
    requirements:
      run:
        - ${{ pin_subpackage('pmuscope', exact=True) }}

about:
  summary: PAPI with the pmuscope backend
  license: BSD-3-Clause AND MIT
