// What the C tests share. Expected values come from the C compiler wherever it has one.
#include <sigcall.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : stop(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == SIGCALL_OK)
#define FAILS(call, status, words) CHECK((call) == SIGCALL_ERROR_##status && strstr(sigcall_error_message(), words))

static inline void stop(const char *file, int line, const char *condition) {
  fprintf(stderr, "%s:%d: %s\nthe last message: %s\n", file, line, condition, sigcall_error_message());
  abort();
}

// A prepared signature. `builder` may be NULL.
static inline sigcall_signature *prepare(const char *text, const char *builder) {
  sigcall_signature *any, *chosen;
  OK(sigcall_signature_parse(NULL, text, &any));
  if (!builder) return any;
  OK(sigcall_signature_with_builder(any, builder, &chosen));
  sigcall_signature_free(any);
  return chosen;
}

static inline size_t whole_pages(size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  return (size + page - 1) / page * page;
}

// A copy of `size` bytes, or zeros for NULL, where touching the next byte crashes.
static inline void *at_page_end(const void *bytes, size_t size) {
  char *start = mmap(NULL, whole_pages(size) + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(start != MAP_FAILED && mprotect(start + whole_pages(size), 1, PROT_NONE) == 0);
  char *copy = start + whole_pages(size) - size;
  return bytes ? memcpy(copy, bytes, size) : copy;
}

static inline void free_at_page_end(void *copy, size_t size) {
  CHECK(munmap((char *)copy + size - whole_pages(size), whole_pages(size) + 1) == 0);
}

void test_calls(const char *builder);
void test_callbacks(const char *builder);
void test_bind(const char *builder);
void test_loading(void);
void test_fields(void);
void test_declarations(void);
void test_null(void);
