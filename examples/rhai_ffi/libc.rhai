// Structs, outputs, variadics and a callback, with the C library alone.
let libc = open("c");

declare("typedef struct { int quot, rem; } div_t; div_t div(int, int);");
print(libc.div.invoke(17, 5));
print(libc.function("strtol", "S So Ii->Il").invoke("42 apples", 10));
libc.function("printf", "S ...->Ii").invoke("%s has %d moons\n", "Mars", 2);

include("time.h");
let date = alloc("struct tm");
date.tm_year = 100;
date.tm_mday = 60;
print(libc.function("timegm", "time_t (struct tm *)").invoke(date));
print(`day 60 of 2000 is ${date.tm_mday}/${date.tm_mon + 1}`);

let numbers = alloc("int [4]");
numbers.write([30, 10, 40, 20]);
let compare = callback("Iir Iir->Ii", |a, b| a - b);
libc.function("qsort", "Ip Iu Iu If->").invoke(numbers, 4, constant("sizeof(int)"), compare);
print(numbers.read());
