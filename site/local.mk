# SPDX-License-Identifier: BSD-3-Clause
# What a site's scheduler and module system take.

EXTRA_DIST += site/modulefile.in site/modulerc.in site/paths.in site/standin.in

slurmdir = $(pkgdatadir)/slurm
dist_slurm_SCRIPTS = site/uncore-access

modulefiledir = $(datadir)/modulefiles/pmuscope
standindir = $(pkgdatadir)/modules
papi_minor = $(basename $(PAPI_VERSION))
standin = $(PAPI_VERSION)-pmuscope

# $(call install_module,TEMPLATES,FILE[,NAME])
module_variables = prefix bindir libdir includedir mandir standindir standin papi_minor VERSION PAPI_VERSION
install_module = $(INSTALL) -d '$(DESTDIR)$(dir $(2))' && \
	sed $(foreach name,$(module_variables),-e 's|[@]$(name)[@]|$($(name))|g') -e 's|[@]name[@]|$(3)|g' \
		$(addprefix $(srcdir)/site/,$(1)) >'$(DESTDIR)$(2)' && \
	chmod 644 '$(DESTDIR)$(2)'

.PHONY: install-modules uninstall-modules
install-modules:
	$(call install_module,paths.in modulefile.in,$(modulefiledir)/$(VERSION))
	$(call install_module,paths.in standin.in,$(standindir)/papi/$(standin),papi)
	$(call install_module,modulerc.in,$(standindir)/papi/.modulerc,papi)
	$(call install_module,paths.in standin.in,$(standindir)/PAPI/$(standin),PAPI)
	$(call install_module,modulerc.in,$(standindir)/PAPI/.modulerc,PAPI)

uninstall-modules:
	rm -rf '$(DESTDIR)$(modulefiledir)/$(VERSION)' '$(DESTDIR)$(standindir)'
