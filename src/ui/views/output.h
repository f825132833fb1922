/* The output view. It reads the command's output from the scrollback a line at a time, so the size
 * of the output does not matter. */
#pragma once

#include "view.h"

ui_handler act_output_find;
