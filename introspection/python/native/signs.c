/* Python's signs, each of which is an operator. */
#include "operators.h"

#define UNARY(name)                                                                                \
  static PyObject *sign_##name (PyObject *a) { return gtp_call_sign (&gtp_op_##name, &a); }
#define BINARY(name)                                                                               \
  static PyObject *sign_##name (PyObject *a, PyObject *b)                                          \
  {                                                                                                \
    return gtp_call_sign (&gtp_op_##name, (PyObject *[]){ a, b });                                 \
  }
#define IN_PLACE(name)                                                                             \
  static PyObject *sign_##name (PyObject *a, PyObject *b)                                          \
  {                                                                                                \
    return gtp_call_sign (&gtp_op_##name, (PyObject *[]){ a, b, a });                              \
  }

/* clang-format off */
UNARY (neg)
UNARY (positive)
UNARY (abs)
UNARY (bitwise_not)
BINARY (add)
BINARY (sub)
BINARY (mul)
BINARY (div)
BINARY (floor_divide)
BINARY (remainder)
BINARY (matmul)
BINARY (bitwise_and)
BINARY (bitwise_or)
BINARY (bitwise_xor)
BINARY (bitwise_left_shift)
BINARY (bitwise_right_shift)
IN_PLACE (add_out)
IN_PLACE (sub_out)
IN_PLACE (mul_out)
IN_PLACE (div_out)

static PyObject *
sign_pow (PyObject *a, PyObject *b, PyObject *modulus)
/* clang-format on */
{
  return modulus == Py_None ? gtp_call_sign (&gtp_op_pow, (PyObject *[]){ a, b })
                            : Py_NewRef (Py_NotImplemented);
}

static PyObject *
compare (PyObject *a, PyObject *b, int relation)
{
  static const GtpOperator *const operators[] = {
    [Py_LT] = &gtp_op_lt, [Py_LE] = &gtp_op_le, [Py_EQ] = &gtp_op_eq,
    [Py_NE] = &gtp_op_ne, [Py_GT] = &gtp_op_gt, [Py_GE] = &gtp_op_ge,
  };

  return gtp_call_sign (operators[relation], (PyObject *[]){ a, b });
}

const PyType_Slot gtp_number_slots[] = {
  { Py_nb_negative, sign_neg },
  { Py_nb_positive, sign_positive },
  { Py_nb_absolute, sign_abs },
  { Py_nb_invert, sign_bitwise_not },
  { Py_nb_add, sign_add },
  { Py_nb_subtract, sign_sub },
  { Py_nb_multiply, sign_mul },
  { Py_nb_true_divide, sign_div },
  { Py_nb_floor_divide, sign_floor_divide },
  { Py_nb_remainder, sign_remainder },
  { Py_nb_power, sign_pow },
  { Py_nb_matrix_multiply, sign_matmul },
  { Py_nb_and, sign_bitwise_and },
  { Py_nb_or, sign_bitwise_or },
  { Py_nb_xor, sign_bitwise_xor },
  { Py_nb_lshift, sign_bitwise_left_shift },
  { Py_nb_rshift, sign_bitwise_right_shift },
  { Py_nb_inplace_add, sign_add_out },
  { Py_nb_inplace_subtract, sign_sub_out },
  { Py_nb_inplace_multiply, sign_mul_out },
  { Py_nb_inplace_true_divide, sign_div_out },
  { Py_tp_richcompare, compare },
  { 0 },
};
