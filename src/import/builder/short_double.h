/* Stores doubles in few bytes, so that a run takes little more than its text. */
#pragma once

#include "percore/base/varint.h"

/* A double comes back exactly, and is short if it has few digits. */
void short_double_put(struct byte_buffer *buffer, double value);
double short_double_take(struct byte_cursor *cursor);
