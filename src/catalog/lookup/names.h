/* Parses an event's name as perf writes it, and asks the providers what the name means. */
#pragma once

#include "query.h"

/* Encodes a whole name, with its terms and mode. It sets the query's name and terms itself. */
enum lookup name_resolve(struct query query, const char *name, bool costly_too);

/* Visits every name for the query's core type. Fails if a vendor's list is damaged. */
bool names_visit(const struct query *query, event_visitor *visit, void *context);
