/*
 * Fortran passes a text without a NUL, padded with blanks. Its length is a hidden last argument,
 * which some compilers pass as an int and others as a size_t, so only its lower half is used.
 */
#pragma once

#include <stddef.h>

static inline size_t fortran_length(const char *text, int length)
{
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\0'))
        length--;
    return length > 0 ? (size_t)length : 0;
}
