/* Holds the transcendental functions to the bounds that doc/accuracy.md states, which this reads.
 * The references are the C library's long double functions. */
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#include <float.h>
#include <math.h>

/* Each function gets this many arguments in a round: a third of any magnitude, a third spread
 * evenly over its busy range, and a third close to its edges. The thorough mode runs many rounds.
 */
#define N_SAMPLES 30000
#define N_ROUNDS (g_test_thorough () ? 40 : 1)

typedef long double Wide;

typedef struct
{
  const char *name;
  Wide (*unary) (Wide);
  Wide (*binary) (Wide, Wide);
  /* The busy range is from −reach to reach. */
  double reach;
} Function;

static Wide
rsqrt (Wide x)
{
  return 1 / sqrtl (x);
}

static Wide
sigmoid (Wide x)
{
  return 1 / (1 + expl (-x));
}

static Wide
gated (Wide x, Wide gate)
{
  return gate == 0 ? copysignl (0, x) : x * gate;
}

static Wide
silu (Wide x)
{
  return gated (x, sigmoid (x));
}

static Wide
softplus (Wide x)
{
  return x > 100 ? x : log1pl (expl (x));
}

static Wide
mish (Wide x)
{
  return gated (x, tanhl (softplus (x)));
}

static Wide
elu (Wide x)
{
  return x > 0 ? x : expm1l (x);
}

static Wide
selu (Wide x)
{
  return 1.0507009873554804934L * (x > 0 ? x : 1.6732632423543772848L * expm1l (x));
}

static Wide
gelu (Wide x)
{
  return gated (x, erfcl (-x / sqrtl (2)) / 2);
}

static Wide
gelu_tanh (Wide x)
{
  return gated (x, (1 + tanhl (sqrtl (2 / M_PIl) * (x + 0.044715L * x * x * x))) / 2);
}

static Wide
logaddexp (Wide x, Wide y)
{
  return x == y ? x + M_LN2l : fmaxl (x, y) + log1pl (expl (-fabsl (x - y)));
}

static const Function functions[] = {
  { "exp", expl, NULL, 104 },
  { "expm1", expm1l, NULL, 20 },
  { "log", logl, NULL, 4 },
  { "log1p", log1pl, NULL, 2 },
  { "log2", log2l, NULL, 4 },
  { "log10", log10l, NULL, 4 },
  { "erf", erfl, NULL, 5 },
  { "rsqrt", rsqrt, NULL, 4 },
  { "sin", sinl, NULL, 1.1e5 },
  { "cos", cosl, NULL, 1.1e5 },
  { "tan", tanl, NULL, 1.1e5 },
  { "asin", asinl, NULL, 1 },
  { "acos", acosl, NULL, 1 },
  { "atan", atanl, NULL, 4 },
  { "sinh", sinhl, NULL, 90 },
  { "cosh", coshl, NULL, 90 },
  { "tanh", tanhl, NULL, 10 },
  { "asinh", asinhl, NULL, 4 },
  { "acosh", acoshl, NULL, 4 },
  { "atanh", atanhl, NULL, 1 },
  { "pow", NULL, powl, 30 },
  { "atan2", NULL, atan2l, 4 },
  { "hypot", NULL, hypotl, 4 },
  { "logaddexp", NULL, logaddexp, 20 },
  { "sigmoid", sigmoid, NULL, 104 },
  { "silu", silu, NULL, 104 },
  { "softplus", softplus, NULL, 104 },
  { "mish", mish, NULL, 104 },
  { "elu", elu, NULL, 20 },
  { "selu", selu, NULL, 20 },
  { "gelu", gelu, NULL, 15 },
  { "gelu_tanh", gelu_tanh, NULL, 10 },
};

/* Where functions have zeros or poles, overflow, underflow, or change their method. */
static const double edges[] = {
  0,
  1,
  INFINITY,
  NAN,
  0.5,
  2,
  3,
  4,
  10,
  20,
  40,
  M_LN2 / 2,
  M_SQRT1_2,
  M_SQRT2,
  M_PI_4,
  1e5,
  0x1p-13,
  0x1p-60,
  0x1p24,
  FLT_MIN,
  FLT_TRUE_MIN,
  FLT_MAX,
  DBL_MIN,
  DBL_TRUE_MIN,
  DBL_MAX,
  126 * M_LN2,
  128 * M_LN2,
  129 * M_LN2,
  150 * M_LN2,
  1022 * M_LN2,
  1024 * M_LN2,
  1075 * M_LN2,
};

static double
near (double x, GtDType dtype)
{
  double towards = g_test_rand_bit () ? INFINITY : -INFINITY;

  for (int steps = g_test_rand_int_range (-3, 4); steps > 0; steps--)
    x = dtype == GT_FLOAT32 ? nextafterf ((float) x, (float) towards) : nextafter (x, towards);
  return x;
}

static double
random_magnitude (const Function *function, GtDType dtype)
{
  int widest = dtype == GT_FLOAT32 ? 150 : 1075;

  switch (g_test_rand_int_range (0, 6))
    {
    case 0:
      return ldexp (g_test_rand_double_range (1, 2), g_test_rand_int_range (-widest, widest));
    case 1:
      return ldexp (g_test_rand_double_range (1, 2), g_test_rand_int_range (-12, 10));
    case 2:
      return near (edges[g_test_rand_int_range (0, G_N_ELEMENTS (edges))], dtype);
    case 3:
      return near (M_PI_2 * g_test_rand_int_range (1, 64000), dtype);
    default:
      return g_test_rand_double_range (0, function->reach);
    }
}

static GtTensor *
random_arguments (const Function *function, GtDType dtype)
{
  static double values[N_SAMPLES];

  for (int i = 0; i < N_SAMPLES; i++)
    {
      double magnitude = random_magnitude (function, dtype);

      /* Half of the samples avoid the values that send a block of angles the slow way. */
      if (i < N_SAMPLES / 2 && !(fabs (magnitude) < 9e4))
        magnitude = g_test_rand_double_range (0, 4);
      values[i] = g_test_rand_bit () ? magnitude : -magnitude;
    }
  return tensor_of (dtype, GT_INTS (N_SAMPLES), values, N_SAMPLES);
}

static GtTensor *
evaluate (const Function *function, GtTensor *x, GtTensor *y)
{
  if (function->unary == gelu_tanh)
    return ok (gt_gelu (x, GT_GELU_APPROXIMATION_TANH, MUST));

  const GtOp *const *op = gt_ops;
  while (!g_str_equal ((*op)->name, function->name))
    op++;

  GtArg args[] = { { .tensor = x }, { .tensor = y } }, result;
  if (function->binary == NULL && (*op)->n_params > 1)
    args[1] = (*op)->params[1].fallback;
  ok (gt_op_invoke (*op, args, NULL, &result, MUST));
  return result.tensor;
}

static double
element (const GtTensor *tensor, gint64 i)
{
  gconstpointer data = gt_tensor_data (tensor);

  i = MIN (i, tensor->numel - 1);
  return tensor->dtype == GT_FLOAT32 ? ((const float *) data)[i] : ((const double *) data)[i];
}

/* In units of the last place of @exact, or of @floor if that is larger. */
static double
error_in_ulps (double actual, Wide exact, GtDType dtype, double floor)
{
  gboolean is_single = dtype == GT_FLOAT32;
  double rounded = is_single ? (float) exact : (double) exact;

  if (isnan (rounded) || isnan (actual))
    return isnan (rounded) && isnan (actual) ? 0 : INFINITY;
  if (actual == rounded && isinf (actual))
    return 0;

  Wide size = fmaxl (fabsl (exact), fmax (floor, is_single ? FLT_MIN : DBL_MIN));
  return isinf (exact) ? INFINITY
                       : (double) (fabsl (actual - exact)
                                   / ldexpl (is_single ? FLT_EPSILON : DBL_EPSILON, ilogbl (size)));
}

/* Finds the table row that names @function. A cell is a bound, then perhaps “(floor F)”. */
static void
read_bound (const Function *function, GtDType dtype, double *bound, double *floor)
{
  g_autofree char *path =
      g_build_filename (g_getenv ("GTENSOR_SOURCE") ?: ".", "doc", "accuracy.md", NULL);
  g_autofree char *text = NULL;
  g_autofree char *pattern =
      g_strdup_printf ("^\\|[^|]*`%s`[^|]*\\|%s ([\\d.]+)(?: \\(floor ([\\d.e-]+)\\))? \\|",
                       function->unary == gelu_tanh ? "gelu \\(tanh\\)" : function->name,
                       dtype == GT_FLOAT32 ? "" : "[^|]*\\|");
  g_autoptr (GRegex) regex = ok (g_regex_new (pattern, G_REGEX_MULTILINE, 0, MUST));
  g_autoptr (GMatchInfo) match = NULL;

  ok (g_file_get_contents (path, &text, NULL, MUST));
  g_assert_true (g_regex_match (regex, text, 0, &match));

  g_auto (GStrv) groups = g_match_info_fetch_all (match);
  *bound = g_ascii_strtod (groups[1], NULL);
  *floor = groups[2] != NULL ? g_ascii_strtod (groups[2], NULL) : 0;
}

static void
assert_within_bound (const Function *function, GtTensor *x, GtTensor *y, double *worst)
{
  g_autoptr (GtTensor) result = evaluate (function, x, y);
  double bound, floor;

  read_bound (function, x->dtype, &bound, &floor);
  for (gint64 i = 0; i < result->numel; i++)
    {
      double a = element (x, i), b = y != NULL ? element (y, i) : 0, actual = element (result, i);
      Wide exact = function->unary != NULL ? function->unary (a) : function->binary (a, b);
      double error = error_in_ulps (actual, exact, x->dtype, floor);
      gboolean has_wrong_zero = floor == 0 && exact == 0 && !signbit (exact) != !signbit (actual);

      *worst = MAX (*worst, error);
      if ((error > bound || has_wrong_zero) && !g_test_failed ())
        g_test_fail_printf ("%s (%a, %a) in %s is %a, not %La: %.2f ULP", function->name, a, b,
                            gt_dtype_name (x->dtype), actual, exact, error);
    }
}

static void
test_function (gconstpointer data)
{
  const Function *function = data;

  for (GtDType dtype = GT_FLOAT32; dtype <= GT_FLOAT64; dtype++)
    {
      double worst = 0;

      if (dtype == GT_FLOAT64 && LDBL_MANT_DIG == DBL_MANT_DIG)
        {
          g_test_skip ("long double is too short to be the reference for float64");
          return;
        }
      for (int round = 0; round < N_ROUNDS; round++)
        {
          g_autoptr (GtTensor) x = random_arguments (function, dtype);
          g_autoptr (GtTensor) y =
              function->binary != NULL ? random_arguments (function, dtype) : NULL;

          assert_within_bound (function, x, y, &worst);
        }
      g_test_message ("%s in %s: at worst %.2f ULP", function->name, gt_dtype_name (dtype), worst);
    }
}

/* One exponent for all elements, or one base, takes other loops. */
static void
test_scalar_powers (void)
{
  static const double numbers[] = { 2, 3, 1, 0, -1, 0.5, -0.5, 2.5, -3 };
  const Function function = { "pow", NULL, powl, 30 };
  double worst = 0;

  for (GtDType dtype = GT_FLOAT32; dtype <= GT_FLOAT64; dtype++)
    {
      g_autoptr (GtTensor) x = random_arguments (&function, dtype);

      for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
        {
          g_autoptr (GtTensor) number = tensor_of (dtype, GT_NO_INTS, &numbers[i], 1);

          assert_within_bound (&function, x, number, &worst);
          assert_within_bound (&function, number, x, &worst);
        }
    }
  g_test_message ("pow with a scalar: at worst %.2f ULP", worst);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  for (gsize i = 0; i < G_N_ELEMENTS (functions); i++)
    {
      g_autofree char *path = g_strconcat ("/accuracy/", functions[i].name, NULL);

      g_test_add_data_func (path, &functions[i], test_function);
    }
  g_test_add_func ("/accuracy/scalar-powers", test_scalar_powers);
  return g_test_run ();
}
