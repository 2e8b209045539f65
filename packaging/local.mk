# SPDX-License-Identifier: BSD-3-Clause

EXTRA_DIST += \
	packaging/conda/recipe.yaml \
	packaging/conda/variants.yaml \
	packaging/debian/changelog \
	packaging/debian/control \
	packaging/debian/copyright \
	packaging/debian/rules \
	packaging/debian/source/format \
	packaging/easybuild/PAPI-7.2.0-pmuscope-$(VERSION).eb \
	packaging/rpm/pmuscope.spec \
	packaging/spack/spack_repo/pmuscope/packages/papi/package.py \
	packaging/spack/spack_repo/pmuscope/repo.yaml
