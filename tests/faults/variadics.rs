//! Calls with `...`.

use crate::{C, values};

#[test]
fn floats_and_narrow_integers_are_promoted() {
    let c = C::new(
        "double tail_sum(int n, ...) { va_list ap; va_start(ap, n);
           double d = va_arg(ap, double); int c = va_arg(ap, int); va_end(ap); return n + d + c; }",
    );
    c.gives("tail_sum", "Ii ... Nf I3->Nd", &values![1, 0.25, (-4)], -2.75);
    c.gives("tail_sum", "Ii ...->Nd", &values![1, 0.25f32, (-4i8)], -2.75);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn al_counts_the_vector_registers() {
    let c = C::new(r#"__asm__(".text; .globl get_al; get_al: movzbl %al, %eax; ret");"#);
    c.gives("get_al", "Ii ... Nd Ii Nd->Ii", &values![0, 1.0, 2, 3.0], 2);
    c.gives("get_al", "Ii ...->Ii", &values![0, 1.0, 2, 3.0], 2);
    c.gives("get_al", "Ii ...->Ii", &values![0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0], 8);
    c.gives("get_al", "Ii ...->Ii", &values![0], 0);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn win64_passes_an_extra_double_in_both_registers() {
    let c = C::new(
        "__attribute__((ms_abi)) double win_tail(int n, ...) {
           __builtin_ms_va_list ap; __builtin_ms_va_start(ap, n);
           double d = __builtin_va_arg(ap, double); __builtin_ms_va_end(ap); return n + d; }
         __attribute__((ms_abi)) double prototyped(int n, double d) { return n + d; }",
    );
    c.gives("win_tail", "%win64 Ii ... Nd->Nd", &values![1, 2.5], 3.5);
    c.gives("win_tail", "%win64 Ii ...->Nd", &values![1, 2.5], 3.5);
    c.gives("win_tail", "%win64 Ii I6u->Nd", &values![1, (2.5f64.to_bits())], 3.5);
    c.gives("prototyped", "%win64 Ii ... Nd->Nd", &values![1, 2.5], 3.5);
}
