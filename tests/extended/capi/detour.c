// Leads any call through the C API twice: into a handler's array of pointers, and out of one again.
#include "check.h"

static size_t size_of_argument(const sigcall_type *function, size_t index) {
  sigcall_type *argument, *type;
  sigcall_type_info info;
  OK(sigcall_type_part(function, index, &argument));
  OK(sigcall_type_inner(argument, &type));
  OK(sigcall_type_describe(type, &info));
  sigcall_type_free(argument), sigcall_type_free(type);
  return info.size;
}

static int forward(const sigcall_signature *signature, void *result, void **arguments, void *callee) {
  sigcall_signature_info info;
  sigcall_type *function;
  OK(sigcall_signature_describe(signature, &info));
  OK(sigcall_type_of_signature(signature, &function));
  void *copies[info.count + 1], *exact_result = at_page_end(NULL, info.result_size);
  for (size_t i = 0; i < info.count; i++) copies[i] = at_page_end(arguments[i], size_of_argument(function, i));
  OK(sigcall_call(signature, SIGCALL_FN(callee), exact_result, copies));
  memcpy(result, exact_result, info.result_size);
  for (size_t i = 0; i < info.count; i++) free_at_page_end(copies[i], size_of_argument(function, i));
  free_at_page_end(exact_result, info.result_size), sigcall_type_free(function);
  return SIGCALL_OK;
}

// A function that does what `callee` does, until the next one is made.
sigcall_fn detour(const char *declarations, const char *text, void *callee) {
  static sigcall_callback *callback;
  sigcall_scope *scope;
  sigcall_signature *signature;
  OK(sigcall_scope_new(NULL, &scope));
  OK(sigcall_scope_declare(scope, declarations));
  OK(sigcall_signature_parse(scope, text, &signature));
  sigcall_scope_free(scope);
  sigcall_callback_free(callback);
  OK(sigcall_callback_new(signature, forward, callee, NULL, &callback));
  sigcall_signature_free(signature);
  return sigcall_callback_function(callback);
}
