/* The keys of the top-down tree. */
#pragma once

#include "ui/model/state.h"

ui_handler act_enter_node, act_sample_node, act_tree_column;
