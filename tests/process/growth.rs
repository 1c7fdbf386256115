//! Memory and mappings stay flat. `SIGCALL_SOAK` sets how many operations the mixed test does.

use std::sync::atomic::Ordering::Relaxed;

use sigcall::{Callback, Function, Library, LocalCallback, Userdata, Value};

use crate::allocations::LIVE_BYTES;
use crate::common::general_builders;

pub fn all() -> Vec<libtest_mimic::Trial> {
    crate::trials![
        bound_functions_leave_nothing,
        new_shapes_leave_nothing,
        threads_leave_nothing,
        thread_destructors_leave_nothing,
        mixed_work_on_eight_threads_leaves_nothing
    ]
}

/// Rust's heap, C's heap, and the number of our code mappings.
fn usage() -> [usize; 3] {
    let code = std::fs::read_to_string("/proc/self/maps").unwrap().matches("memfd:sigcall").count();
    [LIVE_BYTES.load(Relaxed), unsafe { libc::mallinfo2() }.uordblks, code]
}

/// Runs a little of `work` to fill the caches, and then asserts that `count` more add nothing.
#[track_caller]
fn assert_flat(count: usize, work: impl Fn(std::ops::Range<usize>)) {
    work(0..count / 10);
    let before = usage();
    work(count / 10..count / 10 + count);
    let (after, slack) = (usage(), [16 << 10, 128 << 10, 4]);
    assert!((0..3).all(|at| after[at] <= before[at] + slack[at]), "from {before:?} to {after:?}");
}

fn libc() -> Library {
    unsafe { Library::open("c") }.unwrap()
}

fn bound_functions_leave_nothing() {
    let strncmp = libc().function("strncmp", "S S Iu->Ii").unwrap();
    assert_flat(100_000, |range| {
        range.for_each(|n| drop(strncmp.bind(&[Some("text".into()), None, Some(n.into())]).unwrap()))
    });
}

fn shape(number: usize) -> String {
    let element = |place: usize| ["I3", "Isu", "Ii", "Il", "Nf", "Nd", "(Nd Ii)", "S"][number >> (3 * place) & 7];
    Vec::from_iter((0..7).map(element)).join(" ") + "->Ii"
}

fn new_shapes_leave_nothing() {
    assert_flat(10_000, |range| {
        for signature in range.map(shape) {
            Function::from_address(libc::abs as _, &signature).unwrap();
            Callback::raw(&signature, |_| Ok(())).unwrap();
        }
    });
}

fn threads_leave_nothing() {
    let function = Callback::typed("->", || ()).unwrap().function().unwrap();
    let call = || std::thread::scope(|scope| scope.spawn(|| unsafe { function.call(&[]) }).join().unwrap());
    assert_flat(1000, |range| range.for_each(|_| assert!(call().unwrap().is_void())));
}

fn thread_destructors_leave_nothing() {
    let (destructor, mut key) = (Callback::typed("Ip->", |_: *mut u8| ()).unwrap(), 0);
    let address = unsafe { std::mem::transmute::<*const _, unsafe extern "C" fn(_)>(destructor.address()) };
    assert_eq!(unsafe { libc::pthread_key_create(&mut key, Some(address)) }, 0);
    let set = move || unsafe { libc::pthread_setspecific(key, std::ptr::dangling()) };
    assert_flat(500, |range| range.for_each(|_| assert_eq!(std::thread::spawn(set).join().unwrap(), 0)));
}

fn mixed_work_on_eight_threads_leaves_nothing() {
    let count = std::env::var("SIGCALL_SOAK").map_or(80_000, |count| count.parse().unwrap());
    let setups: Vec<_> =
        general_builders().into_iter().map(|builder| (libc().with_builder(builder.clone()), builder)).collect();
    let setups: Vec<_> =
        setups.iter().map(|(libc, builder)| (libc.function("strdup", "Scm->Scm").unwrap(), builder)).collect();
    let operation = |n: usize| unsafe {
        let (strdup, builder) = &setups[n / 7 % setups.len()];
        let (shared, local) =
            (Callback::options().builder((*builder).clone()), LocalCallback::options().builder((*builder).clone()));
        match n % 7 {
            0 => assert_eq!(strdup.call(&["copy".into()]).unwrap(), "copy".into()),
            1 => assert!(strdup.call(&["a\0b".into()]).is_err()),
            2 => assert_eq!(strdup.bind(&[Some("bound".into())]).unwrap().call(&[]).unwrap(), "bound".into()),
            3 => {
                let add = shared.typed("Iu Iu->Iu", move |a: usize, b: usize| a + b + n).unwrap();
                assert_eq!(add.bind(&[Some(1.into()), None]).unwrap().call(&[2.into()]).unwrap(), (n + 3).into());
            }
            4 => assert!(local.values("->Ii", |_| Ok(Value::Null)).unwrap().function().unwrap().call(&[]).is_err()),
            5 => {
                let read = shared.typed("Pu->Iu", |data: Userdata<usize>| *data).unwrap();
                assert_eq!(read.function().unwrap().call(&[(&read.userdata(n)).into()]).unwrap(), n.into());
            }
            _ => drop(Function::from_address_with(libc::abs as _, shape(n), builder).unwrap()),
        }
    };
    assert_flat(count, |range| {
        std::thread::scope(|scope| {
            let share = |thread| range.clone().skip(thread).step_by(8);
            let threads: Vec<_> = (0..8).map(share).map(|share| scope.spawn(|| share.for_each(operation))).collect();
            threads.into_iter().for_each(|thread| thread.join().unwrap());
        });
    });
}
