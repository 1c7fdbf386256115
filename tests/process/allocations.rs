use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sigcall::{Callback, Library, Value};

use crate::common::general_builders;

struct Counting;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
pub static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[track_caller]
fn without_allocating<T>(work: impl FnOnce() -> T) -> T {
    let before = ALLOCATIONS.load(Relaxed);
    let outcome = work();
    assert_eq!(ALLOCATIONS.load(Relaxed), before, "it allocated");
    outcome
}

pub fn all() -> Vec<libtest_mimic::Trial> {
    crate::trials![
        calls_with_scalars_and_short_strings_allocate_nothing,
        callbacks_with_scalars_and_strings_allocate_nothing
    ]
}

fn calls_with_scalars_and_short_strings_allocate_nothing() {
    for builder in general_builders() {
        let libc = unsafe { Library::open("c") }.unwrap().with_builder(builder);
        let [ldexp, strcmp, frexp] = [("ldexp", "Nd Ii->Nd"), ("strcmp", "S S->Ii"), ("frexp", "Nd Iio->Nd")]
            .map(|(name, signature)| libc.function(name, signature).unwrap());
        let typed = ldexp.typed::<(f64, i32), f64>().unwrap();
        without_allocating(|| unsafe {
            assert_eq!(ldexp.call(&[1.5.into(), 2.into()]).unwrap(), Value::Float(6.0));
            assert_eq!(ldexp.call(&[3.into(), 2.into()]).unwrap(), Value::Float(12.0));
            assert_eq!(typed.call((1.5, 2)).unwrap(), 6.0);
            assert_eq!(strcmp.call(&["a short string".into(), c"a short string".into()]).unwrap(), Value::Int(0));
            assert_eq!(frexp.call_with_outputs(&[8.0.into()]).unwrap().1, [Value::Int(4)]);
        });
    }
}

fn callbacks_with_scalars_and_strings_allocate_nothing() {
    for builder in general_builders() {
        let length =
            Callback::options().builder(builder).values("S Ii->Iu", |all| Ok(all[0].as_bytes().unwrap().len().into()));
        let length = length.unwrap().function().unwrap();
        let call = || unsafe { length.call(&["four".into(), 0.into()]) }.unwrap();
        // A thread's first callback registers the thread.
        assert_eq!([call(), without_allocating(call)], [4, 4].map(Value::from));
    }
}
