/* Actions that write a file: a dump of what is shown, or a recording of the samples in memory. */
#pragma once

#include "ui/model/state.h"

ui_handler act_dump, act_save;
