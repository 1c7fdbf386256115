#include "check.h"

#define REFUSES(name, call) FAILS(call, VALUE, "`" name "` is NULL")

static int handler(const sigcall_signature *signature, void *result, void **arguments, void *userdata) { return 0; }

void test_null(void) {
  sigcall_signature *valid = prepare("Ii->Ii", NULL), *signature = valid;
  sigcall_library *library;
  sigcall_scope *scope;
  sigcall_type *type;
  sigcall_field *field;
  sigcall_callback *callback;
  sigcall_bound *bound;
  sigcall_fn function = SIGCALL_FN(abs);
  int64_t words[2] = {0};
  void *arguments[] = {words}, *pointer;
  size_t size;
  const char *text;

  REFUSES("message", sigcall_fail(NULL));
  REFUSES("name", sigcall_library_open(NULL, 0, &library));
  REFUSES("out", sigcall_library_process(NULL));
  REFUSES("library", sigcall_library_function(NULL, "abs", &function));
  REFUSES("library", sigcall_library_global(NULL, "abs", &pointer));

  REFUSES("out", sigcall_scope_new(NULL, NULL));
  REFUSES("scope", sigcall_scope_declare(NULL, ""));
  REFUSES("scope", sigcall_scope_include(NULL, "time.h", NULL));
  REFUSES("scope", sigcall_scope_load(NULL, "libm.sig"));
  REFUSES("text", sigcall_scope_evaluate(NULL, NULL, words));
  REFUSES("scope", sigcall_scope_function(NULL, NULL, "abs", &function));
  REFUSES("scope", sigcall_scope_each(NULL, NULL, NULL));

  REFUSES("text", sigcall_signature_parse(NULL, NULL, &signature));
  CHECK(signature == NULL);
  REFUSES("out", sigcall_signature_parse_c(NULL, "void (void)", NULL));
  REFUSES("scope", sigcall_signature_declared(NULL, "abs", &signature));
  REFUSES("signature", sigcall_signature_with_extras(NULL, NULL, "Ii", &signature));
  REFUSES("builder", sigcall_signature_with_builder(valid, NULL, &signature));
  REFUSES("signature", sigcall_signature_describe(NULL, &(sigcall_signature_info){0}));
  REFUSES("signature", sigcall_signature_invoker(NULL, &(sigcall_invoker){0}));

  REFUSES("signature", sigcall_call(NULL, function, words, arguments));
  REFUSES("function", sigcall_call(valid, NULL, words, arguments));
  REFUSES("arguments", sigcall_call(valid, function, words, NULL));
  REFUSES("signature", sigcall_call_frame(NULL, function, words));
  REFUSES("function", sigcall_call_frame(valid, NULL, words));
  REFUSES("frame", sigcall_call_frame(valid, function, NULL));

  REFUSES("signature", sigcall_callback_new(NULL, handler, NULL, NULL, &callback));
  REFUSES("handler", sigcall_callback_new(valid, NULL, NULL, NULL, &callback));
  REFUSES("handler", sigcall_callback_new_frame(valid, NULL, NULL, NULL, &callback));
  REFUSES("signature", sigcall_bind(NULL, function, arguments, &bound));
  REFUSES("function", sigcall_bind(valid, NULL, arguments, &bound));
  REFUSES("arguments", sigcall_bind(valid, function, NULL, &bound));
  REFUSES("bound", sigcall_bound_signature(NULL, &signature));
  CHECK(!sigcall_callback_function(NULL) && !sigcall_bound_function(NULL));

  REFUSES("text", sigcall_type_parse(NULL, NULL, &type));
  REFUSES("text", sigcall_type_parse_c(NULL, NULL, &type));
  REFUSES("scope", sigcall_type_declared(NULL, "tm", &type));
  REFUSES("signature", sigcall_type_of_signature(NULL, &type));
  REFUSES("type", sigcall_type_signature(NULL, &signature));
  REFUSES("type", sigcall_type_describe(NULL, &(sigcall_type_info){0}));
  REFUSES("type", sigcall_type_text(NULL, &text));
  REFUSES("type", sigcall_type_size_with_length(NULL, 1, &size));
  REFUSES("type", sigcall_type_part(NULL, 0, &type));
  REFUSES("type", sigcall_type_find(NULL, "x", &type));
  REFUSES("type", sigcall_type_inner(NULL, &type));
  REFUSES("type", sigcall_type_constant(NULL, &(sigcall_constant){0}));

  REFUSES("type", sigcall_field_new(NULL, "", &field));
  REFUSES("field", sigcall_field_offset(NULL, &size));
  REFUSES("field", sigcall_field_get_int(NULL, words, 8, words));
  REFUSES("field", sigcall_field_set_int(NULL, words, 8, 1));
  OK(sigcall_type_parse(NULL, "S{8}", &type));
  OK(sigcall_field_new(type, "", &field));
  REFUSES("memory", sigcall_field_get_double(field, NULL, 8, &(double){0}));
  REFUSES("memory", sigcall_field_set_pointer(field, NULL, 8, NULL));
  REFUSES("text", sigcall_field_set_text(field, words, 8, NULL, 0));
  REFUSES("buffer", sigcall_field_get_text(field, words, 8, NULL, 8, &size));
  sigcall_field_free(field), sigcall_type_free(type), sigcall_signature_free(valid);

  scope = NULL;
  sigcall_library_free(library), sigcall_scope_free(scope), sigcall_signature_free(NULL), sigcall_type_free(NULL);
  sigcall_field_free(NULL), sigcall_callback_free(callback), sigcall_bound_free(bound);
}
