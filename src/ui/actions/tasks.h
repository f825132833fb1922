/* Actions that choose which keys are shown: their kind, whose they are, and their order. */
#pragma once

#include "ui/model/state.h"

ui_handler act_tasks, act_key_kind, act_whose_keys, act_find_keys, act_order_keys;
ui_handler act_timeline_of_keys;
