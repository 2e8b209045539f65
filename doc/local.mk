# SPDX-License-Identifier: BSD-3-Clause

# Installed as they stand in the source, so that their links hold.
manualdir = $(docdir)/doc
dist_manual_DATA = $(wildcard $(srcdir)/doc/*.md $(srcdir)/doc/*.png)
examplesdir = $(manualdir)/examples
dist_examples_DATA = $(wildcard $(srcdir)/doc/examples/*.c)

# The examples are built and run by the tests.
check_PROGRAMS += doc/examples/count
doc_examples_count_CPPFLAGS = $(PAPI_CPPFLAGS)
doc_examples_count_LDADD = $(PAPI_LIBS)
check_PROGRAMS += doc/examples/upstream
doc_examples_upstream_CPPFLAGS = -D_GNU_SOURCE $(PAPI_CPPFLAGS)
doc_examples_upstream_LDADD = $(PAPI_LIBS)
TESTS += ctests/papi/upstream.sh
EXTRA_DIST += ctests/papi/upstream.sh
if HAVE_MPI
check_PROGRAMS += doc/examples/mpi
doc_examples_mpi_CPPFLAGS = $(PAPI_CPPFLAGS) $(MPI_CFLAGS)
doc_examples_mpi_LDADD = $(PAPI_LIBS) $(MPI_LIBS)
check_PROGRAMS += doc/examples/stencil
doc_examples_stencil_CPPFLAGS = $(PAPI_CPPFLAGS) $(MPI_CFLAGS)
doc_examples_stencil_LDADD = $(PAPI_LIBS) $(MPI_LIBS)
endif

# Which table has a formula for which concept.
CLEANFILES += coverage.md
coverage.md: $(srcdir)/scripts/coverage $(srcdir)/src/table/data/*.table
	$(AM_V_GEN)$(srcdir)/scripts/coverage >$@.new && mv $@.new $@
