#include "tests/support/values.h"

static GIValue *
parse (const char *text, GError **error)
{
  g_autoptr (GVariant) variant = ok (g_variant_parse (NULL, text, NULL, NULL, MUST));

  return g_ivalue_new_from_variant (variant, error);
}

static void
test_variants_come_back (void)
{
  static const char *const texts[] = {
    "(true, int64 -5, 2.5, 'é', @mv nothing, ())",
    "[byte 1, 2]",
    "@ay []",
    "@ax []",
    "['a', 'b']",
    "[<int64 1>, <[1.5]>]",
    "{'b': <int64 1>, 'a': <{int64 2: true}>}",
    "@a{sv} {}",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    {
      g_autoptr (GVariant) expected = ok (g_variant_parse (NULL, texts[i], NULL, NULL, MUST));
      g_autoptr (GVariant) actual = ok (g_ivalue_to_variant (keep (parse (texts[i], MUST)), MUST));

      g_assert_cmpvariant (actual, expected);
    }
  assert_prints (
      keep (parse (
          "(byte 1, int16 -2, uint16 3, -4, uint32 5, handle 6, uint64 7, objectpath '/a', just <8>, {1, 2}, [[1]])",
          MUST)),
      "(1, -2, 3, -4, 5, 6, 7, \"/a\", 8, (1, 2), [[1]])");
}

static void
test_variants_without_counterpart (void)
{
  GIValue *dict = DICT (ANY, ANY);
  GIValue *cycle = EMPTY_LIST (ANY);

  assert_fails (parse ("[uint64 18446744073709551615]", &error), ARGUMENT, "18446744073709551615");
  assert_fails (g_ivalue_to_variant (STRING ("\xff"), &error), ARGUMENT, "UTF-8");
  ok (g_ivalue_put (dict, INT (1), TUPLE (INT (1), BOX (VECTOR (1))), MUST));
  assert_fails (g_ivalue_to_variant (dict, &error), TYPE, "Tensor has no counterpart");
  ok (g_ivalue_put (dict, STRING ("a"), NONE, MUST));
  assert_fails (g_ivalue_to_variant (dict, &error), TYPE, "both Int and String");
  ok (g_ivalue_append (cycle, cycle, MUST));
  assert_fails (g_ivalue_to_variant (cycle, &error), NOT_SUPPORTED, "40 deep");
  ok (g_ivalue_remove_all (cycle, MUST));
}

static void
test_deepest_variant_can_be_sent (void)
{
  GIValue *nested = NONE;

  for (int depth = 0; depth < 40; depth++)
    {
      GIValue *outer = DICT (STRING, ANY);

      ok (g_ivalue_put (outer, STRING ("k"), nested, MUST));
      nested = outer;
    }

  g_autoptr (GVariant) variant = ok (g_ivalue_to_variant (nested, MUST));
  g_autoptr (GBytes) bytes = g_variant_get_data_as_bytes (variant);
  GIValue *received = keep (g_ivalue_new_from_variant (
      g_variant_new_from_bytes (G_VARIANT_TYPE_VARDICT, bytes, FALSE), MUST));
  g_assert_true (ok (g_ivalue_equals (received, nested, MUST)));
}

static void
test_gvalues_come_back (void)
{
  const struct
  {
    GIValue *value;
    GType type;
  } cases[] = {
    { NONE, G_TYPE_OBJECT },
    { BOOL (TRUE), G_TYPE_BOOLEAN },
    { INT (G_MININT64), G_TYPE_INT64 },
    { DOUBLE (0.5), G_TYPE_DOUBLE },
    { STRING ("text"), G_TYPE_STRING },
    { keep (g_ivalue_new_device (G_TENSOR_DEVICE_CPU, MUST)), G_TYPE_TENSOR_DEVICE },
    { keep (g_ivalue_new_enum (g_type_name (G_TYPE_FILE_TYPE), "regular", 1)), G_TYPE_FILE_TYPE },
    { keep (g_ivalue_new_enum ("Unregistered", "a", 1)), G_TYPE_IVALUE },
    { BOX (VECTOR (1)), G_TYPE_TENSOR },
    { keep (g_ivalue_new_storage (keep (g_object_new (G_TYPE_STORAGE, NULL)))), G_TYPE_STORAGE },
    { keep (g_ivalue_new_generator (keep (g_tensor_generator_new (1)))), G_TYPE_TENSOR_GENERATOR },
    { keep (g_ivalue_new_quantizer (keep (g_object_new (G_TYPE_TENSOR_QUANTIZER, NULL)))),
      G_TYPE_TENSOR_QUANTIZER },
    { keep (g_ivalue_new_future (keep (g_tensor_future_new ()))), G_TYPE_TENSOR_FUTURE },
    { keep (g_ivalue_new_foreign (keep (g_object_new (G_TYPE_CANCELLABLE, NULL)))),
      G_TYPE_CANCELLABLE },
    { ANY_LIST (INT (1)), G_TYPE_IVALUE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_auto (GValue) gvalue = G_VALUE_INIT;

      g_ivalue_to_gvalue (cases[i].value, &gvalue);
      g_assert_cmpstr (G_VALUE_TYPE_NAME (&gvalue), ==, g_type_name (cases[i].type));
      g_assert_true (ok (
          g_ivalue_equals (keep (g_ivalue_new_from_gvalue (&gvalue, MUST)), cases[i].value, MUST)));
    }
}

static void
test_other_gvalues (void)
{
  g_auto (GValue) gvalue = G_VALUE_INIT;

  assert_fails (g_ivalue_new_from_gvalue (&gvalue, &error), ARGUMENT, "not initialised");
  g_value_set_uint64 (g_value_init (&gvalue, G_TYPE_UINT64), G_MAXUINT64);
  assert_fails (g_ivalue_new_from_gvalue (&gvalue, &error), ARGUMENT, "does not fit");
  g_value_unset (&gvalue);
  g_value_set_float (g_value_init (&gvalue, G_TYPE_FLOAT), 0.5F);
  assert_prints (keep (g_ivalue_new_from_gvalue (&gvalue, MUST)), "0.5");
  g_value_unset (&gvalue);
  g_value_set_boxed (g_value_init (&gvalue, G_TYPE_STRV), (const char *[]){ "a", "b", NULL });
  assert_prints (keep (g_ivalue_new_from_gvalue (&gvalue, MUST)), "[\"a\", \"b\"]");
  g_value_unset (&gvalue);
  g_value_take_boxed (g_value_init (&gvalue, G_TYPE_DATE), g_date_new ());

  GIValue *boxed = keep (g_ivalue_new_from_gvalue (&gvalue, MUST));
  assert_prints (boxed, "<Foreign GDate>");
  assert_fails (g_ivalue_get_foreign (boxed, &error), TYPE, "GDate is not a GObject");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/value-conversion/variants-come-back", test_variants_come_back);
  g_test_add_func ("/value-conversion/variants-without-counterpart",
                   test_variants_without_counterpart);
  g_test_add_func ("/value-conversion/deepest-variant-can-be-sent",
                   test_deepest_variant_can_be_sent);
  g_test_add_func ("/value-conversion/gvalues-come-back", test_gvalues_come_back);
  g_test_add_func ("/value-conversion/other-gvalues", test_other_gvalues);
  return g_test_run ();
}
