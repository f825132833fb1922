#include "parser.h"

#include <stdlib.h>
#include <string.h>

#include "percore/base/text.h"

#define DIGITS "0123456789"

/*
 * MCP counts polls for machine checks, and RTR retried reads of the APIC. The others count errors,
 * with one number for the whole machine.
 */
static const char *const skipped_labels[] = {"MCP", "RTR", "ERR", "MIS", "Err"};

/* On x86 a TLB shootdown is also a function call, and a counter's overflow is also an NMI. */
static const struct {
    const char *label, *within;
} parts[] = {{"TLB", "CAL"}, {"PMI", "NMI"}};

struct irq_parser irq_parser_new(struct arena *arena, uint32_t cpu_limit)
{
    return (struct irq_parser){cpu_limit, .cpus = ARENA_NEW(arena, uint32_t, cpu_limit),
                               .counts = ARENA_NEW(arena, uint32_t, cpu_limit)};
}

void irq_parser_begin(struct irq_parser *parser, char *text)
{
    char *heading = strsep(&text, "\n");

    *parser = (struct irq_parser){parser->cpu_limit, parser->cpus, parser->counts, .rest = text};
    for (unsigned long lowest = 0; (heading = strstr(heading, "CPU"));) {
        const unsigned long cpu = strtoul(heading + strlen("CPU"), &heading, 10);

        if (parser->ignored_count || cpu < lowest || cpu >= parser->cpu_limit)
            parser->ignored_count++;
        else
            parser->cpus[parser->column_count++] = (uint32_t)cpu;
        lowest = cpu + 1;
    }
}

/* Steps over a word of digits. A large machine has a million, for which strtoul is too slow. */
static bool take_count(char **text, uint32_t *count)
{
    char *start = *text, *end;
    uint64_t value = 0;

    while (*start == ' ')
        start++;
    for (end = start; *end >= '0' && *end <= '9'; end++)
        value = 10 * value + (uint64_t)(*end - '0');
    if (end == start || (*end && *end != ' '))
        return false;
    *text = end;
    *count = (uint32_t)value;
    return true;
}

/* Returns whether the text starts with exactly one count for each column. */
static bool take_counts(struct irq_parser *parser, char **text)
{
    uint32_t ignored;

    for (size_t i = 0; i < parser->column_count + parser->ignored_count; i++)
        if (!take_count(text, i < parser->column_count ? &parser->counts[i] : &ignored))
            return false;
    return !take_count(text, &ignored);
}

static bool is_skipped(const char *label)
{
    for (size_t i = 0; i < COUNT_OF(skipped_labels); i++)
        if (strcmp(label, skipped_labels[i]) == 0)
            return true;
    return !*label;
}

bool irq_parser_next(struct irq_parser *parser, struct irq_row *row)
{
    while (parser->rest) {
        char *line = strsep(&parser->rest, "\n");
        const char *const label = text_trim(strsep(&line, ":"));

        if (!line || is_skipped(label))
            continue;
        if (!take_counts(parser, &line)) {
            parser->is_ragged = true;
            continue;
        }
        *row = (struct irq_row){label, text_trim(line), !label[strspn(label, DIGITS)], NULL};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            if (strcmp(label, parts[i].label) == 0)
                row->within = parts[i].within;
        return true;
    }
    return false;
}

/* The words between a row's counts and its handlers, in order. Only the chip must be there. */
enum word {
    WORD_CHIP,
    WORD_NUMBER,  /* the chip's own number, as in "27" or "5-edge" */
    WORD_TRIGGER, /* "Level" or "Edge" */
    WORD_FLOW,    /* as in "-virq" */
    WORD_OTHER,
};

static enum word classify(const char *word, size_t length)
{
    const size_t digit_count = strspn(word, DIGITS);

    if (digit_count && (digit_count == length || word[digit_count] == '-'))
        return WORD_NUMBER;
    if ((length == strlen("Level") && text_starts_with(word, "Level")) ||
        (length == strlen("Edge") && text_starts_with(word, "Edge")))
        return WORD_TRIGGER;
    return *word == '-' ? WORD_FLOW : WORD_OTHER;
}

/* Names of chips and handlers may hold spaces, but Linux puts at least two before the handlers. */
const char *irq_row_handlers(const struct irq_row *row)
{
    const char *word = row->text + strcspn(row->text, " ");

    for (enum word last = WORD_CHIP; *word;) {
        const size_t gap = strspn(word, " "), length = strcspn(word + gap, " ");
        const enum word kind = classify(word + gap, length);

        if (kind != WORD_OTHER && kind > last)
            last = kind;
        else if (gap >= 2)
            return word + gap;
        word += gap + length;
    }
    return word;
}
