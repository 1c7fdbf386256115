/* What the wide table calls, and the loops that call its callbacks. They do almost nothing, so that the call shows. */
#include <stdarg.h>
#include <string.h>

typedef struct { float x, y, z; } Vector;
typedef struct { unsigned char r, g, b, a; } Colour;
typedef struct { int id; Vector at; double mass; } Body;
typedef struct { double re, im; } Pair;

static char long_text[1000001];
void fill_long_text(void) { memset(long_text, 'x', sizeof long_text - 1); }

int letter(const char *text, int index) { return text[index]; }
const char *label(int is_long) { return is_long ? long_text : "8 bytes."; }
int bump(long *counter, int step) { *counter += step; return 0; }
int bounds(double x, double *low, double *high) { *low = x - 1; *high = x + 1; return 0; }
int locate(int id, Vector *at) { *at = (Vector){ id, 2, 3 }; return 0; }
float paint(Vector at, Colour colour) { return at.x + colour.a; }
double weigh(Body body) { return body.mass + body.at.z; }
Vector lift(Vector at, float by) { at.z += by; return at; }
long mix(long a, double b, int c) { return a + b + c; }

/* `kinds` has a letter for each extra argument. */
long tally(const char *kinds, ...) {
  va_list rest;
  long sum = 0;
  va_start(rest, kinds);
  for (; *kinds; kinds++)
    sum += *kinds == 'l' ? va_arg(rest, long) : *kinds == 'd' ? (long)va_arg(rest, double) : *va_arg(rest, char *);
  va_end(rest);
  return sum;
}

#define CALLBACK(name, result, params, body, use) \
  result name params { return body; } \
  long name##_loop(result (*f) params, long n, void *data) { \
    long sum = 0; \
    for (int i = 0; i < n; i++) sum += use; \
    return sum; \
  }

static const int seven = 7;
CALLBACK(on_line, int, (const char *text, int n), strlen(text) + n, f("a line of a log", i))
CALLBACK(on_pair, Pair, (Pair z), ((Pair){ z.im, z.re }), f((Pair){ 1, i }).re)
CALLBACK(compare, int, (const int *a, const int *b), *a - *b, f(&i, &seven))
CALLBACK(on_event, int, (void *user, int n), *(int *)user + n, f(data, i))
CALLBACK(on_tick, int, (int a, double b), a + (int)b, f(i, 2.5))
