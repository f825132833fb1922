/* Actions that change what is counted: the group, and its events and metrics. */
#pragma once

#include "ui/model/state.h"

ui_handler act_group, act_add_event, act_add_metric;
