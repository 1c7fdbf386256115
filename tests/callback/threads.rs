use std::cell::Cell;
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::channel;
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use sigcall::{Callback, CallbackQueue, ErrorKind, Library, LocalCallback, Userdata, Value};

use crate::common::assert_error;
use crate::{bare, c, each_local, each_shared, once};

#[test]
fn threads_that_c_made_can_call_back() {
    for options in each_shared() {
        let hits = Arc::new(AtomicUsize::new(0));
        let counter = hits.clone();
        c("fan_out", "If->", &[options.typed("->", move || _ = counter.fetch_add(1, Relaxed)).unwrap().into()])
            .unwrap();
        assert_eq!(hits.load(Relaxed), 200);
    }
}

#[test]
fn a_closure_starts_a_pthread() {
    let libc = unsafe { Library::open("c") }.unwrap();
    let (create, join) = (
        libc.function("pthread_create", "Iluo Pz *(Pu->Ip) Pu->Ii").unwrap(),
        libc.function("pthread_join", "Ilu Ipo->Ii").unwrap(),
    );
    for options in each_shared() {
        let start = options.typed("Pu->Ip", |n: Userdata<usize>| (*n + 1) as *const c_void).unwrap();
        let data = start.userdata(41usize);
        let (_, [thread]) = unsafe { create.call_with_outputs(&[(&start).into(), (&data).into()]) }.unwrap();
        assert_eq!(unsafe { join.call_with_outputs(&[thread]) }.unwrap(), (0.into(), [Value::Pointer(42)]));
    }
}

#[test]
fn a_callback_outlives_a_drop_on_another_thread() {
    for options in each_shared() {
        let steps = Arc::new(Barrier::new(2));
        let (inside, text) = (steps.clone(), "still here".to_owned());
        let callback =
            options.typed("Ii->Ii", move |_: i32| (inside.wait(), inside.wait(), text.len() as i32).2).unwrap();
        let address = callback.address() as usize;
        let runner = thread::spawn(move || bare(address as _, 0));
        steps.wait();
        drop(callback);
        assert_eq!(Arc::strong_count(&steps), 2);
        steps.wait();
        assert_eq!(runner.join().unwrap(), 10);
        // Another test's thread may be the one that frees it.
        while Arc::strong_count(&steps) > 1 {
            thread::yield_now();
        }
    }
}

#[test]
fn a_local_closure_is_neither_run_nor_dropped_elsewhere() {
    for options in each_local() {
        let counted = Rc::new(());
        let held = counted.clone();
        let function = options.typed("->Iu", move || Rc::strong_count(&held)).unwrap().function().unwrap();
        thread::spawn(move || assert_error(unsafe { function.call(&[]) }, ErrorKind::Callback, &["another thread"]))
            .join()
            .unwrap();
        assert_eq!(Rc::strong_count(&counted), 2);
        drop(Callback::typed("->", || ()));
        assert_eq!(Rc::strong_count(&counted), 1);
    }
}

#[test]
fn queued_calls_run_on_the_owners_thread() {
    for options in each_local() {
        let (queue, hits, owner) = (CallbackQueue::new(), Rc::new(Cell::new(0)), thread::current().id());
        let counter = hits.clone();
        let hit = options
            .queued(&queue)
            .typed("->", move || counter.set(counter.get() + i32::from(thread::current().id() == owner)))
            .unwrap();
        let hit = Value::from(&hit);
        queue.run_while(|| c("fan_out", "If->", &[hit])).unwrap();
        assert_eq!(hits.get(), 200);
    }
}

#[test]
fn a_queued_caller_gets_the_result_or_the_error() {
    let (woken, wakes) = channel();
    let queue = CallbackQueue::with_waker(move || _ = woken.send(()));
    let half = LocalCallback::options()
        .queued(&queue)
        .typed("Ii->Ii", |n: i32| if n % 2 == 0 { Ok(n / 2) } else { Err("odd") })
        .unwrap();
    assert_eq!((once(&half, 4).unwrap(), queue.wait(Duration::ZERO)), (2, 0));
    let address = half.address() as usize;
    let caller =
        thread::spawn(move || [8, 7, 6].map(|n| once(Value::Pointer(address), n).map_err(|error| error.to_string())));
    let mut served = 0;
    while served < 3 {
        served += queue.wait(Duration::from_secs(60));
    }
    assert_eq!(caller.join().unwrap(), [Ok(4), Err("odd".to_owned()), Ok(3)]);

    assert_eq!(wakes.try_iter().count(), 3);
    let waiting = thread::spawn(move || once(Value::Pointer(address), 2));
    wakes.recv().unwrap();
    drop(queue);
    assert_error(waiting.join().unwrap(), ErrorKind::Callback, &["queue has been dropped"]);
}

#[test]
fn eight_threads_create_call_and_drop_at_once() {
    thread::scope(|scope| {
        for id in 0..8 {
            scope.spawn(move || {
                for options in each_shared() {
                    let mut alive = std::collections::VecDeque::new();
                    for n in 0..1000 {
                        alive.push_back((options.typed("Ii->Ii", move |x: i32| x + n * id).unwrap(), n));
                        let (callback, made) = &alive[n as usize % alive.len()];
                        assert_eq!(bare(callback.address(), 1), 1 + made * id);
                        alive.drain(..alive.len().saturating_sub(16));
                    }
                }
            });
        }
    });
}
