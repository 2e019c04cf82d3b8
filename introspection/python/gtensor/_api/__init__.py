"""The functions of the array API standard, which translate their arguments for the operators."""
