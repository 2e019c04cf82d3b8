/* Samples of a loaded object with one property at an extreme, which its methods must then bear. */
#include "tests/walk/walk.h"

#include <float.h>

typedef struct
{
  const char *name;
  GValue value;
  /* For an object, which each call gets anew. */
  const Sample *object;
} Setting;

static gpointer
make_with_setting (const Sample *sample)
{
  const Setting *setting = sample->data;
  GObject *object = sample_make (sample->inner).v_pointer;

  if (setting->object != NULL)
    g_object_set (object, setting->name, sample_make (setting->object).v_pointer, NULL);
  else
    g_object_set_property (object, setting->name, &setting->value);
  return object;
}

static Sample *
add_setting (const Sample *loaded, Setting setting)
{
  g_autofree char *text = setting.object != NULL ? g_strdup (setting.object->label)
                                                 : g_strdup_value_contents (&setting.value);

  return sample_add ((Sample){
      g_strdup_printf ("%s whose %s is %.60s", loaded->label, setting.name, text), loaded->gtype,
      TUNED, make_with_setting, .data = g_memdup2 (&setting, sizeof setting), .inner = loaded });
}

#define ADD(setter, content)                                                                       \
  ({                                                                                               \
    GValue value = G_VALUE_INIT;                                                                   \
    g_value_##setter (g_value_init (&value, spec->value_type), content);                           \
    add_setting (loaded, (Setting){ spec->name, value });                                          \
  })

static void
add_number_settings (const Sample *loaded, const GParamSpec *spec)
{
  if (G_IS_PARAM_SPEC_INT (spec))
    {
      ADD (set_int, G_PARAM_SPEC_INT (spec)->minimum);
      ADD (set_int, G_PARAM_SPEC_INT (spec)->minimum + 1);
      ADD (set_int, G_PARAM_SPEC_INT (spec)->maximum);
    }
  else if (G_IS_PARAM_SPEC_DOUBLE (spec))
    {
      ADD (set_double, G_PARAM_SPEC_DOUBLE (spec)->minimum);
      ADD (set_double, G_PARAM_SPEC_DOUBLE (spec)->minimum + DBL_TRUE_MIN);
      ADD (set_double, G_PARAM_SPEC_DOUBLE (spec)->maximum);
    }
  else if (G_IS_PARAM_SPEC_ENUM (spec))
    for (guint i = 0; i < G_PARAM_SPEC_ENUM (spec)->enum_class->n_values; i++)
      ADD (set_enum, G_PARAM_SPEC_ENUM (spec)->enum_class->values[i].value);
  else
    {
      g_assert_true (G_IS_PARAM_SPEC_BOOLEAN (spec));
      ADD (set_boolean, FALSE);
      ADD (set_boolean, TRUE);
    }
}

static void
add_settings (const Sample *loaded, const GParamSpec *spec)
{
  static const char *const colors[] = { "@ad []", "[0.]", "[nan]", "[1e308, -1e308, 5e-324]" };
  g_autofree char *long_text = g_strnfill (70000, 'i');

  if (G_IS_PARAM_SPEC_STRING (spec))
    {
      ADD (set_string, NULL);
      ADD (set_string, "");
      ADD (set_string, "{}");
      ADD (set_string, long_text);
      ADD (set_string, "\xff")->traits |= MALFORMED;
    }
  else if (spec->value_type == G_TYPE_STRV)
    {
      ADD (set_boxed, NULL);
      ADD (set_boxed, ((const char *[]){ "", NULL }));
      ADD (set_boxed, ((const char *[]){ "\xff", long_text, NULL }));
    }
  else if (G_IS_PARAM_SPEC_VARIANT (spec))
    for (gsize i = 0; i < G_N_ELEMENTS (colors); i++)
      ADD (take_variant, g_variant_parse (NULL, colors[i], NULL, NULL, NULL));
  else if (G_IS_PARAM_SPEC_OBJECT (spec))
    {
      ADD (set_object, NULL);
      for (guint i = 0; i < samples->len; i++)
        if (((const Sample *) samples->pdata[i])->gtype == spec->value_type)
          add_setting (loaded, (Setting){ spec->name, .object = samples->pdata[i] });
    }
  else
    add_number_settings (loaded, spec);
}

void
add_property_samples (const Sample *loaded)
{
  guint n_specs;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties (g_type_class_ref (loaded->gtype), &n_specs);

  for (guint i = 0; i < n_specs; i++)
    if (specs[i]->flags & G_PARAM_WRITABLE && !(specs[i]->flags & G_PARAM_CONSTRUCT_ONLY))
      add_settings (loaded, specs[i]);
}
