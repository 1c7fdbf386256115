#include <fcntl.h>
#include <time.h>

#include "check.h"

// The compiler and sigcall read the same text.
#define BOTH(...) __VA_ARGS__ static const char declarations[] = #__VA_ARGS__;
BOTH(
  enum colour { RED, GREEN = 5 };
  struct lamp {
    char name[6];
    unsigned on : 1, hue : 9;
    int tilt : 4;
    enum colour colour;
    union { float watts; unsigned long long serial; };
    struct { short x, y; } at[3];
    const struct lamp *next;
    long double exact;
    _Bool lit;
    int history[];
  };
  int magnitude(int value) __asm__("abs");
  void each(int (*visit)(const char *, double), ...);
)

static sigcall_field *field_of(const sigcall_type *type, const char *path) {
  static sigcall_field *last;
  sigcall_field_free(last), last = NULL;
  if (type) OK(sigcall_field_new(type, path, &last));
  return last;
}

static sigcall_type_info describe(const sigcall_type *type) {
  sigcall_type_info info;
  OK(sigcall_type_describe(type, &info));
  return info;
}

void test_fields(void) {
  sigcall_scope *scope;
  sigcall_type *type;
  sigcall_field *none;
  OK(sigcall_scope_new(NULL, &scope));
  OK(sigcall_scope_declare(scope, declarations));
  OK(sigcall_type_parse_c(scope, "struct lamp", &type));
  sigcall_scope_free(scope);
  CHECK(describe(type).size == sizeof(struct lamp) && describe(type).alignment == _Alignof(struct lamp));

  size_t size, offset, length;
  OK(sigcall_type_size_with_length(type, 8, &size));
  CHECK(size == offsetof(struct lamp, history) + 8 * sizeof(int));
  struct lamp *lamp = calloc(1, size);
  OK(sigcall_field_set_text(field_of(type, "name"), lamp, size, "desk", 4));
  OK(sigcall_field_set_uint(field_of(type, "hue"), lamp, size, 300));
  OK(sigcall_field_set_int(field_of(type, "tilt"), lamp, size, -8));
  OK(sigcall_field_set_text(field_of(type, "colour"), lamp, size, "GREEN", 5));
  OK(sigcall_field_set_double(field_of(type, "watts"), lamp, size, 0.5));
  OK(sigcall_field_set_int(field_of(type, "at[2].y"), lamp, size, -7));
  OK(sigcall_field_set_pointer(field_of(type, "next"), lamp, size, lamp));
  OK(sigcall_field_set_double(field_of(type, "exact"), lamp, size, 2.5));
  OK(sigcall_field_set_int(field_of(type, "lit"), lamp, size, 1));
  OK(sigcall_field_set_int(field_of(type, "history[7]"), lamp, size, 77));
  FAILS(sigcall_field_set_int(field_of(type, "hue"), lamp, size, 512), VALUE, "hue: 512");
  FAILS(sigcall_field_set_int(field_of(type, "history[8]"), lamp, size, 1), BOUNDS, "history[8]");
  CHECK(strcmp(lamp->name, "desk") == 0 && !lamp->on && lamp->hue == 300 && lamp->tilt == -8);
  CHECK(lamp->colour == GREEN && lamp->watts == 0.5 && lamp->at[2].y == -7 && lamp->next == lamp);
  CHECK(lamp->exact == 2.5 && lamp->lit && lamp->history[7] == 77);

  int64_t whole;
  uint64_t large;
  double real;
  void *pointer;
  lamp->serial = UINT64_MAX;
  CHECK(!sigcall_field_get_int(field_of(type, "tilt"), lamp, size, &whole) && whole == -8);
  CHECK(!sigcall_field_get_int(field_of(type, "lit"), lamp, size, &whole) && whole == 1);
  CHECK(!sigcall_field_get_uint(field_of(type, "serial"), lamp, size, &large) && large == UINT64_MAX);
  CHECK(!sigcall_field_get_double(field_of(type, "exact"), lamp, size, &real) && real == 2.5);
  CHECK(!sigcall_field_get_pointer(field_of(type, "next"), lamp, size, &pointer) && pointer == lamp);
  CHECK(!sigcall_field_offset(field_of(type, "at[1].y"), &offset) && offset == offsetof(struct lamp, at[1].y));
  FAILS(sigcall_field_get_int(field_of(type, "serial"), lamp, size, &whole), VALUE, "int64_t");
  FAILS(sigcall_field_get_uint(field_of(type, "tilt"), lamp, size, &large), VALUE, "uint64_t");
  FAILS(sigcall_field_get_pointer(field_of(type, "watts"), lamp, size, &pointer), VALUE, "watts");
  FAILS(sigcall_field_new(type, "volts", &none), NOT_FOUND, "volts");
  free(lamp), sigcall_type_free(type);

  unsigned char *packet = at_page_end("\x45\x01\x02" "ab  ", 7);
  char text[3];
  OK(sigcall_type_parse(NULL, "(I3n{version:4,ihl:4} length:I4un tag:Ss{4})!", &type));
  CHECK(!sigcall_field_get_int(field_of(type, "version"), packet, 7, &whole) && whole == 4);
  CHECK(!sigcall_field_get_int(field_of(type, "length"), packet, 7, &whole) && whole == 0x102);
  FAILS(sigcall_field_get_text(field_of(type, "tag"), packet, 7, NULL, 0, &length), BOUNDS, "take 3 bytes");
  CHECK(length == 2);
  CHECK(!sigcall_field_get_text(field_of(type, "tag"), packet, 7, text, 3, &length) && strcmp(text, "ab") == 0);
  FAILS(sigcall_field_get_int(field_of(type, "length"), packet, 2, &whole), BOUNDS, "only 2");
  field_of(NULL, NULL), free_at_page_end(packet, 7), sigcall_type_free(type);

  OK(sigcall_scope_new("x86_64-windows", &scope));
  OK(sigcall_type_parse(scope, "Il", &type));
  CHECK(describe(type).size == 4);
  sigcall_type_free(type), sigcall_scope_free(scope);
  FAILS(sigcall_scope_new("pdp11", &scope), SIGNATURE, "pdp11");
}

static void list_name(const char *name, bool is_tag, void *list) { strcat(strcat(list, name), is_tag ? "; " : " "); }

static void reflection(const sigcall_scope *scope) {
  sigcall_type *lamp, *part, *inner, *pointee, *function;
  OK(sigcall_type_declared(scope, "lamp", &lamp));
  sigcall_type_info info = describe(lamp);
  CHECK(info.kind == SIGCALL_KIND_STRUCT && strcmp(info.name, "lamp") == 0 && info.parts == 11);
  CHECK(info.offset == SIGCALL_NONE && info.sym_name == NULL);

  OK(sigcall_type_part(lamp, 2, &part));
  info = describe(part);
  CHECK(info.kind == SIGCALL_KIND_BITFIELD && strcmp(info.name, "hue") == 0);
  CHECK(info.offset == 6 && info.bit_skip == 1 && info.bit_size == 9);
  sigcall_type_free(part);
  OK(sigcall_type_part(lamp, 5, &part));
  CHECK(describe(part).kind == SIGCALL_KIND_UNION && describe(part).is_transparent);
  sigcall_type_free(part);
  OK(sigcall_type_find(lamp, "serial", &part));
  CHECK(describe(part).offset == offsetof(struct lamp, serial));
  OK(sigcall_type_inner(part, &inner));
  const char *text;
  CHECK(describe(inner).is_unsigned && !sigcall_type_text(inner, &text) && strcmp(text, "Illu") == 0);
  FAILS(sigcall_type_inner(inner, &pointee), NOT_FOUND, "inner type");
  sigcall_type_free(inner), sigcall_type_free(part);
  OK(sigcall_type_find(lamp, "next", &part));
  OK(sigcall_type_inner(part, &inner));
  OK(sigcall_type_inner(inner, &pointee));
  CHECK(describe(inner).kind == SIGCALL_KIND_PTR && describe(pointee).is_const);
  CHECK(describe(pointee).size == sizeof(struct lamp));
  sigcall_type_free(pointee), sigcall_type_free(inner), sigcall_type_free(part);
  FAILS(sigcall_type_part(lamp, 11, &part), BOUNDS, "11 parts");
  FAILS(sigcall_type_find(lamp, "volts", &part), NOT_FOUND, "volts");
  sigcall_type_free(lamp);

  sigcall_constant constant;
  OK(sigcall_type_declared(scope, "colour", &inner));
  OK(sigcall_type_part(inner, 1, &part));
  CHECK(!sigcall_type_constant(part, &constant) && constant.kind == SIGCALL_CONSTANT_INT && constant.integer == GREEN);
  FAILS(sigcall_type_constant(inner, &constant), NOT_FOUND, "constant");
  sigcall_type_free(part), sigcall_type_free(inner);

  sigcall_signature *visit;
  OK(sigcall_type_declared(scope, "each", &function));
  info = describe(function);
  CHECK(info.kind == SIGCALL_KIND_FUNC && info.is_vararg && info.nargs == 1 && strcmp(info.convention, "cdecl") == 0);
  OK(sigcall_type_find(function, "visit", &part));
  OK(sigcall_type_signature(part, &visit));
  OK(sigcall_type_of_signature(visit, &inner));
  CHECK(describe(inner).nargs == 2);
  sigcall_type_free(inner), sigcall_signature_free(visit), sigcall_type_free(part), sigcall_type_free(function);
}

static sigcall_constant constant_of(const sigcall_scope *scope, const char *name, sigcall_type **owner) {
  sigcall_constant constant;
  sigcall_type_free(*owner);
  OK(sigcall_type_declared(scope, name, owner));
  OK(sigcall_type_constant(*owner, &constant));
  return constant;
}

void test_declarations(void) {
  sigcall_scope *scope;
  OK(sigcall_scope_new(NULL, &scope));
  OK(sigcall_scope_declare(scope, declarations));
  FAILS(sigcall_scope_declare(scope, "int fine;\nint broken(;"), SIGNATURE, "line 2");
  char names[100] = "";
  OK(sigcall_scope_each(scope, list_name, names));
  CHECK(strcmp(names, "RED GREEN magnitude each colour; lamp; ") == 0);
  reflection(scope);

  sigcall_library *process;
  sigcall_signature *signature;
  sigcall_fn function;
  int result;
  OK(sigcall_library_process(&process));
  OK(sigcall_scope_function(scope, process, "magnitude", &function));
  OK(sigcall_signature_declared(scope, "magnitude", &signature));
  CHECK(!sigcall_call(signature, function, &result, (void *[]){&(int){-3}}) && result == 3);
  sigcall_signature_free(signature), sigcall_library_free(process);
  FAILS(sigcall_signature_declared(scope, "RED", &signature), NOT_FOUND, "not a function");

  OK(sigcall_scope_load(scope, "sigs/libm.sig"));
  OK(sigcall_signature_declared(scope, "hypot", &signature));
  sigcall_signature_free(signature);
  FAILS(sigcall_scope_load(scope, "no-such-file.sig"), IO, "no-such-file.sig");

  int64_t value;
  OK(sigcall_scope_include(scope, "time.h", NULL));
  OK(sigcall_scope_include(scope, "fcntl.h", (const char *[]){"-D_GNU_SOURCE", "-I.", NULL}));
  CHECK(!sigcall_scope_evaluate(scope, "sizeof(struct tm)", &value) && value == sizeof(struct tm));
  CHECK(!sigcall_scope_evaluate(scope, "O_DIRECT | O_CREAT", &value) && value == (O_DIRECT | O_CREAT));
  FAILS(sigcall_scope_evaluate(NULL, "1.5", &value), VALUE, "not an integer");
  FAILS(sigcall_scope_include(scope, "time.h", (const char *[]){"-O2", NULL}), VALUE, "-O2");
  FAILS(sigcall_scope_include(scope, "no-such-header.h", NULL), IO, "no-such-header.h");

  sigcall_type *owner = NULL;
  OK(sigcall_scope_declare(scope, "#define NAME \"a\\0b\"\n#define HALF 0.5\n#define ALL ~0ull\n#define BAD ((void *)-1)"));
  sigcall_constant constant = constant_of(scope, "NAME", &owner);
  CHECK(constant.kind == SIGCALL_CONSTANT_TEXT && constant.length == 3 && memcmp(constant.text, "a\0b", 4) == 0);
  constant = constant_of(scope, "HALF", &owner);
  CHECK(constant.kind == SIGCALL_CONSTANT_FLOAT && constant.real == 0.5);
  constant = constant_of(scope, "ALL", &owner);
  CHECK(constant.kind == SIGCALL_CONSTANT_UINT && constant.unsigned_integer == ~0ull);
  constant = constant_of(scope, "BAD", &owner);
  CHECK(constant.kind == SIGCALL_CONSTANT_ADDRESS && constant.unsigned_integer == UINTPTR_MAX);
  sigcall_type_free(owner), sigcall_scope_free(scope);
}
