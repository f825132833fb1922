/* Actions that change only how things are shown, and the action that quits. */
#pragma once

#include "ui/model/state.h"

ui_handler act_view, act_next_view, act_across, act_down, act_page, act_metric, act_find;
ui_handler act_by, act_transpose, act_timeline, act_events, act_detail, act_stretch, act_keep;
ui_handler act_notices, act_theme, act_redraw, act_quit;
