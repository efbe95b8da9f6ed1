#include "header_alone.c"  // NOLINT(bugprone-suspicious-include): the same text, as C++
