/* Follows plans, read from standard input, to call functions that were compiled for another system.
   For each case it prints what the compiler's own call delivered, and then what the plan did. */
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROW_SIZE = 4096, STACK = 16384 };
enum place { INT, VECTOR, ON_STACK };
enum how { BYTES, SIGNED, UNSIGNED, INDIRECT };

struct move { uint32_t argument, offset, size, place, number, how, copy; };
struct registers { uint64_t ints[16]; unsigned char vectors[8][16]; };

/* Loads the registers, calls `function` with `stack` as its stack pointer, and stores the registers again. */
void enter(struct registers *registers, const void *function, void *stack);
#ifdef __aarch64__
__asm__(".text; enter: stp x29, x30, [sp, -32]!; mov x29, sp; str x19, [sp, 16]\n"
        "mov x19, x0; mov x16, x1; mov sp, x2\n"
        "ldp x0, x1, [x19]; ldp x2, x3, [x19, 16]; ldp x4, x5, [x19, 32]; ldp x6, x7, [x19, 48]; ldr x8, [x19, 64]\n"
        "ldp q0, q1, [x19, 128]; ldp q2, q3, [x19, 160]; ldp q4, q5, [x19, 192]; ldp q6, q7, [x19, 224]\n"
        "blr x16\n"
        "stp x0, x1, [x19]; stp q0, q1, [x19, 128]; stp q2, q3, [x19, 160]\n"
        "mov sp, x29; ldr x19, [sp, 16]; ldp x29, x30, [sp], 32; ret");
enum { FIRST_ARGUMENT = 0 };
#else
__asm__(".text; enter: push %rbp; mov %rsp, %rbp; mov %rdx, %rsp\n"
        "mov 8(%rdi), %rcx; mov 16(%rdi), %rdx; mov 64(%rdi), %r8; mov 72(%rdi), %r9\n"
        "movups 128(%rdi), %xmm0; movups 144(%rdi), %xmm1; movups 160(%rdi), %xmm2; movups 176(%rdi), %xmm3\n"
        "call *%rsi\n"
        "mov %rax, (%rdi); movups %xmm0, 128(%rdi); leave; ret");
enum { FIRST_ARGUMENT = 1 };
__attribute__((ms_abi)) void *windows_memcpy(void *to, const void *from, size_t size) { return memcpy(to, from, size); }
#endif

extern const void *const table[];
static struct registers registers;
static _Alignas(4096) unsigned char memory[1 << 20], result[ROW_SIZE];
static unsigned char *const stack = memory + sizeof memory - STACK;

/* Where clang's caller and its `va_arg` disagree, even its own call can crash. */
static sigjmp_buf recovery;
static void crashed(int signal) { siglongjmp(recovery, signal); }

static uint32_t word(void) {
  uint32_t value;
  if (fread(&value, sizeof value, 1, stdin) != 1) exit(0);
  return value;
}

static void print(const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) printf("%02x", ((const unsigned char *)bytes)[i]);
  putchar('\n');
}

static unsigned char *place_of(const struct move *move) {
  if (move->place == ON_STACK) return stack + move->number;
  return move->place == INT ? (unsigned char *)&registers.ints[move->number] : registers.vectors[move->number];
}

static void pass(const struct move *move, const unsigned char *value) {
  unsigned char *to = place_of(move);
  if (move->how == INDIRECT) {
    void *copy = memcpy(stack + move->copy, value, move->size);
    memcpy(to, &copy, sizeof copy);
    return;
  }
  if (move->how != BYTES) memset(to, move->how == SIGNED && value[move->size - 1] > 127 ? 255 : 0, 8);
  memcpy(to, value + move->offset, move->size);
}

int main(void) {
  unsigned char (*seen)[ROW_SIZE] = (void *)table[0];
  int *flaws = (int *)table[1];
  uint32_t result_row = word();
  signal(SIGSEGV, crashed);
  for (const void *const *entry = table + 4;;) {
    uint32_t arguments = word(), elements = word(), passed = word(), moves = word();
    struct move plan[moves + 1];
    if (fread(plan, sizeof *plan, moves, stdin) != moves) return 1;
    const void *const *constants = entry + 4;
    for (uint32_t i = 0; i < elements; i++) print(constants[3 * i], (size_t)constants[3 * i + 1]);
    for (volatile int ours = 0; ours < 2; ours++) {
      *flaws = 0;
      memset(&registers, 0xa5, sizeof registers);
      memset(stack, 0xa5, STACK);
      memset(result, 0xa5, sizeof result);
      memset(seen, 0xa5, ROW_SIZE * arguments);
      if (sigsetjmp(recovery, 1)) {
        *flaws = 8;
      } else if (ours) {
        for (struct move *move = plan; move < plan + passed; move++) pass(move, constants[3 * move->argument]);
        int in_memory = moves > passed && plan[passed].how == INDIRECT;
        if (in_memory) registers.ints[plan[passed].number] = (uintptr_t)result;
        enter(&registers, entry[0], stack);
        for (struct move *move = plan + passed; !in_memory && move < plan + moves; move++)
          memcpy(result + move->offset, place_of(move), move->size);
        memcpy(seen[result_row], result, sizeof result);
      } else {
        registers.ints[FIRST_ARGUMENT] = (uintptr_t)entry[0];
        enter(&registers, entry[1], stack);
      }
      for (uint32_t i = 0; i < elements; i++) print(seen[i < arguments ? i : result_row], (size_t)constants[3 * i + 1]);
      print(flaws, 1);
    }
    fflush(stdout);
    entry = constants + 3 * elements;
  }
}
