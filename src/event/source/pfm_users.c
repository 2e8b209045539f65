/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether the program calls libpfm4 itself, as the symbols that its loaded objects import show. */
#include <link.h>
#include <string.h>

#include "event/source/pfm.h"

/* glibc has relocated the dynamic section's addresses, except where that is read-only. */
static const void *address_of(const struct dl_phdr_info *object, const ElfW(Dyn) * entry, ElfW(Sxword) tag)
{
	while (entry->d_tag != DT_NULL && entry->d_tag != tag)
		entry++;
	if (entry->d_tag == DT_NULL)
		return NULL;

	ElfW(Addr) address = entry->d_un.d_ptr;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (const void *)(address < object->dlpi_addr ? object->dlpi_addr + address : address);
}

/* The second word of GNU's hash table counts the undefined symbols, and that of the older kind all. */
static bool imports_libpfm4(const struct dl_phdr_info *object, const ElfW(Dyn) * dynamic)
{
	const ElfW(Sym) *symbols = address_of(object, dynamic, DT_SYMTAB);
	const char *names = address_of(object, dynamic, DT_STRTAB);
	const uint32_t *hash = address_of(object, dynamic, DT_GNU_HASH);

	if (!hash)
		hash = address_of(object, dynamic, DT_HASH);
	for (uint32_t i = 0; symbols && names && hash && i < hash[1]; i++)
		if (symbols[i].st_shndx == SHN_UNDEF && !strncmp(names + symbols[i].st_name, "pfm_", 4))
			return true;
	return false;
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
