#include "style.h"

#include "percore/base/text.h"
#include "percore/base/tty.h"

#define RULE "--------------------------------------------------------------------------------\n"

static void write_plain_text(const char *printable, FILE *stream)
{
    fputs(printable, stream);
}

static void write_fitting_boxes(const struct grid *grid, FILE *stream)
{
    grid_write_boxes(grid, tty_width(stream), stream);
}

const struct text_style box_style = {
    .banner_start = RULE,
    .banner_end = RULE,
    .heading_start = "",
    .heading_end = "\n",
    .item_start = "",
    .footnotes_start = "",
    .write_text = write_plain_text,
    .write_grid = write_fitting_boxes,
    .format_number = grid_format_number,
};

const struct text_style markdown_style = {
    .banner_start = "",
    .banner_end = "\n",
    .heading_start = "### ",
    .heading_end = "\n\n",
    .item_start = "- ",
    .footnotes_start = "\n",
    .write_text = markdown_write_text,
    .write_grid = grid_write_markdown,
    .format_number = grid_format_number,
};

void style_write_heading(const struct page *page, const char *text)
{
    fputs(page->style->heading_start, page->stream);
    page->style->write_text(text_printable(page->arena, text), page->stream);
    fputs(page->style->heading_end, page->stream);
}

void style_write_item(const struct page *page, const char *prefix, const char *text)
{
    fprintf(page->stream, "%s%s", page->style->item_start, prefix);
    page->style->write_text(text_printable(page->arena, text), page->stream);
    fputc('\n', page->stream);
}

void style_write_grid(const struct page *page, const struct grid *grid, struct name_list footnotes)
{
    if (grid) {
        page->style->write_grid(grid, page->stream);
        fputs(footnotes.count ? page->style->footnotes_start : "", page->stream);
    }
    for (size_t i = 0; i < footnotes.count; i++)
        style_write_item(page, "", footnotes.names[i]);
    if (grid || footnotes.count)
        fputc('\n', page->stream);
}
