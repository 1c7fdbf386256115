/* Every form of type. The tests give this text to the compiler and to sigcall, and compare. */
#include <stddef.h>
#include <stdint.h>
#include <stdbool.h>
#include <stdarg.h>

typedef long unsigned int long t_mixed;
typedef signed t_signed;
int typedef const t_late;
typedef char t_char, *t_chars, t_name[16], t_table[2][3], (*t_row)[5], *(*t_getter)(void);
typedef void (*(*t_signal)(int, void (*)(int)))(int);
typedef int t_function(int, ...);
typedef t_function *t_functions[4];
typedef const t_table t_const_table;
typedef const char *const volatile *t_strings;
typedef int((t_parenthesized));
typedef unsigned __int128 t_u128;
typedef __int128_t t_i128;
typedef long double t_long_double;
typedef _Float16 t_half;
typedef _Complex float t_complex_float;
typedef long double _Complex t_complex_long;
typedef int_fast8_t t_fast8;
typedef uint_least16_t t_least16;
typedef intmax_t t_max;
typedef wchar_t t_wide;
typedef va_list t_arguments;
typedef struct { bool flag; max_align_t most; va_list arguments; int_fast16_t a; uint_fast32_t b; } t_built_in;

typedef __typeof__(1 + 1L) t_sum;
typedef __typeof__((char)1 + (short)1) t_promoted;
typedef typeof(t_name) t_same;
typedef typeof(1 ? 1u : 1.0f) t_chosen;
typedef typeof("abc") t_literal;

typedef int t_byte __attribute__((mode(QI)));
typedef unsigned t_word __attribute__((__mode__(__word__)));
typedef int __attribute__((mode(TI))) t_tetra;
typedef float t_double __attribute__((mode(DF)));
typedef float t_four __attribute__((vector_size(16)));
typedef short __attribute__((vector_size(4 * sizeof(short)))) t_shorts, *t_shorts_pointer;
typedef long long t_loose __attribute__((aligned(2)));
typedef char t_strict __attribute__((aligned));

struct atomics { char a; _Atomic struct { char b[8]; } eight; char c; _Atomic(long) d; _Atomic short e; };
struct pointers { char a; int *__attribute__((aligned(32))) p; char b; int __attribute__((aligned(16))) *q, *r; };
struct alignments { char a; _Alignas(8) char b; _Alignas(double) char c, d; t_loose e; char f __attribute__((aligned(4), aligned(16))); };
struct __attribute__((packed)) before { char a; int b; };
struct after { char a; int b; } __attribute__((packed, aligned(2)));
__attribute__((packed)) struct ignored { char a; int b; };
typedef struct { char a; int b; } t_not_packed __attribute__((packed));
struct one_member { char a; int b __attribute__((packed)), c; };
struct nested { struct inner { int a; } b; enum { NESTED = 7 } c; struct declares_nothing { long d; }; char e; };
struct anonymous { int a; union { int b; struct { char c, d : 3; }; }; struct { double e; } f[2]; };
struct bits { unsigned a : 3, : 0, b : 9; long long c : 40; bool d : 1; int : 5; enum { LOW, HIGH } e : 2; ; };
struct flexible { short count; long items[]; };
struct zero { int a; char none[0]; };
struct empty {};
struct list { struct list *next; struct later *later; int (*compare)(struct list, struct list); };
struct later { struct list first; };
struct shadowing { int t_char; t_char t_name; };

#pragma pack(push, outer, 2)
struct two { char a; long long b; };
#pragma pack(push)
#pragma pack(1)
struct one { char a; long long b; };
#pragma pack(push, 4)
#pragma pack(pop, outer)
struct natural { char a; long long b; };

enum small { SMALL = 1 };
enum negative { NEGATIVE = -1, ZERO, ONE };
enum __attribute__((packed)) byte { BYTE = 255 };
enum __attribute__((packed)) signed_byte { SIGNED_BYTE = -128 };
enum half { HALF = -129 } __attribute__((packed));
enum full { FULL = 0xffffffff };
enum deprecated { OLD __attribute__((deprecated)) = 3, NEW, };

typedef union { int *number; const char *text; } t_either __attribute__((transparent_union));

struct afterwards;
struct afterwards early(struct afterwards);
struct afterwards { int a; };
extern int counter, table[], table[8];
extern const char *const names[];
int vague(), vague(int), vague();
int lengths(int n, int a[n], int b[static 4], int c[const], int d[][3], int f(void), int (t_char), int (named));
int formats(const char *restrict, va_list) __attribute__((format(printf, 1, 0), nonnull(1)));
static inline int twice(int x) { struct local { int y; } z = { x }; return z.y * 2 + '}' - "}"[0]; }
_Static_assert(sizeof(struct after) == 6, "six");
