/* Loads any bytes as a model: the import, the passes and the packing of weights. */
#include "tests/fuzz/models.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (GtModel) model = gt_model_new_from_bytes (bytes, NULL, &error);

  if (model == NULL)
    {
      fuzz_check_error (error);
      return 0;
    }
  g_assert_no_error (error);
  for (guint i = 0; i < model->inputs->len; i++)
    {
      g_autofree char *text = gt_port_describe (gt_port_at (model->inputs, i));

      g_assert_true (g_utf8_validate (text, -1, NULL));
    }
  return 0;
}
