#include "check.h"

int main(void) {
  CHECK(*sigcall_error_message() == 0);
  const char *builders[] = {NULL, "libffi"};
  for (int i = 0; i < 2; i++) {
    test_calls(builders[i]);
    test_callbacks(builders[i]);
    test_bind(builders[i]);
  }
  test_loading();
  test_fields();
  test_declarations();
  test_null();
  printf("sigcall %s passed\n", sigcall_version());
}
