/* Reads the settings of the live view from percore.ini, and the theme that --theme names. */
#include "percore/base/ini_file.h"
#include "percore/base/text.h"
#include "percore/base/user.h"
#include "percore/ui/ui.h"
#include "ui/views/views.h"

enum setting {
    SETTING_THEME,
    SETTING_INTERVAL,
    SETTING_GROUP,
    SETTING_VIEW,
};

struct settings_reader {
    struct arena *arena;
    struct ui_settings settings;
};

static bool read_view(struct arena *arena, const char *name, size_t *view, struct error *error)
{
    const char **const names = ARENA_NEW(arena, const char *, (size_t)view_count);

    for (int i = 0; i < view_count; i++)
        names[i] = views[i]->name;

    const int index = text_choose(name, names, (size_t)view_count, "view", error);

    *view = (size_t)index;
    return index >= 0;
}

static bool read_setting(void *context, const char *key, const char *value, struct error *error)
{
    static const char *const keys[] = {"theme", "interval", "group", "view"};
    struct settings_reader *const reader = context;
    struct ui_settings *const settings = &reader->settings;
    const int setting = text_choose(key, keys, COUNT_OF(keys), "setting", error);

    if (setting >= 0 && !*value)
        return true;
    value = arena_strdup(reader->arena, value);
    switch (setting) {
    case SETTING_THEME:
        return ui_settings_set_theme(reader->arena, settings, value, error);
    case SETTING_INTERVAL:
        return session_parse_interval(value, &settings->interval_ns, error);
    case SETTING_GROUP:
        settings->group = catalog_find_group(reader->arena, value, error);
        return settings->group;
    case SETTING_VIEW:
        return read_view(reader->arena, value, &settings->view, error);
    default:
        return false;
    }
}

struct ui_settings ui_settings_read(struct arena *arena)
{
    const char *const path = user_config_path(arena, "percore.ini");
    struct settings_reader reader = {.arena = arena};
    struct error error;

    if (!path || !user_stat(path, &(struct stat){0}))
        return reader.settings;

    const char *const text = user_read_text(arena, path, INI_LIMIT_BYTES, &error);

    if (text && ini_read(path, text, "percore", read_setting, &reader, &error))
        return reader.settings;
    return (struct ui_settings){
        .warning = arena_printf(arena, "%s; using the default settings", error.text)};
}

bool ui_settings_set_theme(struct arena *arena, struct ui_settings *settings, const char *name,
                           struct error *error)
{
    bool found;

    settings->theme = theme_load(arena, name, &found, error);
    if (!settings->theme && found)
        settings->warning =
            text_join(arena, settings->warning, ". ",
                      arena_printf(arena, "%s; using the default theme", error->text));
    return found;
}
