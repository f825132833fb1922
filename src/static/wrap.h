/*
 * percore-static is percore's own objects and this folder, which replaces the library calls that
 * would need files of the system. The Makefile lists those calls in STATIC_WRAPPED.
 */
#pragma once

/* The linker sends each call of NAME to __wrap_NAME, and __real_NAME to the library's own. */
#define DECLARE_WRAPPER(name) __typeof__(name) __wrap_##name, __real_##name
