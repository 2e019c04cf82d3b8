/* What the fuzz targets share. A target reports a finding by aborting. */
#pragma once

#include "gtensor/gtensor.h"

#include <stdint.h>

/* Each target defines this, and returns 0. */
int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);

/* Makes warnings and criticals fatal. */
int LLVMFuzzerInitialize (int *argc, char ***argv);

/* A failure must come with an error whose message every language can show. */
void fuzz_check_error (const GError *error);

/* Opens the bytes as an archive. What can be read must survive a save and a reload. */
void fuzz_archive (const void *data, gsize size);
