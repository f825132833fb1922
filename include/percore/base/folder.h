/* Listing a folder of the user's, which lies outside any sysroot. */
#pragma once

#include "percore/base/sysfs.h"

/* The names, without the extension, of the files that have it. With the caller's rights. */
struct name_list folder_list(struct arena *arena, const char *folder, const char *extension);
