/* percore view: the live view's screens, on a file. */
#include <unistd.h>

#include "cli/files/input_file.h"
#include "percore/term/terminal.h"
#include "percore/ui/ui.h"
#include "subcommands.h"

int view_run(struct options *options, struct error *error)
{
    if (!isatty(STDOUT_FILENO))
        return report_run(options, error);

    struct ui_settings view = ui_settings_read(options->arena);
    const bool can_show =
        (!options->theme || ui_settings_set_theme(options->arena, &view, options->theme, error)) &&
        terminal_check(error);
    struct store *const store = can_show ? input_file_open_operand(options, error) : NULL;

    view.by = options->by;

    const bool shown = store && ui_play(options->arena, store, &view, error);

    store_close(store);
    return shown ? STATUS_OK : (int)error->status;
}
