#include "gtensor/tasks/needs.h"

#include "gtensor/base/error.h"

#define MAX_NAMES_SHOWN 12

static gboolean
is_onnx (const char *name)
{
  const char *suffix = strrchr (name, '.');

  return suffix != NULL && g_ascii_strcasecmp (suffix, ".onnx") == 0;
}

const char *
gt_choose_onnx_file (const char *const *names, GError **error)
{
  static const char *const usual[] = { "model.onnx", "onnx/model.onnx" };
  g_autoptr (GPtrArray) found = g_ptr_array_new_null_terminated (0, NULL, TRUE);

  for (gsize i = 0; i < G_N_ELEMENTS (usual); i++)
    for (const char *const *name = names; *name != NULL; name++)
      if (g_ascii_strcasecmp (*name, usual[i]) == 0)
        return *name;

  for (; *names != NULL && found->len <= MAX_NAMES_SHOWN; names++)
    if (is_onnx (*names))
      g_ptr_array_add (found, found->len < MAX_NAMES_SHOWN ? (char *) *names : "…");
  if (found->len == 0)
    return gt_fail_null (error, GT_ERROR_NOT_FOUND, _ ("there is no ONNX file"));
  if (found->len == 1)
    return found->pdata[0];

  g_autofree char *list = g_strjoinv (", ", (char **) found->pdata);
  return gt_fail_null (error, GT_ERROR_ARGUMENT,
                       _ ("there are several ONNX files, so name one of them: %s"), list);
}
