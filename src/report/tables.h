/* Writes a table for people, in a page's style: its events and metrics, and their STAT rows. */
#pragma once

#include "percore/report/page.h"

void tables_write(const struct page *page);
