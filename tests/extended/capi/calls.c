#include <errno.h>
#include <math.h>
#include <stdarg.h>

#include "check.h"

struct rgb { unsigned char r, g, b; };
struct trio { long a, b, c; };

static int twice(unsigned char c) { return 2 * c; }
static short minus_two(void) { return -2; }
static float halve(float x) { return x / 2; }
static struct rgb rotate(struct rgb c) { return (struct rgb){c.g, c.b, c.r}; }
static struct trio reverse(struct trio t) { return (struct trio){t.c, t.b, t.a}; }
static long double grow(long double x) { return x + 1; }
static int refuse(void) { return errno = EDOM, -1; }
static double mix(int a, double b, short c) { return a * 100 + b * 10 + c; }
static void store(long *to, long n) { *to = n; }

static double tail_sum(int n, ...) {
  va_list rest;
  va_start(rest, n);
  double real = va_arg(rest, double);
  int whole = va_arg(rest, int);
  va_end(rest);
  return n + real + whole;
}

// Calls a function of one argument in both ways, with the argument and the result at the ends of pages.
#define EXACTLY(text, function, Argument, Result, ...)                                  \
  do {                                                                                  \
    Argument given = __VA_ARGS__;                                                       \
    Result expected = function(given);                                                  \
    sigcall_signature *signature = prepare(text, builder);                              \
    sigcall_invoker invoker;                                                            \
    void *argument = at_page_end(&given, sizeof given);                                 \
    void *result = at_page_end(NULL, sizeof expected);                                  \
    OK(sigcall_call(signature, SIGCALL_FN(function), result, &argument));               \
    CHECK(memcmp(result, &expected, sizeof expected) == 0);                             \
    memset(result, 0, sizeof expected);                                                 \
    OK(sigcall_signature_invoker(signature, &invoker));                                 \
    sigcall_invoke(&invoker, SIGCALL_FN(function), result, &argument);                  \
    CHECK(memcmp(result, &expected, sizeof expected) == 0);                             \
    OK(sigcall_call(signature, SIGCALL_FN(function), NULL, &argument));                 \
    free_at_page_end(argument, sizeof given);                                           \
    free_at_page_end(result, sizeof expected);                                          \
    sigcall_signature_free(signature);                                                  \
  } while (0)

static void exact_sizes(const char *builder) {
  EXACTLY("Icu->Ii", twice, unsigned char, int, 200);
  EXACTLY("Nf->Nf", halve, float, float, 5);
  EXACTLY("(I3u I3u I3u)->(I3u I3u I3u)", rotate, struct rgb, struct rgb, {1, 2, 3});
  EXACTLY("(Il Il Il)->(Il Il Il)", reverse, struct trio, struct trio, {1, 2, 3});

  struct { short out, guard[3]; } slot = {0, {7, 7, 7}};
  sigcall_signature *signature = prepare("->Is", builder);
  OK(sigcall_call(signature, SIGCALL_FN(minus_two), &slot.out, NULL));
  CHECK(slot.out == -2 && slot.guard[0] == 7);
  sigcall_signature_free(signature);

  long double x = 0x1p63L, y;
  signature = prepare("Nld->Nld", builder);
  OK(sigcall_call(signature, SIGCALL_FN(grow), &y, (void *[]){&x}));
  CHECK(y == grow(x));
  sigcall_signature_free(signature);
}

static void variadics(const char *builder) {
  sigcall_signature *open = prepare("Ii ...->Nd", builder), *listed, *fixed = prepare("Ii->", builder), *none;
  OK(sigcall_signature_with_extras(open, NULL, "Nf I3", &listed));
  int n = 1;
  float real = 0.25;
  signed char whole = -4;
  void *arguments[] = {&n, at_page_end(&real, sizeof real), at_page_end(&whole, 1)};
  double sum;
  OK(sigcall_call(listed, SIGCALL_FN(tail_sum), &sum, arguments));
  CHECK(sum == tail_sum(n, real, whole));
  FAILS(sigcall_signature_with_extras(fixed, NULL, "Ii", &none), SIGNATURE, "has no `...`");
  free_at_page_end(arguments[1], sizeof real), free_at_page_end(arguments[2], 1);
  sigcall_signature_free(open), sigcall_signature_free(listed), sigcall_signature_free(fixed);
}

static void frames(const char *builder) {
  sigcall_signature *signature = prepare("IiNd,Is->Nd", builder);
  sigcall_signature_info info;
  sigcall_invoker invoker;
  OK(sigcall_signature_describe(signature, &info));
  CHECK(strcmp(info.text, "Ii Nd Is->Nd") == 0 && (!builder || strcmp(info.builder, builder) == 0));
  CHECK(info.count == 3 && info.result_size == 8 && info.frame_size == 32 && info.frame_align == 8);
  CHECK(info.offsets[0] == 8 && info.offsets[1] == 16 && info.offsets[2] == 24);
  union { double real; int whole; short small; long wide; void *pointer; } frame[7] = {
      {0}, {.whole = 1}, {.real = 2.5}, {.small = -3}};
  OK(sigcall_call_frame(signature, SIGCALL_FN(mix), frame));
  CHECK(frame[0].real == mix(1, 2.5, -3));
  frame[1].whole = 2;
  OK(sigcall_signature_invoker(signature, &invoker));
  sigcall_invoke_frame(&invoker, SIGCALL_FN(mix), frame);
  CHECK(frame[0].real == mix(2, 2.5, -3));
  FAILS(sigcall_call_frame(signature, SIGCALL_FN(mix), (char *)frame + 1), VALUE, "not aligned to 8");
  sigcall_signature_free(signature);

  signature = prepare("Icu->Ii", builder);
  OK(sigcall_signature_invoker(signature, &invoker));
  sigcall_invoke_frame(&invoker, SIGCALL_FN(twice), frame);
  CHECK(frame[0].whole == 4);
  sigcall_signature_free(signature);

  signature = prepare("(Il Il Il)->(Il Il Il)", builder);
  frame[3].wide = 1, frame[4].wide = 2, frame[5].wide = 3;
  OK(sigcall_signature_invoker(signature, &invoker));
  sigcall_invoke_frame(&invoker, SIGCALL_FN(reverse), frame);
  CHECK(frame[0].wide == 3 && frame[1].wide == 2 && frame[2].wide == 1);
  sigcall_signature_free(signature);
}

void test_calls(const char *builder) {
  exact_sizes(builder);
  variadics(builder);
  frames(builder);

  // An `o` parameter is a pointer like any other.
  long stored = 0, *to = &stored, n = 9;
  sigcall_signature *signature = prepare("Ilo Il->", builder);
  OK(sigcall_call(signature, SIGCALL_FN(store), NULL, (void *[]){&to, &n}));
  CHECK(stored == 9);
  sigcall_signature_free(signature);

  int result;
  signature = prepare("->Ii", builder);
  OK(sigcall_call(signature, SIGCALL_FN(refuse), &result, NULL));
  sigcall_signature_free(signature);
  FAILS(sigcall_signature_parse(NULL, "Ii Isl->", &signature), SIGNATURE, "column 6");
  CHECK(result == -1 && errno == EDOM && signature == NULL);
}

void test_loading(void) {
  sigcall_library *libm, *process, *missing;
  sigcall_signature *signature, *other;
  sigcall_fn function;
  OK(sigcall_library_open("m", 0, &libm));
  OK(sigcall_library_function(libm, "pow", &function));
  FAILS(sigcall_library_function(libm, "no_such_symbol", &function), LOAD, "no_such_symbol");
  sigcall_library_free(libm);
  OK(sigcall_signature_parse_c(NULL, "double pow(double, double)", &signature));
  double x = 2, y = 10, power;
  OK(sigcall_call(signature, function, &power, (void *[]){&x, &y}));
  CHECK(power == 1024);
  FAILS(sigcall_signature_with_builder(signature, "turbo", &other), NOT_FOUND, "turbo");
  sigcall_signature_free(signature);

  void *address;
  OK(sigcall_library_process(&process));
  OK(sigcall_library_global(process, "stderr", &address));
  CHECK(*(FILE **)address == stderr);
  sigcall_library_free(process);

  errno = EDOM;
  FAILS(sigcall_library_open("no-such-library", SIGCALL_OPEN_LAZY, &missing), LOAD, "no-such-library");
  CHECK(missing == NULL && errno == EDOM);
  FAILS(sigcall_library_open("m", 64, &missing), VALUE, "0x40");
  FAILS(sigcall_signature_parse(NULL, "Ii\xff->", &signature), VALUE, "not UTF-8");
}

static size_t scaled_length(const char *text, struct rgb by, size_t plus) { return strlen(text) * by.g + plus; }

void test_bind(const char *builder) {
  sigcall_signature *signature = prepare("S (I3u I3u I3u) plus:Iu->Iu", builder), *left;
  sigcall_bound *bound, *again;
  char *text = strdup("four");
  void *by = at_page_end(&(struct rgb){1, 10, 1}, 3);
  OK(sigcall_bind(signature, SIGCALL_FN(scaled_length), (void *[]){&text, by, NULL}, &bound));
  free(text), free_at_page_end(by, 3), sigcall_signature_free(signature);
  CHECK(((size_t(*)(size_t))sigcall_bound_function(bound))(2) == 42);

  sigcall_signature_info info;
  OK(sigcall_bound_signature(bound, &left));
  OK(sigcall_signature_describe(left, &info));
  CHECK(strcmp(info.text, "plus:Iu->Iu") == 0);
  OK(sigcall_bind(left, sigcall_bound_function(bound), (void *[]){&(size_t){5}}, &again));
  CHECK(((size_t(*)(void))sigcall_bound_function(again))() == 45);
  sigcall_bound_free(again), sigcall_bound_free(bound), sigcall_signature_free(left);

  // A pointer is bound as it is, whatever its spelling.
  long stored = 0, *to = &stored;
  signature = prepare("Ilo Il->", builder);
  OK(sigcall_bind(signature, SIGCALL_FN(store), (void *[]){&to, NULL}, &bound));
  ((void (*)(long))sigcall_bound_function(bound))(7);
  CHECK(stored == 7);
  sigcall_bound_free(bound), sigcall_signature_free(signature);

  signature = prepare("Ii ... Nf I3->Nd", builder);
  OK(sigcall_bind(signature, SIGCALL_FN(tail_sum), (void *[]){&(int){1}, NULL, &(signed char){-4}}, &bound));
  CHECK(((double (*)(float))sigcall_bound_function(bound))(0.25f) == tail_sum(1, 0.25f, -4));
  sigcall_bound_free(bound), sigcall_signature_free(signature);
}
