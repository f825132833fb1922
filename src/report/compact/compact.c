#include "compact.h"

#include "report/comparison_tables.h"
#include "report/tables.h"

const struct text_style compact_style = {
    "", "", "", "\n", "", "", markdown_write_text, grid_write_markdown};

void compact_write_table(const struct page *page)
{
    tables_write(page);
}

void compact_write_comparison(const struct page *page)
{
    comparison_tables_write(page);
}

void compact_flush(void *state, FILE *stream)
{
    (void)state;
    fflush(stream);
}

void compact_finish(void *state, FILE *stream)
{
    compact_flush(state, stream);
}
