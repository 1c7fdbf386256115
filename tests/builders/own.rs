//! A framebuilder written against the public traits alone. It has one shape, `int (int, int)`.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::SeqCst};

use sigcall::abi::Shape;
use sigcall::frame::{CallIn, CallOut, Caller, Entrance, Entry, Receiver, Router};
use sigcall::{Builder, Callback, Error, ErrorKind, Function, Result, Type};

struct TwoInts;

static CALLS: AtomicUsize = AtomicUsize::new(0);
static RECEIVER: AtomicPtr<Receiver> = AtomicPtr::new(std::ptr::null_mut());

fn accept(shape: &Shape) -> Result<Arc<TwoInts>> {
    let is_int = |ty: &Type| ty.as_int().is_some() && ty.size() == 4;
    let signature = shape.signature();
    let is_plain = signature.has_default_convention() && signature.fixed_params().is_none();
    match shape.arguments() {
        [a, b] if is_plain && [&a.ty, &b.ty, shape.result()].into_iter().all(is_int) => Ok(Arc::new(TwoInts)),
        _ => Err(Error::new(ErrorKind::Unsupported, "it takes only two ints")),
    }
}

unsafe impl CallOut for TwoInts {
    fn name(&self) -> &'static str {
        "two-ints"
    }

    fn prepare(&self, shape: &Shape) -> Result<Arc<dyn Caller>> {
        Ok(accept(shape)?)
    }
}

unsafe impl Caller for TwoInts {
    unsafe fn call(&self, function: *const c_void, frame: *mut u8) {
        CALLS.fetch_add(1, SeqCst);
        unsafe {
            let function: extern "C" fn(i32, i32) -> i32 = std::mem::transmute(function);
            *frame.cast() = function(*frame.add(8).cast(), *frame.add(16).cast());
        }
    }
}

unsafe impl CallIn for TwoInts {
    fn name(&self) -> &'static str {
        "two-ints"
    }

    fn prepare(&self, shape: &Shape, _: Router) -> Result<Arc<dyn Entrance>> {
        Ok(accept(shape)?)
    }
}

extern "C" fn enter(a: i32, b: i32) -> i32 {
    #[repr(align(8))]
    struct Frame([i32; 6]);
    let (mut frame, receiver) = (Frame([0, 0, a, 0, b, 0]), RECEIVER.load(SeqCst));
    unsafe { ((*receiver).receive)(receiver, (&raw mut frame).cast()) };
    frame.0[0]
}

unsafe impl Entrance for TwoInts {
    unsafe fn open(&self, receiver: *const Receiver) -> Result<Entry> {
        match RECEIVER.compare_exchange(std::ptr::null_mut(), receiver.cast_mut(), SeqCst, SeqCst) {
            Ok(_) => Ok(Entry(NonNull::dangling())),
            Err(_) => Err(Error::new(ErrorKind::Limit, "its one entry is taken")),
        }
    }

    unsafe fn address(&self, _: Entry) -> *const c_void {
        enter as *const c_void
    }

    unsafe fn close(&self, _: Entry) {
        RECEIVER.store(std::ptr::null_mut(), SeqCst);
    }
}

extern "C" fn subtract(a: i32, b: i32) -> i32 {
    a - b
}

#[test]
fn it_makes_the_calls_that_it_takes() {
    let builder = Builder::for_calls(TwoInts);
    let function = Function::from_address_with(subtract as *const c_void, "Ii Ii->Ii", &builder).unwrap();
    assert_eq!(unsafe { function.call(&[7.into(), 9.into()]) }.unwrap().as_i64(), Some(-2));
    assert_eq!((function.builder_name(), CALLS.load(SeqCst)), ("two-ints", 1));

    let other = "Nd->Nd".parse().unwrap();
    assert!(builder.check(&other).unwrap_err().message().contains("two-ints builder declines: it takes only two ints"));
    assert_eq!(builder.or(&Builder::default()).check(&other).unwrap(), Builder::default().check(&other).unwrap());
}

#[test]
fn it_makes_callbacks() {
    let options = Callback::options().builder(Builder::for_callbacks(TwoInts));
    let callback = options.typed("Ii Ii->Ii", |a: i32, b: i32| a * b).unwrap();
    assert_eq!((callback.address(), enter(6, -7)), (enter as *const c_void, -42));
    drop(callback);
    assert!(RECEIVER.load(SeqCst).is_null());
}
