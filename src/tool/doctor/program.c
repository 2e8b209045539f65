/* SPDX-License-Identifier: BSD-3-Clause */
#include "tool/doctor/program.h"

#include <fcntl.h>
#include <link.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tool/text.h"

/* A file that cannot be read is empty. */
struct image {
	char *bytes;
	size_t size;
};

static struct image map(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0)
		return (struct image){0};

	void *bytes = fstat(fd, &status) ? MAP_FAILED
	                                 : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	return bytes == MAP_FAILED ? (struct image){0} : (struct image){bytes, (size_t)status.st_size};
}

static void unmap(struct image image)
{
	if (image.bytes)
		munmap(image.bytes, image.size);
}

bool tool_file_holds(const char *path, const char *text)
{
	struct image image = map(path);
	bool holds = image.bytes && memmem(image.bytes, image.size, text, strlen(text));

	unmap(image);
	return holds;
}

/* False if that lies past the end. */
static bool take(struct image image, size_t offset, void *out, size_t size)
{
	if (!image.bytes || offset > image.size || size > image.size - offset)
		return false;
	memcpy(out, image.bytes + offset, size);
	return true;
}

static char *text_at(struct image image, size_t offset)
{
	return tool_need(offset < image.size ? strndup(image.bytes + offset, image.size - offset)
	                                     : strdup(""));
}

static bool read_start(const char *path, void *out, size_t size)
{
	struct image image = map(path);
	bool is_long_enough = take(image, 0, out, size);

	unmap(image);
	return is_long_enough;
}

bool tool_is_script(const char *path)
{
	char start[2];

	return read_start(path, start, sizeof start) && !memcmp(start, "#!", sizeof start);
}

bool tool_is_native(const char *path)
{
	ElfW(Ehdr) its, ours;

	return read_start(path, &its, sizeof its) && read_start("/proc/self/exe", &ours, sizeof ours) &&
	       !memcmp(its.e_ident, ours.e_ident, EI_VERSION) && its.e_machine == ours.e_machine;
}

/* The first of that type; for PT_LOAD, the one that holds the address. */
static bool find_segment(struct image image, unsigned type, size_t address, ElfW(Phdr) * segment)
{
	ElfW(Ehdr) header;

	if (!take(image, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return false;
	for (size_t i = 0; i < header.e_phnum &&
	                   take(image, header.e_phoff + i * sizeof *segment, segment, sizeof *segment);
	     i++)
		if (segment->p_type == type &&
		    (type != PT_LOAD || address - segment->p_vaddr < segment->p_filesz))
			return true;
	return false;
}

/* 0 if there is none. */
static size_t dynamic_value(struct image image, long tag)
{
	ElfW(Phdr) dynamic;
	ElfW(Dyn) entry;

	if (!find_segment(image, PT_DYNAMIC, 0, &dynamic))
		return 0;
	for (size_t at = dynamic.p_offset; take(image, at, &entry, sizeof entry) && entry.d_tag != DT_NULL;
	     at += sizeof entry)
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	return 0;
}

/* "" if there is none. The caller frees it. */
static char *dynamic_text(const char *path, long tag)
{
	struct image image = map(path);
	size_t name = dynamic_value(image, tag), address = dynamic_value(image, DT_STRTAB) + name,
	       offset = image.size;
	ElfW(Phdr) segment;

	if (name && find_segment(image, PT_LOAD, address, &segment))
		offset = segment.p_offset + address - segment.p_vaddr;

	char *text = text_at(image, offset);
	unmap(image);
	return text;
}

char *tool_search_path_of(const char *program)
{
	char *path = dynamic_text(program, DT_RUNPATH);

	if (*path)
		return path;
	free(path);
	return dynamic_text(program, DT_RPATH);
}

char *tool_soname_of(const char *library)
{
	return dynamic_text(library, DT_SONAME);
}

static bool is_cut_off(struct image image)
{
	ElfW(Ehdr) header;
	ElfW(Phdr) dynamic;

	return take(image, 0, &header, sizeof header) &&
	       (header.e_phoff + header.e_phnum * sizeof dynamic > image.size ||
	        (find_segment(image, PT_DYNAMIC, 0, &dynamic) &&
	         dynamic.p_offset + dynamic.p_filesz > image.size));
}

char *tool_why_unloadable(const char *program)
{
	struct image image = map(program);
	char *loader = NULL, *why = NULL;
	ElfW(Phdr) segment;

	if (find_segment(image, PT_INTERP, 0, &segment))
		loader = text_at(image, segment.p_offset);
	if (is_cut_off(image))
		why = tool_format("its file is cut off");
	else if (loader && access(loader, F_OK))
		why = tool_format("there is no %s, its dynamic loader", loader);
	free(loader);
	unmap(image);
	return why;
}

/* Capabilities that are for another user namespace have a longer attribute, and give nothing in this one. */
enum tool_privilege tool_privilege_of(const char *program)
{
	struct statvfs system;
	struct stat status;

	if (stat(program, &status) || statvfs(program, &system) || (system.f_flag & ST_NOSUID))
		return TOOL_ORDINARY;

	ssize_t size = getxattr(program, "security.capability", NULL, 0);
	if (size > 0 && (size_t)size <= XATTR_CAPS_SZ_2)
		return TOOL_HAS_CAPABILITIES;

	bool sets_group = (status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP);
	return sets_group || (status.st_mode & S_ISUID) ? TOOL_IS_SET_ID : TOOL_ORDINARY;
}
