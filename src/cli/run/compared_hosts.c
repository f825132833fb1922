#include "compared_hosts.h"

static void add_line(struct grid *list, const char *const *texts)
{
    grid_add_row(list, "");
    for (size_t i = 0; i < list->column_count; i++)
        grid_add_text(list, texts[i]);
}

static void add_run(struct compared_hosts *hosts, const char *name, const struct schema *schema)
{
    static const char *const titles[] = {"Input", "Host", "Processor", "Measured CPUs"};
    const struct cpuset cpus = cpuset_from_list(&schema->measured);
    struct grid *const list = &hosts->list;
    struct arena arena = {0};
    const char *texts[] = {name, schema->machine->host, schema->machine->name,
                           schema_has_cpus(schema) ? cpuset_format(&arena, &cpus) : ""};
    const char *const line =
        arena_printf(&arena, "%s\n%s\n%s\n%s", name, texts[1], texts[2], texts[3]);

    if ((*texts[1] || *texts[2]) && !name_index_find(&hosts->listed, line)) {
        *name_index_slot(list->arena, &hosts->listed, line) = hosts;
        list->column_count = COUNT_OF(titles);
        if (!list->row_count)
            add_line(list, titles);
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            texts[i] = arena_strdup(list->arena, texts[i]);
        add_line(list, texts);
    }
    arena_free(&arena);
}

void compared_hosts_add(struct compared_hosts *hosts, const char *name, const struct schema *schema)
{
    if (output_formats[hosts->report->format].write_list)
        add_run(hosts, name, schema);
}

void compared_hosts_write(const struct compared_hosts *hosts)
{
    if (hosts->list.row_count)
        report_write_list(hosts->report, &hosts->list);
}
