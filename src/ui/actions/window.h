/* Actions that choose the window of time, the interval, and how a file is played. */
#pragma once

#include "ui/model/state.h"

ui_handler act_pause, act_step, act_leap, act_edge, act_seek, act_speed, act_run;
ui_handler act_cumulative, act_mark, act_baseline, act_percent, act_clear;
ui_handler act_interval, act_ask_interval;
