#include "tests/support/values.h"

#define CALL(name, ...) keep (gtensor_call_operator (name, VALUES (__VA_ARGS__), MUST))
#define assert_refused(name, code, text, ...)                                                      \
  assert_fails (gtensor_call_operator (name, VALUES (__VA_ARGS__), &error), code, text)

static void
test_defaults_are_filled_in (void)
{
  GIValue *matrix = CALL ("reshape", BOX (VECTOR (1, 2, 3, 4)), TUPLE (INT (2), INT (2)));
  GTensor *kept = UNBOX (CALL ("sum", matrix, NONE, BOOL (TRUE)));

  assert_elements (UNBOX (CALL ("sum", matrix)), DOUBLES (10));
  assert_elements (UNBOX (CALL ("sum", matrix, INT (0))), DOUBLES (4, 6));
  g_assert_cmpint (ok (g_tensor_get_rank (kept, MUST)), ==, 2);
  assert_elements (UNBOX (CALL ("clip", matrix, NONE, INT (2))), DOUBLES (1, 2, 2, 2));
}

static void
test_numbers_are_weak_scalars (void)
{
  GIValue *bytes = CALL ("ones", INT (2), STRING ("uint8"));
  GTensor *sum = UNBOX (CALL ("add", bytes, INT (2)));

  g_assert_cmpint (g_tensor_get_dtype (sum), ==, G_TENSOR_DTYPE_UINT8);
  assert_elements (sum, DOUBLES (3, 3));
  assert_elements (UNBOX (CALL ("mul", DOUBLE (0.5), bytes)), DOUBLES (0.5, 0.5));
  assert_elements (UNBOX (CALL ("add", bytes, BOOL (TRUE))), DOUBLES (2, 2));
  g_assert_cmpint (
      g_tensor_get_dtype (UNBOX (CALL ("mul", bytes, keep (g_ivalue_new_complex (0, 1))))), ==,
      G_TENSOR_DTYPE_COMPLEX64);
  assert_refused ("add", DTYPE, "256 does not fit", bytes, INT (256));
}

static void
test_options_by_name_or_number (void)
{
  GIValue *int16s[] = { STRING ("int16"), INT (G_TENSOR_DTYPE_INT16),
                        keep (g_ivalue_new_enum ("GTensorDType", "int16", 0)) };

  for (gsize i = 0; i < G_N_ELEMENTS (int16s); i++)
    g_assert_cmpint (g_tensor_get_dtype (UNBOX (CALL ("zeros", INT (1), int16s[i]))), ==,
                     G_TENSOR_DTYPE_INT16);
  g_assert_true (
      G_IS_SPARSE_COO_TENSOR (UNBOX (CALL ("empty", INT (1), NONE, STRING ("sparse_coo")))));
  assert_refused ("zeros", ARGUMENT, "zeros: “dtype”: “int3”", INT (1), STRING ("int3"));
  assert_refused ("zeros", ARGUMENT, "4294967296", INT (1), NONE, INT ((gint64) 1 << 32));
  assert_refused ("zeros", TYPE, "got Double", INT (1), DOUBLE (1));
}

static void
test_several_results (void)
{
  GIValue *vector = BOX (VECTOR (5, 9, 7));
  GIValue *top = CALL ("topk", vector, INT (2));

  g_assert_cmpint (g_ivalue_get_tag (top), ==, G_TENSOR_TAG_TUPLE);
  assert_elements (UNBOX (ITEM (top, 0)), DOUBLES (9, 7));
  assert_elements (UNBOX (ITEM (top, 1)), DOUBLES (1, 2));
  assert_elements (UNBOX (CALL ("einsum", STRING ("i,i"), ANY_LIST (vector, vector))),
                   DOUBLES (155));
}

static void
test_list_results (void)
{
  GIValue *pieces = CALL ("split", BOX (VECTOR (5, 9, 7)), INT (2));

  g_assert_cmpint (ok (g_ivalue_get_element_tag (pieces, MUST)), ==, G_TENSOR_TAG_TENSOR);
  g_assert_cmpint (ok (g_ivalue_get_length (pieces, MUST)), ==, 2);
  assert_elements (UNBOX (ITEM (pieces, 1)), DOUBLES (7));
}

static void
test_out (void)
{
  GTensor *out = VECTOR (0);
  GIValue *result =
      keep (gtensor_call_operator_out ("sqrt", VALUES (BOX (VECTOR (4, 9))), out, MUST));

  g_assert_true (UNBOX (result) == out);
  assert_elements (out, DOUBLES (2, 3));
  assert_fails (gtensor_call_operator_out ("sum", VALUES (result), out, &error), SHAPE, "operand");
}

static void
test_bad_calls (void)
{
  GIValue *vector = BOX (VECTOR (1));

  assert_refused ("nothing", NOT_FOUND, "“nothing”", vector);
  assert_refused ("add", ARGUMENT, "add: “other” is missing", vector);
  assert_refused ("relu", ARGUMENT, "at most 1", vector, vector);
  assert_refused ("add", ARGUMENT, "add: item 1", vector, NULL);
  assert_refused ("add", TYPE, "“other”: expected Tensor, got String", vector, STRING ("1"));
  assert_refused ("sum", TYPE, "“dims”: expected Int", vector, ANY_LIST (DOUBLE (0)));
  assert_refused ("clip", UNDEFINED, "“min”", vector, BOX (NULL));
  assert_refused ("einsum", TYPE, "got None", STRING ("i,i"), TUPLE (vector, NONE));
}

static void
test_signatures (void)
{
  g_auto (GStrv) names = gtensor_list_operators ();
  g_autofree char *topk = ok (gtensor_get_operator_signature ("topk", MUST));

  g_assert_cmpstr (
      topk, ==,
      "topk(self: tensor, k: int, dim: int = -1, largest: bool = True) -> (tensor, tensor)");
  g_assert_true (g_strv_contains ((const char **) names, "conv2d"));
  for (char **name = names; *name != NULL; name++)
    {
      g_autofree char *signature = ok (gtensor_get_operator_signature (*name, MUST));

      g_assert_true (g_str_has_prefix (signature, *name));
    }
}

static void
test_generator_drives_rand (void)
{
  GIValue *generator = keep (g_ivalue_new_generator (keep (g_tensor_generator_new (7))));
  GIValue *copy = keep (g_ivalue_deepcopy (generator, MUST));
  GIValue *first = CALL ("rand", INT (1), NONE, NONE, generator);

  g_assert_false (
      ok (g_ivalue_equals (first, CALL ("rand", INT (1), NONE, NONE, generator), MUST)));
  g_assert_true (ok (g_ivalue_equals (first, CALL ("rand", INT (1), NONE, NONE, copy), MUST)));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/by-name/defaults-are-filled-in", test_defaults_are_filled_in);
  g_test_add_func ("/by-name/numbers-are-weak-scalars", test_numbers_are_weak_scalars);
  g_test_add_func ("/by-name/options-by-name-or-number", test_options_by_name_or_number);
  g_test_add_func ("/by-name/several-results", test_several_results);
  g_test_add_func ("/by-name/list-results", test_list_results);
  g_test_add_func ("/by-name/out", test_out);
  g_test_add_func ("/by-name/bad-calls", test_bad_calls);
  g_test_add_func ("/by-name/signatures", test_signatures);
  g_test_add_func ("/by-name/generator-drives-rand", test_generator_drives_rand);
  return g_test_run ();
}
