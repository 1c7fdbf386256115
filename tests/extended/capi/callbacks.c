#include <pthread.h>
#include <stdatomic.h>

#include "check.h"

struct state {
  atomic_int calls;
  int released;
  char message[100];
  sigcall_callback *self;
};

#define HANDLER(name) \
  static int name(const sigcall_signature *signature, void *result, void **arguments, void *userdata)

static int thrice(int (*f)(int)) {
  int a = f(1), b = f(2);
  return a + b + f(3);
}

static void release(void *state) { ((struct state *)state)->released++; }

static void remember(const char *message, void *state) {
  snprintf(((struct state *)state)->message, sizeof((struct state *)state)->message, "%s", message);
}

HANDLER(compare) {
  ((struct state *)userdata)->calls++;
  *(int *)result = **(int **)arguments[0] - **(int **)arguments[1];
  return SIGCALL_OK;
}

// Fails for 2.
HANDLER(picky) {
  int n = *(int *)arguments[0];
  *(int *)result = n * n;
  return n == 2 ? sigcall_fail("no twos") : SIGCALL_OK;
}

HANDLER(mute) { return SIGCALL_ERROR_CALLBACK; }

HANDLER(square_and_leave) {
  struct state *state = userdata;
  int n = *(int *)arguments[0];
  if (n == 1) sigcall_callback_free(state->self);
  CHECK(state->released == 0);
  *(int *)result = n * n;
  return SIGCALL_OK;
}

// Its frame has the `long double` at an offset that is no multiple of 16.
HANDLER(awkward) {
  CHECK((uintptr_t)arguments[1] % _Alignof(long double) == 0);
  *(long double *)result =
      *(char *)arguments[0] + *(long double *)arguments[1] + *(float *)arguments[2] + *(short *)arguments[3];
  return SIGCALL_OK;
}

// Passes on the failure of a call of its own.
HANDLER(nested) { return sigcall_call(signature, *(sigcall_fn *)userdata, result, arguments); }

static int count_in_frame(const sigcall_signature *signature, void *frame, void *userdata) {
  sigcall_signature_info info;
  OK(sigcall_signature_describe(signature, &info));
  *(int *)frame = ((struct state *)userdata)->calls += *(int *)((char *)frame + info.offsets[0]);
  return SIGCALL_OK;
}

static void *call_often(void *function) {
  for (int i = 0; i < 100; i++) (*(int (**)(int))function)(2);
  return NULL;
}

static sigcall_callback *make(const char *text, const char *builder, sigcall_handler handler, void *userdata,
                              const sigcall_callback_options *options) {
  sigcall_signature *signature = prepare(text, builder);
  sigcall_callback *callback;
  OK(sigcall_callback_new(signature, handler, userdata, options, &callback));
  sigcall_signature_free(signature);
  return callback;
}

static void failures(const char *builder) {
  struct state state = {0};
  sigcall_signature *outer = prepare("If->Ii", builder);
  sigcall_callback_options options = {.fallback = &(int){100}, .on_error = remember};
  sigcall_callback *callback = make("Ii->Ii", builder, picky, &state, &options);
  sigcall_fn function = sigcall_callback_function(callback);
  int sum;
  FAILS(sigcall_call(outer, SIGCALL_FN(thrice), &sum, (void *[]){&function}), CALLBACK, "no twos");
  CHECK(sum == 1 + 100 + 9 && !state.message[0]);
  union { int sum; sigcall_fn function; } frame[2] = {{0}, {.function = function}};
  FAILS(sigcall_call_frame(outer, SIGCALL_FN(thrice), frame), CALLBACK, "no twos");

  // Neither a direct call nor an invoker can return it.
  CHECK(thrice((int (*)(int))function) == 110 && strcmp(state.message, "no twos") == 0);
  sigcall_invoker invoker;
  OK(sigcall_signature_invoker(outer, &invoker));
  state.message[0] = 0;
  sigcall_invoke(&invoker, SIGCALL_FN(thrice), &sum, (void *[]){&function});
  CHECK(sum == 110 && strcmp(state.message, "no twos") == 0);

  sigcall_callback *around = make("Ii->Ii", builder, nested, &function, NULL);
  sigcall_fn other = sigcall_callback_function(around);
  FAILS(sigcall_call(outer, SIGCALL_FN(thrice), &sum, (void *[]){&other}), CALLBACK, "no twos");
  CHECK(sum == 1 + 0 + 9);
  sigcall_callback_free(around), sigcall_callback_free(callback);

  // An earlier message is not taken for this handler's own.
  callback = make("Ii->Ii", builder, mute, NULL, NULL);
  function = sigcall_callback_function(callback);
  FAILS(sigcall_call(outer, SIGCALL_FN(thrice), &sum, (void *[]){&function}), CALLBACK, "returned 8 (and 2 more");
  sigcall_callback_free(callback);

  state.self = make("Ii->Ii", builder, square_and_leave, &state, &(sigcall_callback_options){.release = release});
  function = sigcall_callback_function(state.self);
  OK(sigcall_call(outer, SIGCALL_FN(thrice), &sum, (void *[]){&function}));
  CHECK(sum == 14 && state.released == 1);
  sigcall_signature_free(outer);

  sigcall_signature *open = prepare("S ...->Ii", builder);
  options = (sigcall_callback_options){.release = release};
  FAILS(sigcall_callback_new(open, mute, &state, &options, &callback), SIGNATURE, "open `...`");
  CHECK(state.released == 1);
  sigcall_signature_free(open);
}

void test_callbacks(const char *builder) {
  struct state state = {0};
  int numbers[] = {3, 1, 2};
  sigcall_callback_options options = {.release = release};
  sigcall_callback *callback = make("Ip Ip->Ii", builder, compare, &state, &options);
  qsort(numbers, 3, sizeof(int), (int (*)(const void *, const void *))sigcall_callback_function(callback));
  CHECK(numbers[0] == 1 && numbers[1] == 2 && numbers[2] == 3 && state.calls >= 2 && state.released == 0);
  sigcall_callback_free(callback);
  CHECK(state.released == 1);

  callback = make("Ic Nld ... Nf Is->Nld", builder, awkward, NULL, NULL);
  CHECK(((long double (*)(char, long double, ...))sigcall_callback_function(callback))(1, 20, 0.5f, (short)-3) == 18.5);
  sigcall_callback_free(callback);

  sigcall_signature *signature = prepare("Ii->Ii", builder);
  OK(sigcall_callback_new_frame(signature, count_in_frame, &state, NULL, &callback));
  sigcall_signature_free(signature);
  int (*function)(int) = (int (*)(int))sigcall_callback_function(callback);
  pthread_t threads[2];
  state.calls = 0;
  for (int i = 0; i < 2; i++) CHECK(pthread_create(&threads[i], NULL, call_often, &function) == 0);
  for (int i = 0; i < 2; i++) CHECK(pthread_join(threads[i], NULL) == 0);
  CHECK(function(1) == 401);
  sigcall_callback_free(callback);

  failures(builder);
}
