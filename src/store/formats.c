#include "formats.h"

const struct store_format *const store_formats[] = {
    &recording_format,
    NULL,
};
