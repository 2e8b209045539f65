# SPDX-License-Identifier: BSD-3-Clause
# Tests through PAPI's public interface, on this kernel.

ctests/papi/%.o ctests/papi/%.lo: AM_CPPFLAGS += $(PAPI_CPPFLAGS)

check_LTLIBRARIES += ctests/papi/libharness.la
ctests_papi_libharness_la_SOURCES = \
	ctests/papi/harness.c \
	ctests/papi/harness.h \
	ctests/papi/support.c \
	ctests/papi/support.h
papi_test_libraries = ctests/papi/libharness.la $(PAPI_LIBS)

papi_tests = \
	ctests/papi/counting \
	ctests/papi/faults \
	ctests/papi/layers \
	ctests/papi/listing \
	ctests/papi/model \
	ctests/papi/multiplex \
	ctests/papi/openmp \
	ctests/papi/process \
	ctests/papi/refusals \
	ctests/papi/sampling \
	ctests/papi/settings \
	ctests/papi/syscalls \
	ctests/papi/targets \
	ctests/papi/threads
check_PROGRAMS += $(papi_tests)
TESTS += $(papi_tests)
THREAD_TESTS += ctests/papi/threads

ctests_papi_counting_LDADD = $(papi_test_libraries)
ctests_papi_layers_LDADD = $(papi_test_libraries)
ctests_papi_listing_LDADD = $(papi_test_libraries)
ctests_papi_model_LDADD = $(papi_test_libraries)
ctests_papi_multiplex_LDADD = $(papi_test_libraries)
ctests_papi_openmp_LDADD = $(papi_test_libraries)
ctests_papi_process_LDADD = $(papi_test_libraries)
ctests_papi_refusals_LDADD = $(papi_test_libraries)
ctests_papi_sampling_LDADD = $(papi_test_libraries)
ctests_papi_settings_LDADD = $(papi_test_libraries)
ctests_papi_targets_LDADD = $(papi_test_libraries)
ctests_papi_threads_LDADD = $(papi_test_libraries)
ctests_papi_openmp_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)

seam_sources = ctests/papi/seam.c ctests/papi/seam.h
seam_flags = -Wl,--wrap=ps_sys_open,--wrap=ps_sys_close,--wrap=ps_sys_read,--wrap=ps_sys_ioctl \
	-Wl,--wrap=ps_sys_map,--wrap=ps_sys_unmap,--wrap=ps_sys_notify
ctests_papi_faults_SOURCES = ctests/papi/faults.c $(seam_sources)
ctests_papi_faults_LDFLAGS = $(seam_flags)
ctests_papi_faults_LDADD = ctests/papi/libharness.la $(PAPI_STATIC_LIBS)
ctests_papi_syscalls_SOURCES = ctests/papi/syscalls.c $(seam_sources)
ctests_papi_syscalls_LDFLAGS = $(seam_flags)
ctests_papi_syscalls_LDADD = ctests/papi/libharness.la $(PAPI_STATIC_LIBS)

TESTS += ctests/papi/count-example.sh ctests/papi/ordinary-user.sh
if HAVE_FORTRAN
TESTS += ctests/papi/fortran.sh
endif
if HAVE_MPI
TESTS += ctests/papi/mpi-example.sh
endif

EXTRA_DIST += \
	ctests/papi/count-example.sh \
	ctests/papi/fortran.F90 \
	ctests/papi/fortran.sh \
	ctests/papi/mpi-example.sh \
	ctests/papi/ordinary-user.sh
