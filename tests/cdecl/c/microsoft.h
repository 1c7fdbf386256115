/* Microsoft's spellings and rules. */
typedef unsigned __int64 t_qword;
typedef signed __int8 t_tiny;
typedef int(__stdcall *t_procedure)(__int16, __int32);
typedef __declspec(align(16)) int t_raised;
__declspec(align(32)) struct before { char a; };
struct __declspec(align(8)) within { char a; };
typedef __declspec(align(16)) struct { char a; } t_aligned;
struct member { char a; __declspec(align(8)) short b; __declspec(align(1)) int c; };
struct base { int x, y; };
typedef struct { char z; } t_mixin;
struct derived { char a; struct base; t_mixin; long b; };
enum always_int { HIGH = 0x80000000, NEXT };
enum __attribute__((packed)) not_packed { TINY };
__declspec(dllimport) __declspec(noreturn) void __cdecl leave(int *__ptr64 code);
#define QUAD_WORD 0xffffffffui64
#define LONG_IS_NARROW (-1L < 1u)
