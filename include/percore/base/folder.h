/* Lists a folder of the user's, which lies outside any sysroot. */
#pragma once

#include "percore/base/sysfs.h"

/* Lists the files with the extension, and cuts that off. It reads with the user's rights. */
struct name_list folder_list(struct arena *arena, const char *folder, const char *extension);
