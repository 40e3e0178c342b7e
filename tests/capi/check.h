/* What the C tests share. They print only when a check fails, so any other output is the library's. */
#ifndef KF_TEST_CHECK_H
#define KF_TEST_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check((condition) != 0, #condition, __FILE__, __LINE__, "")
#define CHECK_HAS(text, part) check(strstr(text, part) != NULL, part, __FILE__, __LINE__, text)

static inline void check(int holds, const char* what, const char* file, int line, const char* detail) {
  if (holds) return;
  fprintf(stderr, "%s:%d: expected %s\n%s\n", file, line, what, detail);
  _Exit(1);
}

#endif
