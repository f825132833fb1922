/*
 * Writes tables and comparisons to a stream, in one of the output formats. To add a format, write
 * its writers in a new file, name it in enum format, and give it a row in output_formats.
 * That table is in src/report/output/report.c, above the folders of the formats that it lists.
 */
#pragma once

#include "percore/report/grid.h"
#include "percore/report/page.h"

enum format {
    FORMAT_TABLE,
    FORMAT_COMPACT,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_MARKDOWN,
    FORMAT_PROMETHEUS,
    FORMAT_HTML,
    FORMAT_COUNT,
};

struct output_format {
    const char *name;          /* As --format takes it. */
    const char *extensions[2]; /* A file name with one of these chooses the format. */
    void (*write_table)(const struct page *page);
    void (*write_comparison)(const struct page *page); /* NULL if the format has none. */
    /* Writes a plain list, such as that of tasks. If it is NULL, the list is drawn in boxes. */
    void (*write_grid)(const struct grid *grid, FILE *stream);
    /* A format that has these shows all that a history holds, as output/overview.h tells. */
    void (*write_timeline)(const struct page *page);
    void (*write_list)(const struct page *page); /* It takes the place of write_grid. */
    /* These are for a format that uses page.state, and may be NULL. */
    void (*flush)(void *state, FILE *stream);  /* Writes what a reader should not wait for. */
    void (*finish)(void *state, FILE *stream); /* Writes the rest, and frees the state. */
    const struct text_style *style;            /* For the writers that formats share. */
    bool is_for_people; /* The measured command's output may be mixed with it. */
    bool has_findings;
    bool lists_runs; /* With repeated runs, it has each run's table before the means. */
};

extern const struct output_format output_formats[FORMAT_COUNT];

/* One stream of tables. Set the first two fields and zero the rest. */
struct report {
    FILE *stream;
    enum format format;
    size_t tables_written;
    int write_errno;
    void *state;          /* See struct page. */
    size_t written_bytes; /* See struct page. */
};

/* Returns the names of output_formats as one array, for parsing and completion. */
const char *const *output_format_names(void);

/* Chooses a format by a file's extension, or else FORMAT_TABLE. */
enum format format_of_path(const char *path);

/* Expands %h, %p, %j, %r and %% in the name of an output file. Fails on any other % code. */
const char *report_expand_path(struct arena *arena, const char *pattern, struct error *error);

void report_write(struct report *report, const struct table *table, enum report_type type);
void report_write_comparison(struct report *report, const struct comparison *comparison);
void report_write_timeline(struct report *report, const struct timeline_content *timeline);

/* Writes a plain list, such as that of tasks, in any format but JSON. */
void report_write_list(struct report *report, const struct grid *list);

/* Returns false, with errno set, if anything that was written did not arrive. */
bool report_flush(struct report *report);

/* Does the same after the last table. Some formats write nothing until then. */
bool report_finish(struct report *report);
