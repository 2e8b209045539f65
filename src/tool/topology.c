/* SPDX-License-Identifier: BSD-3-Clause */
/* The tree is made by inclusion of CPU sets, as no order of the domain types holds on every machine. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tool/terminal.h"
#include "tool/text.h"
#include "tool/tool.h"

/* A domain or a unit that has yet to find its place in the tree. */
struct item {
	const struct ps_domain *domain;
	const struct ps_unit *unit;
	bool is_placed;
	struct item *next; /* with the same lowest CPU */
};

struct items {
	struct item *at;
	size_t count;
	struct item **by_cpu; /* so that a node looks only at the items that start within it */
};

struct survey {
	struct ps_machine *machine;
	struct items domains, units;
	json_t *others, *problems;
};

static void add_item(struct items *items, struct item item)
{
	items->at = tool_need(ps_make_room(items->at, items->count, sizeof item));
	items->at[items->count++] = item;
}

static void index_items(struct items *items)
{
	items->by_cpu = tool_need(calloc(PS_MAX_CPUS, sizeof(struct item *)));
	for (size_t i = items->count; i--;) {
		struct item *item = &items->at[i];
		int cpu = MAX(ps_cpuset_next(item->unit ? &item->unit->cpus : &item->domain->cpus, -1), 0);

		item->next = items->by_cpu[cpu];
		items->by_cpu[cpu] = item;
	}
}

static void free_items(struct items *items)
{
	free((void *)items->by_cpu);
	free(items->at);
}

/* Each comes before those that it contains. */
static int compare_domains(const void *first, const void *second)
{
	const struct ps_domain *a = ((const struct item *)first)->domain,
	                       *b = ((const struct item *)second)->domain;
	int order = ps_cpuset_next(&a->cpus, -1) - ps_cpuset_next(&b->cpus, -1);

	if (!order)
		order = ps_cpuset_count(&b->cpus) - ps_cpuset_count(&a->cpus);
	return order ? order : (int)a->type - (int)b->type;
}

static void survey_domains(struct survey *survey, enum ps_domain_type depth)
{
	for (enum ps_domain_type type = PS_DOMAIN_SYSTEM; type <= depth; type++) {
		const struct ps_domain *domains;
		struct ps_error error;
		size_t count;

		if (ps_machine_domains(survey->machine, type, &domains, &count, &error))
			tool_json_add_once(survey->problems, error.text);
		else
			for (size_t i = 0; i < count; i++)
				if (ps_cpuset_count(&domains[i].cpus))
					add_item(&survey->domains, (struct item){.domain = &domains[i]});
	}
	if (survey->domains.count)
		qsort(survey->domains.at, survey->domains.count, sizeof(struct item), compare_domains);
}

static void survey_pmus(struct survey *survey)
{
	for (size_t i = 0; i < ps_machine_pmu_count(survey->machine); i++) {
		const struct ps_unit *units = NULL;
		struct ps_error error;
		struct ps_pmu *pmu;
		size_t count = 0;

		if (ps_machine_pmu(survey->machine, i, &pmu, &error) ||
		    (pmu->kind == PS_PMU_UNCORE &&
		     ps_machine_units(survey->machine, pmu, &units, &count, &error)))
			tool_json_add_once(survey->problems, error.text);
		else if (pmu->kind == PS_PMU_TASK || pmu->kind == PS_PMU_OTHER)
			tool_json_add_once(survey->others, pmu->name);
		else
			for (size_t unit = 0; unit < count; unit++)
				add_item(&survey->units, (struct item){.unit = &units[unit]});
	}
}

/* Down to the caches, or to the clusters where those have units. */
static enum ps_domain_type usual_depth(const struct survey *survey)
{
	for (size_t i = 0; i < survey->units.count; i++)
		if (survey->units.at[i].unit->scope == PS_DOMAIN_CLUSTER)
			return PS_DOMAIN_CLUSTER;
	return PS_DOMAIN_L3;
}

static void add_unit(json_t *families, const struct ps_unit *unit, bool is_new_pmu)
{
	json_t *name = tool_json_text(unit->pmu->family), *family;

	tool_each (family, families)
		if (json_equal(json_object_get(family, "family"), name))
			break;
	if (!family) {
		family = json_pack("{sO ss si s[]}", "family", name, "scope",
		                   ps_domain_type_name(unit->scope), "count", 0, "pmus");
		json_array_append_new(families, family);
	}
	json_object_set_new(family, "count", json_integer(tool_number_at(family, "count") + 1));
	if (is_new_pmu)
		json_array_append_new(json_object_get(family, "pmus"), tool_json_text(unit->pmu->name));
	json_decref(name);
}

static int compare_indices(const void *first, const void *second)
{
	size_t a = *(const size_t *)first, b = *(const size_t *)second;

	return (a > b) - (a < b);
}

/* In the survey's order, where the units of a PMU stand together. */
static json_t *place_units(struct items *units, const struct ps_cpuset *cpus)
{
	json_t *families = json_array();
	size_t *placed = NULL, count = 0;

	ps_cpuset_each (cpu, cpus) {
		for (struct item *item = units->by_cpu[cpu]; item; item = item->next) {
			if (item->is_placed || !ps_cpuset_within(&item->unit->cpus, cpus))
				continue;
			item->is_placed = true;
			placed = tool_need(ps_make_room(placed, count, sizeof *placed));
			placed[count++] = (size_t)(item - units->at);
		}
	}
	if (count)
		qsort(placed, count, sizeof *placed, compare_indices);
	for (size_t i = 0; i < count; i++) {
		const struct ps_unit *unit = units->at[placed[i]].unit;

		add_unit(families, unit, !i || unit->pmu != units->at[placed[i - 1]].unit->pmu);
	}
	free(placed);
	return families;
}

/* The core PMUs of those CPUs that have none in the tree yet. */
static json_t *place_cores(const struct survey *survey, const struct ps_cpuset *cpus, struct ps_cpuset *shown)
{
	json_t *cores = json_array();

	for (size_t i = 0; i < ps_machine_core_count(survey->machine); i++) {
		const struct ps_pmu *core = ps_machine_core(survey->machine, i);
		struct ps_cpuset share = {0};

		ps_cpuset_each (cpu, cpus)
			if (ps_cpuset_has(&core->cpus, cpu) && !ps_cpuset_has(shown, cpu))
				ps_cpuset_add(&share, cpu);
		if (ps_cpuset_count(&share))
			json_array_append_new(cores, json_pack("{soso}", "name", tool_json_text(core->name),
			                                       "cpus", tool_json_cpus(&share)));
		ps_cpuset_unite(shown, &share);
	}
	return cores;
}

static bool has_one_core_type(const struct survey *survey, const struct ps_cpuset *cpus)
{
	for (size_t i = 0; i < ps_machine_core_count(survey->machine); i++)
		if (ps_cpuset_within(cpus, &ps_machine_core(survey->machine, i)->cpus))
			return true;
	return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than there are domain types */
static json_t *make_node(struct survey *survey, const struct ps_cpuset *cpus, struct ps_cpuset *shown)
{
	json_t *domains = json_array(), *children = json_array();
	json_t *cores = has_one_core_type(survey, cpus) ? place_cores(survey, cpus, shown) : NULL;

	ps_cpuset_each (cpu, cpus) {
		for (struct item *item = survey->domains.by_cpu[cpu]; item; item = item->next) {
			const struct ps_domain *domain = item->domain;

			if (item->is_placed || !ps_cpuset_within(&domain->cpus, cpus))
				continue;
			if (!ps_cpuset_equal(&domain->cpus, cpus)) {
				json_array_append_new(children, make_node(survey, &domain->cpus, shown));
				continue;
			}
			item->is_placed = true;
			json_array_append_new(domains,
			                      json_pack("{sssi}", "type", ps_domain_type_name(domain->type),
			                                "index", domain->index));
		}
	}
	return json_pack("{so so so so so}", "domains", domains, "cpus", tool_json_cpus(cpus), "core_pmus",
	                 cores ? cores : place_cores(survey, cpus, shown), "units",
	                 place_units(&survey->units, cpus), "children", children);
}

static json_t *core_pmus(const struct tool_call *call)
{
	json_t *cores = json_array();
	char processor[128];

	ps_machine_processor_name(call->machine, processor, sizeof processor);
	for (size_t i = 0; i < ps_machine_core_count(call->machine); i++) {
		const struct ps_pmu *core = ps_machine_core(call->machine, i);
		const struct ps_identity *identity = &core->identity;
		const struct ps_core_facts *facts = ps_tables_facts(ps_catalog_tables(call->catalog), core);

		json_array_append_new(
		        cores, json_pack("{so si so so so so si si si}", "name", tool_json_text(core->name),
		                         "type", (int)core->type, "cpus", tool_json_cpus(&core->cpus),
		                         "title", tool_json_text(facts->title), "processor",
		                         tool_json_text(*processor ? processor : NULL), "vendor",
		                         tool_json_text(identity->vendor), "family", (int)identity->family,
		                         "model", (int)identity->model, "stepping", (int)identity->stepping));
	}
	return cores;
}

/* Prints the lines of a tree's drawing, then a name, then what is said of it. */
static void print_line(const char *lines, enum tool_style style, const char *name, int width, char *remark)
{
	int at = tool_print(stdout, TOOL_DIM, lines), taken = tool_print(stdout, style, name);

	at += taken + printf("%*s", 2 + MAX(width - taken, 0), "");
	tool_wrap(stdout, TOOL_PLAIN, at, at, remark);
	free(remark);
}

static int widest(const json_t *members, const char *key)
{
	size_t width = 0;
	json_t *member;

	tool_each (member, members)
		width = MAX(width, strlen(tool_text_at(member, key)));
	return (int)width;
}

static char *cpus_of(const json_t *object)
{
	const char *cpus = tool_text_at(object, "cpus");

	return tool_format("CPU%s %s", strpbrk(cpus, ",-") ? "s" : "", cpus);
}

static char *name_of(const json_t *node)
{
	char *name = NULL;
	json_t *domain;

	tool_each (domain, json_object_get(node, "domains")) {
		const char *type = tool_text_at(domain, "type");

		tool_append(&name, "%s%s", name ? ", " : "", type);
		if (strcmp(type, ps_domain_type_name(PS_DOMAIN_SYSTEM)) != 0)
			tool_append(&name, " %lld", tool_number_at(domain, "index"));
	}
	return name;
}

static char *units_of(const json_t *family, const json_t *node)
{
	long long count = tool_number_at(family, "count");
	const char *scope = tool_text_at(family, "scope");
	char *text = tool_format("%lld unit%s", count, count == 1 ? "" : "s");
	json_t *domain;

	tool_each (domain, json_object_get(node, "domains"))
		if (!strcmp(tool_text_at(domain, "type"), scope))
			return text;
	tool_append(&text, ", %sfor one %s", count == 1 ? "" : "each ", scope);
	return text;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than there are domain types */
static void print_node(const json_t *node, const char *branch, const char *trunk)
{
	const json_t *children = json_object_get(node, "children");
	char *name = name_of(node),
	     *beside = tool_format("%s%s", trunk, json_array_size(children) ? "|   " : "    ");
	const json_t *cores = json_object_get(node, "core_pmus"), *units = json_object_get(node, "units");
	int width = MAX(widest(cores, "name"), widest(units, "family"));
	json_t *member;

	print_line(branch, TOOL_BOLD, name, 0, cpus_of(node));
	tool_each (member, cores)
		print_line(beside, TOOL_GOOD, tool_text_at(member, "name"), width, cpus_of(member));
	tool_each (member, units)
		print_line(beside, TOOL_PLAIN, tool_text_at(member, "family"), width, units_of(member, node));
	tool_each (member, children) {
		bool is_last = member_index + 1 == json_array_size(children);
		char *its_branch = tool_format("%s%s", trunk, is_last ? "`- " : "|- ");
		char *its_trunk = tool_format("%s%s", trunk, is_last ? "   " : "|  ");

		print_node(member, its_branch, its_trunk);
		free(its_trunk);
		free(its_branch);
	}
	free(beside);
	free(name);
}

/* The numbers are those that a table would match. POWER's name says as much. */
static void put_title(struct tool_table *table, const json_t *core)
{
	const char *title = tool_text_at(core, "title"), *name = tool_text_at(core, "processor");
	long long family = tool_number_at(core, "family");

	if (*title)
		tool_table_cell(table, TOOL_PLAIN, "%s", title);
	else if (family)
		tool_table_cell(table, TOOL_PLAIN, "%s%s%s %#llx %#llx%s, which has no table", name,
		                *name ? " (" : "", tool_text_at(core, "vendor"), family,
		                tool_number_at(core, "model"), *name ? ")" : "");
	else
		tool_table_cell(table, TOOL_PLAIN, "%s, which has no table",
		                *name ? name : "An unknown core");
}

static void print(const json_t *document)
{
	struct tool_table *table = tool_table_new("Core PMU|CPUs|Core");
	char *others = tool_joined(json_object_get(document, "other_pmus"), ", ");
	const json_t *cores = json_object_get(document, "core_pmus");
	json_t *item;

	print_node(json_object_get(document, "tree"), "", "");
	putchar('\n');
	tool_each (item, cores) {
		tool_table_cell(table, TOOL_GOOD, "%s", tool_text_at(item, "name"));
		tool_table_cell(table, TOOL_PLAIN, "%s", tool_text_at(item, "cpus"));
		put_title(table, item);
	}
	tool_table_print(table, stdout, 0);
	puts(json_array_size(cores) ? "" : "No core PMU; 'pmuscope doctor' says why.");
	tool_paragraph(stdout, TOOL_PLAIN, 0, "Other PMUs: %s", *others ? others : "none");
	tool_each (item, json_object_get(document, "problems"))
		tool_paragraph(stdout, TOOL_WARN, 0, "Left out: %s", json_string_value(item));
	free(others);
}

static int show(const struct tool_call *call, struct survey *survey)
{
	struct ps_cpuset shown = {0};

	if (!survey->domains.count)
		return tool_fail(call, "cannot read the topology: %s",
		                 json_array_size(survey->problems)
		                         ? json_string_value(json_array_get(survey->problems, 0))
		                         : "no CPU is online");

	json_t *document = json_pack(
	        "{so so sO sO}", "tree", make_node(survey, &survey->domains.at->domain->cpus, &shown),
	        "core_pmus", core_pmus(call), "other_pmus", survey->others, "problems", survey->problems);
	if (call->json)
		tool_json_print(stdout, document, false);
	else
		print(document);
	json_decref(document);
	return TOOL_OK;
}

static int run(struct tool_call *call)
{
	const char *asked = tool_option(call, "depth");
	enum ps_domain_type depth;

	if (asked && !ps_domain_type_named(asked, &depth))
		return tool_misused(call, "--depth takes " TOOL_DOMAIN_TYPES ", not '%s'", asked);

	struct survey survey = {.machine = call->machine, .others = json_array(), .problems = json_array()};
	survey_pmus(&survey);
	survey_domains(&survey, asked ? depth : usual_depth(&survey));
	index_items(&survey.domains);
	index_items(&survey.units);

	int status = show(call, &survey);
	json_decref(survey.problems);
	json_decref(survey.others);
	free_items(&survey.units);
	free_items(&survey.domains);
	return status;
}

const struct tool_verb tool_topology = {
        .name = "topology",
        .operands = "",
        .summary = "Draw the domains, with their core PMUs and uncore units",
        .details = "Domains with the same CPUs share a line. Their indices are those that qualifiers such as "
                   ":package=1 take.",
        .options = (const struct tool_option[]){{"depth", 'd', "TYPE", "Go down to " TOOL_DOMAIN_TYPES}, {0}},
        .run = run,
};
