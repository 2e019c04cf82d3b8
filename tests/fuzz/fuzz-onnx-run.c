/* Loads and runs models. Few changed bytes leave a model that loads, so onnx-mutator.c edits the
 * messages instead. */
#include "tests/fuzz/models.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GError) error = NULL;

  if (!fuzz_model (data, size, &error))
    fuzz_check_error (error);
  return 0;
}
