//! Raw frames, and that generated frames behave like compiled ones.

use std::backtrace::Backtrace;
use std::sync::Mutex;

use sigcall::{Callback, Value};

use crate::common::{general_builders, load};
use crate::{each_builder, each_libc};

#[test]
fn a_frame_of_scalars_is_an_array_of_words() {
    for libc in each_libc() {
        let ldexp = libc.function("ldexp", "Nd Ii->Nd").unwrap();
        assert_eq!(Vec::from_iter(ldexp.shape().arguments().iter().map(|slot| slot.offset)), [8, 16]);
        let mut frame = [0, 1.5f64.to_bits(), 0xdead_beef_0000_0003, 77];
        unsafe { ldexp.call_raw(frame.as_mut_ptr().cast()) }.unwrap();
        assert_eq!(frame, [12f64.to_bits(), 1.5f64.to_bits(), 0xdead_beef_0000_0003, 77]);
    }
}

#[test]
fn a_frame_of_many_pages_is_passed_both_ways() {
    let library = load(
        "struct big { unsigned char bytes[200003]; };
         long ends(struct big b, int k) { return b.bytes[0] + b.bytes[200002] * k; }
         long pass(long (*f)(struct big, int)) { static struct big b = { { 5, [200002] = 6 } }; return f(b, 10); }",
    );
    let mut bytes = vec![0u8; 200_003];
    (bytes[0], bytes[200_002]) = (5, 6);
    for library in each_builder(&library) {
        let ends = library.function("ends", "([I3u;200003]) Ii->Il").unwrap();
        let big = Value::list([&bytes[..]]);
        assert_eq!(unsafe { ends.call(&[big.clone(), 10.into()]) }.unwrap(), 65.into());
        assert_eq!(unsafe { ends.bind(&[Some(big), None]).unwrap().call(&[10.into()]) }.unwrap(), 65.into());
        let forward = ends.clone();
        let callback = Callback::new(ends.signature(), move |arguments| unsafe { forward.call(arguments) }).unwrap();
        assert_eq!(unsafe { library.function("pass", "If->Il").unwrap().call(&[callback.into()]) }.unwrap(), 65.into());
    }
}

#[test]
fn the_x87_stack_stays_balanced() {
    let library = load(
        "long double _Complex both(long double x) { return x + 2 * x * 1.0iL; }
         double sum(long double _Complex (*f)(long double)) {
           long double total = 0;
           for (int i = 0; i < 20; i++) { long double _Complex z = f(i); total += __real__ z + 100 * __imag__ z; }
           return total; }",
    );
    for (library, builder) in each_builder(&library).into_iter().zip(general_builders()) {
        let both = library.function("both", "Nld->Nldz").unwrap();
        let callback =
            Callback::options().builder(builder).values("Nld->Nldz", move |x| unsafe { both.call(x) }).unwrap();
        assert_eq!(
            unsafe { library.function("sum", "If->Nd").unwrap().call(&[callback.into()]) }.unwrap(),
            38190.0.into()
        );
    }
}

#[test]
fn the_stack_is_aligned_at_every_call() {
    let library = load("long misalignment(void) { return (long)__builtin_frame_address(0) % 16; }");
    for (library, count) in each_builder(&library).iter().flat_map(|library| (0..20).map(move |count| (library, count)))
    {
        let function = library.function("misalignment", "Il ".repeat(count) + "->Il").unwrap();
        assert_eq!(unsafe { function.call(&vec![0.into(); count]) }.unwrap(), 0.into());
        let bound = function.bind(&Vec::from_iter((0..count).map(|nth| (nth % 3 == 0).then(|| 0.into())))).unwrap();
        assert_eq!(unsafe { bound.call(&vec![0.into(); count - count.div_ceil(3)]) }.unwrap(), 0.into());
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_win64_callback_keeps_the_registers_that_system_v_does_not() {
    const SIGNATURE: &str = "%win64 ([Il;40])->Il";
    let vectors = |template: &str| (6..16).map(|n| template.replace('#', &n.to_string())).collect::<String>();
    let library = load(&format!(
        r#"__asm__(".intel_syntax noprefix; .text; .globl changed; changed: push rbx; sub rsp, 368; mov rax, rdi;"
           "mov ebx, 0x5a5a; mov rsi, rbx; mov rdi, rbx; {} lea rcx, [rsp + 32]; call rax;"
           "xor rsi, rbx; xor rdi, rbx; or rsi, rdi; {} mov rax, rsi; add rsp, 368; pop rbx; ret; .att_syntax");
           __attribute__((ms_abi)) long inner(long k, void *big) {{ return k; }}"#,
        vectors("movq xmm#, rbx;"),
        vectors("movq rax, xmm#; xor rax, rbx; or rsi, rax;"),
    ));
    for (library, builder) in each_builder(&library).into_iter().zip(general_builders()) {
        let clobber = |_: &mut sigcall::callback::Frame| {
            unsafe {
                std::arch::asm!(
                    "xor esi, esi; xor edi, edi; xorps xmm6, xmm6; xorps xmm15, xmm15",
                    clobber_abi("sysv64")
                )
            };
            Ok(())
        };
        let callback = Callback::options().builder(builder).raw(SIGNATURE, clobber).unwrap();
        let inner = library.function("inner", "%win64 Il Il Il Il ([Il;40])->Il").unwrap();
        let bound = inner.bind(&[Some(1.into()), Some(1.into()), Some(1.into()), Some(1.into()), None]).unwrap();
        for function in [Value::from(callback), bound.into()] {
            assert_eq!(unsafe { library.function("changed", "If->Il").unwrap().call(&[function]) }.unwrap(), 0.into());
        }
    }
}

#[test]
fn a_backtrace_from_a_callback_reaches_the_rust_caller() {
    #[inline(never)]
    fn the_outermost_caller(function: &sigcall::Function) {
        std::hint::black_box(unsafe { function.call(&vec![0.into(); 9]) }.unwrap());
    }

    static TRACE: Mutex<String> = Mutex::new(String::new());
    let library = load("long apply(long (*f)(long), ...) { return f(1) + 1; }");
    for (library, builder) in each_builder(&library).into_iter().zip(general_builders()) {
        let trace = Callback::options().builder(builder).values("Il->Il", |_| {
            *TRACE.lock().unwrap() = Backtrace::force_capture().to_string();
            Ok(0.into())
        });
        let apply = library.function("apply", format!("If ... {}->Il", "Il ".repeat(9))).unwrap();
        the_outermost_caller(&apply.bind(&[vec![Some(trace.unwrap().into())], vec![None; 9]].concat()).unwrap());
        assert!(TRACE.lock().unwrap().contains("the_outermost_caller"), "{}", TRACE.lock().unwrap());
    }
}

#[test]
fn a_library_may_use_longjmp_within_itself() {
    let library = load(
        "#include <setjmp.h>
         static __attribute__((noinline)) void bail(jmp_buf to, int n) { longjmp(to, n); }
         int guarded(int (*f)(int)) { jmp_buf here; int n = setjmp(here); if (n < 5) bail(here, f(n)); return n; }",
    );
    for library in each_builder(&library) {
        let next = Callback::typed("Ii->Ii", |n: i32| n + 2).unwrap();
        assert_eq!(unsafe { library.function("guarded", "If->Ii").unwrap().call(&[next.into()]) }.unwrap(), 6.into());
    }
}
