/* Loading many files at once, on several cores. */
#pragma once
#include "tool/loader/modules.h"

/* Run source_compile and source_load on each source that changed and is not deleted. */
void parallel_compile_sources(const struct sources *sources);
void parallel_load_sources(const struct sources *sources, struct library_set *library_set,
                           bool mock_secrets);
