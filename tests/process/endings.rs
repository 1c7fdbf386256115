//! What cannot be survived ends the process with a message.

use std::ffi::c_void;

use sigcall::{Builder, Callback, Function};

use crate::child::{assert_aborts, run};
use crate::common::{general_builders, load};

pub fn all() -> Vec<libtest_mimic::Trial> {
    crate::trials![
        a_failure_that_nobody_can_take_aborts,
        calling_a_dropped_callback_aborts,
        a_foreign_exception_aborts,
        pthread_exit_within_a_call_aborts,
        a_panic_in_an_error_handler_aborts,
        exit_within_a_callback_is_an_ordinary_exit,
        a_large_frame_does_not_jump_the_guard_page,
    ]
}

fn bare(address: *const c_void) {
    unsafe { std::mem::transmute::<*const c_void, extern "C" fn()>(address)() }
}

fn a_failure_that_nobody_can_take_aborts() {
    for options in general_builders().into_iter().map(|builder| Callback::options().builder(builder)) {
        assert_aborts("no luck", || bare(options.typed("->", || Err::<(), _>("no luck")).unwrap().leak()));
        let panics = || -> () { std::panic::resume_unwind(Box::new("boom")) };
        assert_aborts("panicked: boom", || bare(options.typed("->", panics).unwrap().leak()));
    }
}

fn calling_a_dropped_callback_aborts() {
    let dropped = Callback::typed("->", || ()).unwrap().address();
    assert_aborts("after it was dropped", || bare(dropped));
}

/// C++ throws by the same call of the unwinder.
fn a_foreign_exception_aborts() {
    let library = load(
        "#include <unwind.h>
         long throws(long a, ...) { static struct _Unwind_Exception e = { 0x474e5543432b2b00 }; return _Unwind_RaiseException(&e) + 1; }",
    );
    for library in general_builders().into_iter().map(|builder| library.with_builder(builder)) {
        let [small, large] = [1, 12].map(|count| library.function("throws", "Il ".repeat(count) + "->Il").unwrap());
        assert_aborts("C++ exception", || drop(unsafe { small.call(&[0.into()]) }));
        assert_aborts("C++ exception", || drop(unsafe { small.typed::<(i64,), i64>().unwrap().call((0,)) }));
        assert_aborts("C++ exception", || drop(unsafe { large.call_raw([0u64; 13].as_mut_ptr().cast()) }));
    }
}

fn pthread_exit_within_a_call_aborts() {
    let exit = Function::from_address(libc::pthread_exit as _, "Pz->").unwrap();
    assert_aborts("another unwind", || drop(std::thread::spawn(move || drop(unsafe { exit.call(&[]) })).join()));
}

fn a_panic_in_an_error_handler_aborts() {
    let options = Callback::options().on_error(|error| panic!("cannot handle {error}"));
    assert_aborts("cannot handle no luck", || bare(options.typed("->", || Err::<(), _>("no luck")).unwrap().leak()));
}

fn exit_within_a_callback_is_an_ordinary_exit() {
    let exits = Callback::typed("->", || -> () { std::process::exit(7) }).unwrap().function().unwrap();
    assert_eq!(run(|| drop(unsafe { exits.call(&[]) })).0.code(), Some(7));
}

fn a_large_frame_does_not_jump_the_guard_page() {
    let function = Function::from_address_with(libc::getpid as _, "([Il;32000])->Ii", &Builder::jit()).unwrap();
    // Rust reports an overflow only for a fault within the guard page.
    assert_aborts("overflowed its stack", move || {
        let small = std::thread::Builder::new().stack_size(128 << 10);
        _ = small.spawn(move || unsafe { function.call_raw(vec![0u64; 32_001].as_mut_ptr().cast()) }).unwrap().join();
    });
}
