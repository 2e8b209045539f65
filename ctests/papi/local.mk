# SPDX-License-Identifier: BSD-3-Clause
# Tests through PAPI's public interface, on this kernel.

ctests/papi/%.o ctests/papi/%.lo: AM_CPPFLAGS += $(PAPI_CPPFLAGS)

check_LTLIBRARIES += ctests/papi/libsupport.la
ctests_papi_libsupport_la_SOURCES = ctests/papi/support.h ctests/papi/support-process.c \
	ctests/papi/support-sets.c ctests/papi/support-work.c ctests/papi/worker.c ctests/papi/worker.h
papi_support = ctests/papi/libsupport.la ctests/harness/libharness.la
papi_test_libraries = $(papi_support) $(PAPI_LIBS)

papi_tests = \
	ctests/papi/clients \
	ctests/papi/company \
	ctests/papi/counting \
	ctests/papi/event-files \
	ctests/papi/faults \
	ctests/papi/inheritance \
	ctests/papi/layers \
	ctests/papi/listing \
	ctests/papi/model \
	ctests/papi/multiplex \
	ctests/papi/openmp \
	ctests/papi/process \
	ctests/papi/profiles \
	ctests/papi/readers \
	ctests/papi/refusals \
	ctests/papi/sampling \
	ctests/papi/settings \
	ctests/papi/stack \
	ctests/papi/stepping \
	ctests/papi/syscalls \
	ctests/papi/targets \
	ctests/papi/threads
check_PROGRAMS += $(papi_tests)
TESTS += $(papi_tests)
THREAD_TESTS += ctests/papi/model ctests/papi/threads

ctests_papi_clients_LDADD = $(papi_test_libraries) -L$(PFM_LIBDIR) -lpfm
ctests_papi_inheritance_LDADD = $(papi_test_libraries)
ctests_papi_readers_LDADD = $(papi_test_libraries)
ctests_papi_company_LDADD = $(papi_test_libraries)
ctests_papi_stepping_LDADD = $(papi_test_libraries)
ctests_papi_counting_LDADD = $(papi_test_libraries)
ctests_papi_event_files_LDADD = $(papi_test_libraries)
ctests_papi_layers_LDADD = $(papi_test_libraries)
ctests_papi_listing_LDADD = $(papi_test_libraries)
ctests_papi_model_LDADD = $(papi_test_libraries)
ctests_papi_multiplex_LDADD = $(papi_test_libraries)
ctests_papi_openmp_LDADD = $(papi_test_libraries)
ctests_papi_process_LDADD = $(papi_test_libraries)
ctests_papi_profiles_LDADD = $(papi_test_libraries)
ctests_papi_refusals_LDADD = $(papi_test_libraries)
ctests_papi_sampling_LDADD = $(papi_test_libraries)
ctests_papi_settings_LDADD = $(papi_test_libraries) -ldl
ctests_papi_stack_LDADD = $(papi_test_libraries)
ctests_papi_targets_LDADD = $(papi_test_libraries)
ctests_papi_threads_LDADD = $(papi_test_libraries)
ctests_papi_openmp_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)

check_PROGRAMS += ctests/papi/libpfm4-user ctests/papi/libpfm4-user-static
TESTS += ctests/papi/libpfm4-user ctests/papi/libpfm4-user-static
ctests_papi_libpfm4_user_LDADD = $(papi_test_libraries) $(PFM_LIBDIR)/libpfm.so
ctests_papi_libpfm4_user_static_SOURCES = ctests/papi/libpfm4-user.c
ctests_papi_libpfm4_user_static_LDADD = $(papi_support) $(PAPI_STATIC_LIBS)

# This one loads PAPI by itself.
check_PROGRAMS += ctests/papi/unloading
TESTS += ctests/papi/unloading
ctests_papi_unloading_LDADD = ctests/harness/libharness.la -ldl

seam_sources =  ctests/papi/seam.c ctests/papi/seam.h
seam_flags = -Wl,--wrap=ps_sys_open,--wrap=ps_sys_close,--wrap=ps_sys_read,--wrap=ps_sys_ioctl \
	-Wl,--wrap=ps_sys_map,--wrap=ps_sys_unmap,--wrap=ps_sys_notify \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=reallocarray,--wrap=pthread_mutex_lock,--wrap=vsnprintf,--wrap=nanosleep
ctests_papi_faults_SOURCES = ctests/papi/faults.c $(seam_sources)
ctests_papi_faults_LDFLAGS = $(seam_flags)
ctests_papi_faults_LDADD = $(papi_support) $(PAPI_STATIC_LIBS)
ctests_papi_syscalls_SOURCES = ctests/papi/syscalls.c $(seam_sources)
ctests_papi_syscalls_LDFLAGS = $(seam_flags)
ctests_papi_syscalls_LDADD = $(papi_support) $(PAPI_STATIC_LIBS)

TESTS += ctests/papi/count-example.sh ctests/papi/ordinary-user.sh
if HAVE_FORTRAN
TESTS += ctests/papi/fortran.sh ctests/papi/high-level-fortran.sh
endif
if HAVE_OPENMP
check_PROGRAMS += ctests/papi/high-level
TESTS += ctests/papi/high-level.sh
ctests_papi_high_level_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
ctests_papi_high_level_LDADD = $(PAPI_LIBS)
endif
if HAVE_MPI
TESTS += ctests/papi/mpi-example.sh

if HAVE_OPENMP
high_level_mpi = ctests/papi/high-level-mpi
check_PROGRAMS += ctests/papi/high-level-mpi
TESTS += ctests/papi/high-level-mpi.sh
ctests_papi_high_level_mpi_SOURCES = ctests/papi/high-level.c
ctests_papi_high_level_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS) $(PAPI_CPPFLAGS) -DWITH_MPI
ctests_papi_high_level_mpi_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
ctests_papi_high_level_mpi_LDADD = $(PAPI_LIBS) $(MPI_LIBS)

mpi_jobs = ctests/papi/mpi-work ctests/guest/regions
EXTRA_PROGRAMS += ctests/guest/regions
CLEANFILES += ctests/guest/regions
ctests_guest_regions_CPPFLAGS = $(PAPI_CPPFLAGS) $(MPI_CFLAGS)
ctests_guest_regions_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
ctests_guest_regions_LDADD = $(PAPI_LIBS) $(MPI_LIBS)
endif

EXTRA_PROGRAMS += ctests/papi/mpi-work
CLEANFILES += ctests/papi/mpi-work
ctests_papi_mpi_work_SOURCES = doc/examples/mpi.c ctests/papi/mpi-work.c
ctests_papi_mpi_work_CPPFLAGS = $(PAPI_CPPFLAGS) $(MPI_CFLAGS)
ctests_papi_mpi_work_LDADD = $(PAPI_LIBS) $(MPI_LIBS)

# In the x86 guest: MPI jobs against its uncore, and the high-level API on its cores.
# MPICH's launcher finds its proxy beside itself.
hydra = $(realpath $(MPIEXEC))
hydra_proxy = $(wildcard $(dir $(hydra))hydra_pmi_proxy)
# $(call boot_with_mpi,CPU,FILES,SCRIPT-AND-ARGUMENTS)
boot_with_mpi = $(if $(and $(findstring hydra,$(hydra)),$(hydra_proxy),$(2)),$(call run_test,ctests/guest/mpi-$(1),\
	$(srcdir)/ctests/guest/boot -c $(1) $(addprefix -f ,$(hydra) $(hydra_proxy) pmuscope $(2)) $(srcdir)/ctests/$(3)),\
	echo "SKIP: ctests/guest/mpi-$(1) (it needs MPICH's mpiexec and OpenMP)")
check-guest-mpi: guest-programs
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) $(mpi_jobs) $(high_level_mpi)
	$(AM_V_at)$(call boot_with_mpi,cascadelake,$(mpi_jobs),papi/mpi-guest.sh $(hydra) 768)
	$(AM_V_at)$(call boot_with_mpi,hybrid,$(high_level_mpi),papi/check-regions $(high_level_mpi) $(hydra))
else
check-guest-mpi:
	@echo 'SKIP: $@ (it needs MPI)'
endif
.PHONY: check-guest-mpi
check-guest-full: check-guest-mpi

EXTRA_DIST += \
	ctests/papi/check-regions \
	ctests/papi/count-example.sh \
	ctests/papi/fortran.F90 \
	ctests/papi/fortran.sh \
	ctests/papi/high-level.F90 \
	ctests/papi/high-level.sh \
	ctests/papi/high-level-fortran.sh \
	ctests/papi/high-level-mpi.sh \
	ctests/papi/mpi-example.sh \
	ctests/papi/mpi-guest.sh \
	ctests/papi/ordinary-user.sh
