/* Tells which of the vendors' events the kernel has a name of its own for. */
#pragma once

/* Returns the kernel's name for a vendor's event that has one, such as cycles; else the name. */
const char *vendor_event_generic_name(const char *name);
