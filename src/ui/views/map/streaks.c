#include "streaks.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "ui/model/breakdown/who.h"
#include "ui/widgets/describe.h"
#include "ui/widgets/labels.h"

#define FAINT_SHARE 0.05F /* A key with less of a CPU is not shown. */
#define SOLID_SHARE 0.5F  /* One with this much gets its colour as a background. */

enum {
    WIDEST_NAME = 28,
    SIGHTED_LIMIT = 256,
};

static const char letters[WHO_MARK_LIMIT + 1] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/* A key that is in sight. */
struct sighted {
    uint64_t id;
    const char *name;
    int cells;
    int mark; /* an index into who.marks and `letters`, or -1 if none was left */
};

struct streaks {
    struct ui *ui;
    struct sighted keys[SIGHTED_LIMIT];
    int key_count;
    bool has_other; /* Some cell shows `other`, or a key for which no letter was left. */
};

/* The last of several lines shows the second key, so that a small intruder is not hidden. */
static const struct who_share *share_in_line(const struct who_leaders *leaders, int line,
                                             int height)
{
    if (line > 0 && line == height - 1 && leaders->second.share >= FAINT_SHARE)
        return &leaders->second;
    return leaders->first.share >= FAINT_SHARE ? &leaders->first : NULL;
}

static struct sighted *sight(struct streaks *streaks, const struct who_share *share)
{
    for (int i = 0; i < streaks->key_count; i++)
        if (streaks->keys[i].id == share->id)
            return &streaks->keys[i];
    if (streaks->key_count == SIGHTED_LIMIT || share->is_other)
        return NULL;
    streaks->keys[streaks->key_count] = (struct sighted){share->id, share->name, .mark = -1};
    return &streaks->keys[streaks->key_count++];
}

static int compare_sighted(const void *left, const void *right)
{
    const struct sighted *const a = left, *const b = right;

    return a->cells != b->cells ? b->cells - a->cells : (a->id > b->id) - (a->id < b->id);
}

/* Prefers the letters of the name, and otherwise takes the one that was unused for longest. */
static int free_mark(const struct who *who, const char *name)
{
    const char *const last_folder = *name == '/' ? strrchr(name, '/') : name;
    int oldest = -1;

    for (const char *byte = last_folder; *byte; byte++) {
        const char *const letter = strchr(letters, toupper((unsigned char)*byte));

        if (letter && who->marks[letter - letters].frame != who->frame)
            return (int)(letter - letters);
    }
    for (int i = 0; i < WHO_MARK_LIMIT; i++)
        if (who->marks[i].frame != who->frame &&
            (oldest < 0 || who->marks[i].frame < who->marks[oldest].frame))
            oldest = i;
    return oldest;
}

/* Keys keep the marks that they have. Each new one gets the colour that covers the fewest cells. */
static void give_marks(struct streaks *streaks)
{
    struct who *const who = &streaks->ui->who;
    struct sighted *const end = streaks->keys + streaks->key_count;
    int cells[LINE_ROLES] = {0};

    who->frame++;
    qsort(streaks->keys, (size_t)streaks->key_count, sizeof(*streaks->keys), compare_sighted);
    for (struct sighted *key = streaks->keys; key < end; key++) {
        for (int i = 0; i < WHO_MARK_LIMIT; i++) {
            if (who->marks[i].frame && who->marks[i].id == key->id) {
                key->mark = i;
                who->marks[i].frame = who->frame;
                cells[who->marks[i].colour] += key->cells;
            }
        }
    }
    for (struct sighted *key = streaks->keys; key < end; key++) {
        int colour = 0;

        if (key->mark >= 0 || (key->mark = free_mark(who, key->name)) < 0)
            continue;
        for (int i = 1; i < LINE_ROLES; i++)
            colour = cells[i] < cells[colour] ? i : colour;
        cells[colour] += key->cells;
        who->marks[key->mark] = (struct who_mark){key->id, who->frame, colour};
    }
}

static void draw_mark(struct ui *ui, struct rect rect, const struct sighted *key, bool solid)
{
    if (!key || key->mark < 0) {
        canvas_fill(&ui->canvas, rect, ROLE_FAINT, '+');
        return;
    }

    const enum role role = (enum role)(ROLE_LINE + ui->who.marks[key->mark].colour);

    if (solid)
        canvas_shade(&ui->canvas, rect, role);
    canvas_fill(&ui->canvas, rect, solid ? ROLE_TEXT : role, letters[key->mark]);
}

/* Names the keys, the largest first, in the free room of some lines. */
static void draw_legend(const struct streaks *streaks, struct pen *pens, int pen_count)
{
    struct ui *const ui = streaks->ui;
    struct pen *pen = pens;
    int named = 0;

    for (; named < streaks->key_count && streaks->keys[named].mark >= 0; named++) {
        const struct sighted *const key = &streaks->keys[named];
        const int width = MIN(canvas_text_width(&ui->canvas, key->name), WIDEST_NAME);
        const int more = named + 1 < streaks->key_count ? (int)strlen("  999 more") : 0;

        if (pen + 1 < pens + pen_count && pen_room(pen) < 2 + width)
            pen++;
        if (pen_room(pen) < 2 + width + (pen + 1 == pens + pen_count ? more : 0))
            break;

        struct pen name = {pen->canvas, pen->x + 2, pen->y, pen->x + 2 + width};

        draw_mark(ui, (struct rect){pen->x, pen->y, 1, 1}, key, true);
        draw_key_name(&name, ROLE_TEXT, key->name);
        pen_skip(pen, 2 + width + 2);
    }
    if (named < streaks->key_count)
        pen_whole(pen, ROLE_FAINT,
                  canvas_printf(&ui->canvas, "%d more", streaks->key_count - named));
}

/* Returns what each line shows at each point: a share, or NULL for an idle CPU. */
static const struct who_share **choose_shares(struct streaks *streaks, struct rect rect, int height,
                                              const struct plot *plot)
{
    struct ui *const ui = streaks->ui;
    const struct who_share **const shares = ARENA_NEW(&ui->canvas.arena, const struct who_share *,
                                                      (size_t)plot->count *(size_t)rect.height);

    for (int i = plot->count - 1; i >= 0; i--) { /* A key goes by its newest name. */
        const struct who_point *const point = who_at(ui, plot->first + i);
        const struct who_leaders *const leaders = point ? who_leads(ui, point) : NULL;

        for (int line = 0; leaders && line < rect.height; line++) {
            const size_t column = ui->shown.order[ui->first_line + line / height];
            const struct who_share *const share =
                share_in_line(&leaders[column], line % height, height);
            struct sighted *const key = share ? sight(streaks, share) : NULL;

            shares[i * rect.height + line] = share;
            if (key)
                key->cells++;
            streaks->has_other |= share && !key;
        }
    }
    return shares;
}

void streaks_draw(struct ui *ui, struct rect rect, int height, const struct plot *plot,
                  struct rect title, struct rect legend)
{
    struct streaks streaks = {.ui = ui};
    const struct who_share **const shares = choose_shares(&streaks, rect, height, plot);
    struct pen pens[] = {pen_at(&ui->canvas, title, 0), pen_at(&ui->canvas, legend, 0)};

    ui->key_points_wanted = MAX(ui->key_points_wanted, plot->count);
    give_marks(&streaks);
    for (int i = 0; i < plot->count; i++) {
        const int start = i * rect.width / plot->count, end = (i + 1) * rect.width / plot->count;
        const struct who_point *const point = who_at(ui, plot->first + i);

        for (int line = 0; point && point->is_known && line < rect.height; line++) {
            const struct who_share *const share = shares[i * rect.height + line];
            const struct rect cell = {rect.x + start, rect.y + line, end - start, 1};

            if (share)
                draw_mark(ui, cell, sight(&streaks, share), share->share >= SOLID_SHARE);
            else
                canvas_fill(&ui->canvas, cell, ROLE_BORDER, ui->canvas.glyphs->shades[0]);
        }
    }
    pen_whole(&pens[0], ROLE_TITLE,
              canvas_printf(&ui->canvas, "Top %s  ", by_names[ui_key_kind(ui)]));
    if (streaks.has_other || streaks.key_count > WHO_MARK_LIMIT)
        pen_right(&pens[0], ROLE_FAINT, "  + other");
    draw_legend(&streaks, pens, (int)COUNT_OF(pens));
}
