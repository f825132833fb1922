/* Actions that select CPUs, and that measure them or pin tasks to them. */
#pragma once

#include "ui/model/state.h"

ui_handler act_select_all, act_select_expression, act_measure, act_pin;
