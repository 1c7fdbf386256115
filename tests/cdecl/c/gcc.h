/* What only gcc takes, or takes in its own way. */
typedef _Float128 t_quad;
typedef _Complex _Float128 t_complex_quad;
typedef int t_lanes __attribute__((mode(V4SI)));
struct floats { char a; _Float32 b; _Float64 c; _Float32x d; char e; _Float64x f; _Complex _Float32 g; };
struct __attribute__((scalar_storage_order("big-endian"))) network { unsigned short version : 3, length : 13; int a[2]; };
#pragma scalar_storage_order big-endian
struct by_pragma { unsigned a : 4, b : 12; struct { unsigned char c : 1; } d; };
#pragma scalar_storage_order default
struct native_again { unsigned a : 4, b : 12; };
struct __attribute__((ms_struct)) microsoft { unsigned a : 5; _Bool b : 1; int c; };
enum wide { WIDE = 0x100000000, WIDER, NARROW = 1 };
enum signed_wide { MINUS = -1, PLUS = 0x80000000 };
enum top { TOP = 0xffffffffffffffff };
enum counting { FIRST = 0x80000000, SECOND, SIZE_WITHIN = sizeof(FIRST) };
#define SIZE_OF_WIDE sizeof(WIDE)
#define SIZE_OF_NARROW sizeof(NARROW)
#define SIZE_OF_PLUS sizeof(PLUS)
#define PAST_LONG_LONG (-9223372036854775808)
#define QUAD 1.1f128
#define THIRD (1.0L / 3)
enum __attribute__((mode(HI))) moded { MODED };
#pragma pack(4)
struct changes { char a;
#pragma pack(2)
  long long b; };
#pragma pack()
