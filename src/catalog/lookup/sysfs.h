/* Provides the names that the kernel lists below /sys in each PMU's events/. */
#pragma once

#include "query.h"

extern const struct name_provider sysfs_names;

/* Answers with an event of the unit's events/ folder. */
enum lookup sysfs_event_find(const struct query *query, const struct pmu_unit *unit,
                             const char *name);
/* Fails as unmeasurable if Linux has the query's event on other machines. `pmu` may be NULL. */
enum lookup sysfs_event_missing(const struct query *query, const struct pmu *pmu);
/* Fails with the PMU's event whose name is nearest to the query's. */
bool sysfs_event_fail_unknown(const struct query *query, const struct pmu *pmu);
/* Fails as unmeasurable for one of Arm's common events that the core lacks. */
bool sysfs_event_check_arm(const struct query *query, const struct encoding *encoding);
