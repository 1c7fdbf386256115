//! Callbacks.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

#[path = "../common/mod.rs"]
mod common;

mod closures;
mod failures;
mod lifetimes;
mod misbehaviour;
mod threads;
mod userdata;

use std::sync::LazyLock;

use sigcall::callback::{CallbackOptions, mode};
use sigcall::{Callback, Library, LocalCallback, Result, Value};

static HELPERS: LazyLock<Library> = LazyLock::new(|| {
    common::load(
        "#include <pthread.h>
         int once(int (*f)(int), int x) { return f(x); }
         int thrice(int (*f)(int)) { int a = f(1), b = f(2); return a + b + f(3); }
         int last_seen; void observe(int (*f)(int)) { last_seen = f(1); }
         static int (*kept)(int);
         void keep(int (*f)(int)) { kept = f; }
         int fire(int x) { return kept(x); }
         int with_data(int (*f)(void *, int), void *data) { return f(data, 2); }
         static void *loop(void *f) { for (int i = 0; i < 100; i++) ((void (*)(void))f)(); return 0; }
         void fan_out(void (*f)(void)) { pthread_t t[2];
           for (int i = 0; i < 2; i++) pthread_create(&t[i], 0, loop, f);
           for (int i = 0; i < 2; i++) pthread_join(t[i], 0); }",
    )
});

/// Calls a function of [`HELPERS`].
fn c(name: &str, signature: &str, arguments: &[Value]) -> Result<Value<'static>> {
    unsafe { HELPERS.function(name, signature)?.call(arguments) }
}

fn once<'a>(callback: impl Into<Value<'a>>, x: i32) -> Result<i64> {
    Ok(c("once", "*(Ii->Ii) Ii->Ii", &[callback.into(), x.into()])?.as_i64().unwrap())
}

/// Calls an `Ii->Ii` callback with no call of ours around it.
fn bare(address: *const std::ffi::c_void, x: i32) -> i32 {
    unsafe { std::mem::transmute::<*const std::ffi::c_void, extern "C" fn(i32) -> i32>(address)(x) }
}

fn each_shared() -> impl Iterator<Item = CallbackOptions<'static, mode::Shared>> {
    common::general_builders().into_iter().map(|builder| Callback::options().builder(builder))
}

fn each_local() -> impl Iterator<Item = CallbackOptions<'static, mode::Local>> {
    common::general_builders().into_iter().map(|builder| LocalCallback::options().builder(builder))
}
