//! What a call allocates.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use sigcall::Value;

use crate::library;

thread_local! {
    /// This thread's allocations, and how many of them have been freed.
    static COUNTS: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

struct Counting;

unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNTS.set((COUNTS.get().0 + 1, COUNTS.get().1));
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        COUNTS.set((COUNTS.get().0, COUNTS.get().1 + 1));
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn counts(signature: &str, arguments: &[Value]) -> (usize, usize) {
    let function = library("void ignore(void) {}").function("ignore", signature).unwrap();
    let mut outputs = Vec::<Value>::with_capacity(8);
    // The first call sets up what later ones share.
    for _ in 0..2 {
        COUNTS.set((0, 0));
        unsafe { function.invoke::<_, Value>(arguments, &mut outputs) }.unwrap();
        outputs.clear();
    }
    COUNTS.get()
}

#[test]
fn small_arguments_and_scalar_outputs_allocate_nothing() {
    let named = Value::record([("y", 1), ("x", 2)]);
    let arguments =
        ["lent".into(), "wide".into(), 1.5.into(), (1, 2.0).into(), named, [1, 2].into(), Value::Complex(1.0, 2.0)];
    assert_eq!(counts("S Sw Iio Ndr (Ii Nd) (x:Ii y:Ii) [Ii] Ndz->", &arguments), (0, 0));
}

#[test]
fn large_temporaries_are_all_freed() {
    let (long, many) = ("x".repeat(100_000), vec!["short"; 10_000]);
    let (allocated, freed) = counts("S [S] [I3u;?]o->", &[long.into(), many.into(), 50_000.into()]);
    assert!(allocated == freed && (3..20).contains(&allocated), "{allocated} allocated, {freed} freed");
}
