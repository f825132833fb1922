/* Includes the list of libpfm4's functions. */
#pragma once

#include "percore/catalog/lookup/pfm.h"
