/* What each subcommand does; see struct subcommand. */
#pragma once

#include "cli/options/options.h"

int doctor_run(struct options *options, struct error *error);
int compare_run(struct options *options, struct error *error);
int live_run(struct options *options, struct error *error);
int prometheus_file_run(struct options *options, struct error *error); /* a part of stat */
int record_run(struct options *options, struct error *error);
int view_run(struct options *options, struct error *error);
int report_run(struct options *options, struct error *error);
int stat_run(struct options *options, struct error *error);
int list_run(struct options *options, struct error *error);
