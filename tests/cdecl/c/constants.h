/* Constant expressions and macros. Every macro with no parameters here is a constant. */
#include <stddef.h>
struct point { char tag; int x, y; struct { short z[4]; } more; union { long u; }; };
extern struct point origin;
double measure(void);
enum { SELF = 4, HIDDEN = 1 };

#define DECIMAL 42
#define OCTAL 0755
#define HEX 0xFFu
#define BINARY 0b101
#define SUFFIXES (1ul + 1LLU + 1uLL)
#define HEX_IS_UNSIGNED (-0x80000000)
#define DECIMAL_IS_SIGNED (-2147483648)
#define COMPLEMENT (~0u)
#define COMPLEMENT_OF_NAME (~HEX)
#define MIXED_SIGNS (-1 < 1u)
#define WIDER_SIGNED (-1LL < 1u)
#define SIGN_BIT (1 << 31)
#define ARITHMETIC_SHIFT (-8 >> 1)
#define TRUNCATES (-7 / 2 * 10 + -7 % 2)
#define PRECEDENCE (1 | 2 ^ 3 & 4 == 4 << 1 + 2 * 3 > 5 - 4 - 3)
#define SHORT_CIRCUIT (0 && 1 / 0 || 1 || 1 / 0)
#define CHOICE (0 ? 1 / 0 : 1 ? -1 : 0u)
#define ELVIS (5 ?: 6)
#define NARROWED ((unsigned char)300 + (signed char)200 + (_Bool)256)
#define FROM_FLOAT ((int)-2.9 + (int)(0.1 + 0.2 == 0.3))
#define BIG ((__int128)1 << 100)
#define BIG_UNSIGNED ((unsigned __int128)-1 / 3)
#define CHARACTERS ('a' + '\n' + '\0' + '\x7f' + '\177' + '\'' + '"')
#define HIGH_CHARACTER '\xff'
#define FOUR_CHARACTERS 'RIFF'
#define WIDE_CHARACTERS (L'é' + u'\u20ac' + U'\U0001f600')
#define SIZES (sizeof(int[3][2]) + sizeof "abc" + sizeof origin.more + sizeof(measure()) + sizeof 'a')
#define MEMBER_SIZE sizeof(((struct point *)0)->more.z[1])
#define ALIGNMENTS (_Alignof(struct point) + __alignof__(char))
#define OFFSET offsetof(struct point, more.z[2])
#define OLD_OFFSET ((size_t)&((struct point *)0)->u)
#define SWAPPED (__builtin_constant_p(0x1234) ? __builtin_bswap16(0x1234) : 0)

#define DOUBLE 1.5e-3
#define SINGLE 0.1f
#define SINGLE_SUM (0.1f + 0.2f)
#define HEX_FLOAT 0x1.8p-1
#define POINTS (1. + .5)
#define ROUNDED_ONCE 16777217.000000001f
#define SMALLEST 4.9406564584124654e-324
#define FOREVER (-__builtin_inf())
#define NOT_A_NUMBER __builtin_nanf("")

#define TEXT "tab\t" "\x41\101 é \u00e9 /* no comment */"
#define WITH_NUL "a\0b"
#define FAILED ((void *)-1)
#define DESTRUCTOR ((void (*)(void *))1)
#define NOTHING NULL
#define STEPPED ((int *)16 + 2)

#define SELF SELF
#define HIDDEN (HIDDEN + 1)
#define USES_HIDDEN (HIDDEN * 10)
#define LOOSE 1 + 2
#define USES_LOOSE (LOOSE * 3)
#define FORWARD (DEFINED_LATER + 1)
#define DEFINED_LATER 9
#define REDEFINED 1
#define USES_REDEFINED REDEFINED
#undef REDEFINED
#define REDEFINED 2
#define PASTE(a, b) a##b
#define EXPAND_AND_PASTE(a, b) PASTE(a, b)
#define QUOTE(x) #x
#define EXPAND_AND_QUOTE(x) QUOTE(x)
#define FIRST_OF(first, ...) first
#define THIRD_OF(a, b, c, rest...) c
#define COUNT(...) THIRD_OF(0, ##__VA_ARGS__, 1, 0)
#define APPLY(f, x) f(x)
#define SQUARE(x) ((x) * (x))
#define PASTED PASTE(1, 0) + PASTE(, 5) + PASTE(7, ) + PASTE(DECI, MAL)
#define PASTED_SUFFIX (-EXPAND_AND_PASTE(DECIMAL, u))
#define QUOTED QUOTE(DECIMAL  +  "a\n"'\\') EXPAND_AND_QUOTE(DECIMAL.LOOSE)
#define VARIADIC (FIRST_OF(1) + FIRST_OF((2), 3, 4) + 10 * COUNT() + 100 * COUNT(x))
#define NESTED_CALLS APPLY(SQUARE, SQUARE(2 + 1))
#define CONTINUED (1 + /* a comment
    of two lines */ 2 + \
    3) // and another
#pragma push_macro("OCTAL")
#undef OCTAL
#define OCTAL 1
#pragma pop_macro("OCTAL")

typedef char t_expanded[LOOSE * 2][SQUARE(3)];
