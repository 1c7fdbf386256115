// Loops in C that call through the shared library. Each one gives the sum of its results.
#include <sigcall.h>

// What a loop is told. libffi's part is prepared by the benchmark, with the libffi that sigcall bundles.
struct setup {
  const sigcall_signature *signature;
  sigcall_fn function;
  void *cif;
  void (*ffi_call)(void *cif, sigcall_fn function, void *result, void **arguments);
};

typedef struct { double x, y; } point;

int ints(int a, int b) { return a + b; }
double doubles(double a, double b) { return a * b; }
long mixed(void *p, int a, double x, long b) { return (p != 0) + a + (x > 0) + b; }
long eight(long a, long b, long c, long d, long e, long f, long g, long h) { return a + b + c + d + e + f + g + h; }
point points(point a, point b) { return (point){a.x + b.x, a.y + b.y}; }

// Every way stores all of its arguments for every call, as a runtime would.
#define LOOP(name, Result, number, prepare, call)  \
  long name(const struct setup *given, long count) { \
    const struct setup s = *given;                 \
    long sum = 0;                                  \
    prepare;                                       \
    for (long i = 0; i < count; i++) {             \
      Result r;                                    \
      call;                                        \
      sum += (long)(number);                       \
    }                                              \
    return sum;                                    \
  }

#define INVOKER sigcall_invoker invoker; sigcall_signature_invoker(s.signature, &invoker)
#define TYPE(Type, name, value) Type
#define VALUE(Type, name, value) value
#define ADDRESS(Type, name, value) &f.name
#define MEMBER(Type, name, value) _Alignas(8) Type name
#define STORE(Type, name, value) f.name = value
#define COMMA() ,
#define SEMICOLON() ;
#define FRAME(Result, EACH) struct { union { Result result; long room; }; EACH(MEMBER, SEMICOLON); } f
#define ARRAY(Result, EACH) FRAME(Result, EACH); void *array[] = {EACH(ADDRESS, COMMA)}

#define WAYS(name, Result, number, EACH)                                                                  \
  LOOP(name##_direct, Result, number, , r = ((Result(*)(EACH(TYPE, COMMA)))s.function)(EACH(VALUE, COMMA))) \
  LOOP(name##_invoke_frame, Result, number, INVOKER; FRAME(Result, EACH),                                 \
       EACH(STORE, SEMICOLON); sigcall_invoke_frame(&invoker, s.function, &f); r = f.result)              \
  LOOP(name##_invoke, Result, number, INVOKER; ARRAY(Result, EACH),                                       \
       EACH(STORE, SEMICOLON); sigcall_invoke(&invoker, s.function, &f.result, array); r = f.result)      \
  LOOP(name##_call_frame, Result, number, FRAME(Result, EACH),                                            \
       EACH(STORE, SEMICOLON); if (sigcall_call_frame(s.signature, s.function, &f)) break; r = f.result)  \
  LOOP(name##_call, Result, number, ARRAY(Result, EACH),                                                  \
       EACH(STORE, SEMICOLON); if (sigcall_call(s.signature, s.function, &f.result, array)) break; r = f.result) \
  LOOP(name##_ffi_call, Result, number, ARRAY(Result, EACH),                                              \
       EACH(STORE, SEMICOLON); s.ffi_call(s.cif, s.function, &f.result, array); r = f.result)

#define INTS(X, AND) X(int, a, i) AND() X(int, b, 2)
#define DOUBLES(X, AND) X(double, a, 1.5) AND() X(double, b, 2.0)
#define MIXED(X, AND) X(void *, p, (void *)given) AND() X(int, a, i) AND() X(double, x, 1.5) AND() X(long, b, 3)
#define EIGHT(X, AND)                                                                                     \
  X(long, a, i) AND() X(long, b, 2) AND() X(long, c, 3) AND() X(long, d, 4) AND() X(long, e, 5) AND()     \
  X(long, f, 6) AND() X(long, g, 7) AND() X(long, h, 8)
#define POINTS(X, AND) X(point, a, ((point){1, 2})) AND() X(point, b, ((point){3, 4}))

WAYS(ints, int, r, INTS)
WAYS(doubles, double, r, DOUBLES)
WAYS(mixed, long, r, MIXED)
WAYS(eight, long, r, EIGHT)
WAYS(points, point, r.y, POINTS)

sigcall_signature *prepare(const char *text) {
  sigcall_signature *signature;
  sigcall_signature_parse(NULL, text, &signature);
  return signature;
}

static int add_pointers(const sigcall_signature *signature, void *result, void **arguments, void *userdata) {
  *(int *)result = *(int *)arguments[0] + *(int *)arguments[1];
  return SIGCALL_OK;
}

static int add_frame(const sigcall_signature *signature, void *frame, void *userdata) {
  int *words = frame;
  words[0] = words[2] + words[4];
  return SIGCALL_OK;
}

void add_for_libffi(void *cif, void *result, void **arguments, void *userdata) {
  *(long *)result = *(int *)arguments[0] + *(int *)arguments[1];
}

// A callback that does what `ints` does, and is never freed.
sigcall_fn adder(const sigcall_signature *signature, bool on_frames) {
  sigcall_callback *callback;
  if (on_frames) {
    sigcall_callback_new_frame(signature, add_frame, NULL, NULL, &callback);
  } else {
    sigcall_callback_new(signature, add_pointers, NULL, NULL, &callback);
  }
  return sigcall_callback_function(callback);
}
