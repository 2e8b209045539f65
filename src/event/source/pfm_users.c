/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether the program calls libpfm4 itself, as the symbols that its loaded objects import show. */
#include <link.h>
#include <string.h>

#include "event/source/pfm.h"

/* 0 if there is no such entry. */
static uintptr_t value_of(const ElfW(Dyn) * entry, ElfW(Sxword) tag)
{
	while (entry->d_tag != DT_NULL && entry->d_tag != tag)
		entry++;
	return entry->d_tag == DT_NULL ? 0 : entry->d_un.d_val;
}

/* glibc has relocated the dynamic section's addresses, except where that is read-only. */
static const void *address_of(const struct dl_phdr_info *object, const ElfW(Dyn) * dynamic, ElfW(Sxword) tag)
{
	uintptr_t address = value_of(dynamic, tag);

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (const void *)(address < object->dlpi_addr ? object->dlpi_addr + address : address);
}

static bool refers_to_libpfm4(const struct dl_phdr_info *object, const ElfW(Dyn) * dynamic,
                              ElfW(Sxword) table, size_t first, size_t bytes)
{
	const ElfW(Rela) *relocations = address_of(object, dynamic, table);
	const ElfW(Sym) *symbols = address_of(object, dynamic, DT_SYMTAB);
	const char *names = address_of(object, dynamic, DT_STRTAB);

	for (size_t i = first; i < bytes / sizeof *relocations; i++) {
		const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];

		if (symbol->st_shndx == SHN_UNDEF && !strncmp(names + symbol->st_name, "pfm_", 4))
			return true;
	}
	return false;
}

/* By its relocations, less the relative ones: nothing gives the number of symbols if none is exported. */
static bool imports_libpfm4(const struct dl_phdr_info *object, const ElfW(Dyn) * dynamic)
{
	return refers_to_libpfm4(object, dynamic, DT_JMPREL, 0, value_of(dynamic, DT_PLTRELSZ)) ||
	       refers_to_libpfm4(object, dynamic, DT_RELA, value_of(dynamic, DT_RELACOUNT),
	                         value_of(dynamic, DT_RELASZ));
}

static int count_importer(struct dl_phdr_info *object, size_t size, void *count)
{
	(void)size;
	for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
	     part++)
		if (part->p_type == PT_DYNAMIC) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
			*(int *)count +=
			        imports_libpfm4(object, (const void *)(object->dlpi_addr + part->p_vaddr));
	return 0;
}

/* libpapi.so is one importer. With none, libpfm4 is linked statically, and any code may call it. */
bool ps_pfm_has_other_users(void)
{
	int importers = 0;

	dl_iterate_phdr(count_importer, &importers);
	return importers != 1;
}
