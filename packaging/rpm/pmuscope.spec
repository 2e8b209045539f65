# SPDX-License-Identifier: BSD-3-Clause
# Change these with, for example, rpmbuild -D 'papi_version 7.1.0'.
%{!?papi_version: %global papi_version 7.2.0}
%{!?papi_components: %global papi_components sde}
# The files have the names of those in the distribution's papi and libpfm, so they get a prefix of their own.
%{!?pmuscope_prefix: %global pmuscope_prefix /opt/pmuscope}

# The loader does not search that prefix, so it must not satisfy another package's need of libpapi.
%global __provides_exclude_from ^%{pmuscope_prefix}/
%global __requires_exclude ^lib(papi|pfm|sde)\\.so
# RHEL 8 would compile PAPI's one Python script, with an interpreter that it does not have.
%global _python_bytecompile_extra 0

Name:          pmuscope
Version:       0.1.0
Release:       1.papi%{papi_version}%{?dist}
Summary:       PAPI with the pmuscope backend
# The second is libpfm4's.
License:       BSD-3-Clause AND MIT
Source0:       pmuscope-%{version}.tar.gz
Source1:       papi-%{papi_version}.tar.gz
BuildRequires: diffutils findutils gcc gcc-gfortran make perl-interpreter pkgconfig pkgconfig(jansson)

%description
A complete PAPI %{papi_version} that counts correctly on hybrid and new processors,
and the pmuscope command. It installs in %{pmuscope_prefix}, beside the distribution's
PAPI. Users choose it with the module in %{pmuscope_prefix}/share/modulefiles.

%prep
%setup -q

%build
%set_build_flags
./configure --prefix=%{pmuscope_prefix} --with-papi='%{SOURCE1}' --with-papi-components='%{papi_components}' \
	--with-libpfm4=bundled
%make_build

%install
%make_install

# These need no access to counters, which build machines seldom give.
%check
%{buildroot}%{pmuscope_prefix}/bin/papi_component_avail | grep pmuscope
%{buildroot}%{pmuscope_prefix}/bin/pmuscope --version

%files
%{pmuscope_prefix}

%changelog
