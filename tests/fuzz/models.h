/* What the ONNX targets share with the program that makes their seeds. */
#pragma once

#include "gtensor/model/model.h"
#include "tests/fuzz/fuzz.h"

/* Loads the bytes, and runs them on inputs of the declared types: twice with the same ones, the
 * second time by the plan, and once with other sizes. FALSE if the load or the first run fails. */
gboolean fuzz_model (const void *data, gsize size, GError **error);
