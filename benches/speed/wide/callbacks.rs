//! The rows of callbacks, which loops in C call.

use std::ffi::{CStr, c_char, c_void};
use std::sync::mpsc::{Receiver, Sender, channel};

use libffi::low::ffi_cif;
use libffi::middle::Closure;
use sigcall::typed::ByValue;
use sigcall::{Callback, CallbackQueue, Library, LocalCallback, Userdata, Value};

use super::Sheet;
use super::runtime::{Dynamic, Foreign};
use crate::callbacks::code_of;
use crate::harness::{batch, each, time};
use crate::peer::structs;

type Pointer = *const c_void;
type Arguments = *const Pointer;

structs! {
    Pair(f64, f64) "Nd Nd";
}

/// One `CALLBACK` of callees.c.
struct Job {
    input: &'static str,
    signature: &'static str,
    foreign: Foreign,
    in_c: usize,
    run: extern "C" fn(usize, u64, usize) -> i64,
}

/// The data of the C function and of libffi's closures.
static STEP: i32 = 5;

impl Job {
    fn new(callees: &Library, input: &'static str, name: &str, signature: &'static str) -> Self {
        let run = callees.address(&format!("{name}_loop")).unwrap();
        let run = unsafe { std::mem::transmute::<Pointer, extern "C" fn(usize, u64, usize) -> i64>(run) };
        let (foreign, in_c) = (Foreign::new(&signature.parse().unwrap()), callees.address(name).unwrap() as usize);
        Self { input, signature, foreign, in_c, run }
    }

    fn closure<'a, F: Fn(Arguments, *mut u8)>(&self, handler: &'a F) -> Closure<'a> {
        unsafe extern "C" fn enter<F: Fn(Arguments, *mut u8)>(
            _: &ffi_cif,
            result: &mut u8,
            all: Arguments,
            handler: &F,
        ) {
            handler(all, result);
        }
        Closure::new(self.foreign.cif.clone(), enter::<F>, handler)
    }

    /// Adds the row of the callback `ours`, which C gives `data`, beside a libffi closure of `handler`.
    fn row(
        &self,
        sheet: &mut Sheet,
        way: &'static str,
        [ours, data]: [Pointer; 2],
        handler: impl Fn(Arguments, *mut u8),
    ) {
        let (closure, step, run) = (self.closure(&handler), &raw const STEP as usize, self.run);
        let callees = [(self.in_c, step), (code_of(&closure) as usize, step), (ours as usize, data as usize)];
        assert!(
            callees.iter().all(|&(code, data)| run(code, 100, data) == run(self.in_c, 100, step)),
            "{}",
            self.input
        );
        sheet.add(self.input, way, time(callees.map(|(code, data)| batch(move |count| _ = run(code, count, data)))));
    }

    fn typed(&self, sheet: &mut Sheet, ours: Pointer, handler: impl Fn(Arguments, *mut u8)) {
        self.row(sheet, "typed callback", [ours, std::ptr::null()], handler);
    }

    /// Adds the row of a closure of `Value`s, beside the runtime's `function` on libffi.
    fn dynamic(&self, sheet: &mut Sheet, ours: &Callback, function: impl for<'a> Fn(&[Dynamic<'a>]) -> Dynamic<'a>) {
        let handler = |all, result| unsafe { self.foreign.receive(all, result, &function) };
        self.row(sheet, "checked callback", [ours.address(), std::ptr::null()], handler);
    }
}

#[inline(always)]
fn argument<T>(all: Arguments, index: usize) -> T {
    unsafe { all.add(index).read().cast::<T>().read() }
}

#[inline(always)]
fn reply(result: *mut u8, n: i32) {
    unsafe { result.cast::<i64>().write(n.into()) }
}

fn int(value: &Value) -> i64 {
    value.as_i64().unwrap()
}

fn in_lua(sheet: &mut Sheet, job: &Job, (name, params): (&str, &str), function: &str) {
    sheet.lua.declare(&format!("long {name}_loop(int (*)({params}), long, void *);"));
    sheet.lua.prepare(&format!("local {name} = ffi.cast('int (*)({params})', {function})"));
    sheet.lua.batch(job.input, &format!("own.{name}_loop({name}, count, step)"));
}

pub fn add(sheet: &mut Sheet, callees: &Library) {
    sheet.lua.prepare("local step = ffi.new('int[1]', 5)");

    let job = Job::new(callees, "a string", "on_line", "S Ii->Ii");
    let ours = Callback::typed(job.signature, |text: &CStr, n: i32| text.count_bytes() as i32 + n).unwrap();
    job.typed(sheet, ours.address(), |all, result| {
        reply(
            result,
            unsafe { CStr::from_ptr(argument::<*const c_char>(all, 0)) }.count_bytes() as i32 + argument::<i32>(all, 1),
        )
    });
    let ours = Callback::new(job.signature, |all| Ok((all[0].as_bytes().unwrap().len() as i64 + int(&all[1])).into()));
    job.dynamic(sheet, &ours.unwrap(), |all| match all {
        [Dynamic::Text(text), Dynamic::Int(n)] => Dynamic::Int(text.len() as i64 + n),
        _ => Dynamic::Nil,
    });
    in_lua(sheet, &job, ("on_line", "const char *, int"), "function(text, n) return #ffi.string(text) + n end");

    // LuaJIT's callbacks take no struct by value.
    let job = Job::new(callees, "a struct each way", "on_pair", "(re:Nd im:Nd)->(re:Nd im:Nd)");
    let swap = |Pair(re, im)| Pair(im, re);
    let ours = Callback::typed(job.signature, move |z: ByValue<Pair>| ByValue(swap(z.0))).unwrap();
    job.typed(sheet, ours.address(), |all, result| unsafe { result.cast::<Pair>().write(swap(argument(all, 0))) });
    let ours =
        Callback::new(job.signature, |all| Ok((all[0][1].as_f64().unwrap(), all[0][0].as_f64().unwrap()).into()));
    job.dynamic(sheet, &ours.unwrap(), |all| match all {
        [Dynamic::List(z)] => match z[..] {
            [Dynamic::Real(re), Dynamic::Real(im)] => Dynamic::List(vec![Dynamic::Real(im), Dynamic::Real(re)]),
            _ => Dynamic::Nil,
        },
        _ => Dynamic::Nil,
    });

    let job = Job::new(callees, "a comparator", "compare", "Iir Iir->Ii");
    let ours = Callback::typed(job.signature, |a: &i32, b: &i32| a - b).unwrap();
    job.typed(sheet, ours.address(), |all, result| reply(result, argument::<&i32>(all, 0) - argument::<&i32>(all, 1)));
    let ours = Callback::new(job.signature, |all| Ok((int(&all[0]) - int(&all[1])).into()));
    job.dynamic(sheet, &ours.unwrap(), |all| match all {
        [Dynamic::Int(a), Dynamic::Int(b)] => Dynamic::Int(a - b),
        _ => Dynamic::Nil,
    });
    in_lua(sheet, &job, ("compare", "const int *, const int *"), "function(a, b) return a[0] - b[0] end");

    // libffi's closure trusts the pointer, where ours checks that it is alive and of that type.
    let job = Job::new(callees, "userdata", "on_event", "Pu Ii->Ii");
    let ours = Callback::typed(job.signature, |step: Userdata<i32>, n: i32| *step + n).unwrap();
    let step = ours.userdata(STEP);
    job.row(sheet, "typed callback", [ours.address(), step.as_ptr()], |all, result| {
        reply(result, argument::<&i32>(all, 0) + argument::<i32>(all, 1))
    });
    in_lua(sheet, &job, ("on_event", "int *, int"), "function(step, n) return step[0] + n end");

    let job = Job::new(callees, "a `LocalCallback`", "on_tick", "Ii Nd->Ii");
    let ours = LocalCallback::typed(job.signature, tick).unwrap();
    job.typed(sheet, ours.address(), |all, result| reply(result, tick(argument(all, 0), argument(all, 1))));
    in_lua(sheet, &job, ("on_tick", "int, double"), "function(a, b) return a + math.floor(b) end");
    queued(sheet, &job);
}

fn tick(a: i32, b: f64) -> i32 {
    a + b as i32
}

/// Calls from another thread that run on this one, beside a round trip through two channels.
fn queued(sheet: &mut Sheet, job: &Job) {
    const CALLS: u64 = 1000;
    type Ends = (Sender<(i32, f64)>, Receiver<i32>);
    fn serving(caller: impl FnOnce(&Ends) + Send) {
        let ((ask, asked), (answer, answered)) = (channel(), channel());
        std::thread::scope(|scope| {
            scope.spawn(move || caller(&(ask, answered)));
            asked.iter().for_each(|(a, b)| answer.send(tick(a, b)).unwrap());
        });
    }
    let round_trip = |(ask, answered): &Ends, a, b| ask.send((a, b)).map(|()| answered.recv().unwrap()).unwrap();
    let queue = CallbackQueue::new();
    let ours = LocalCallback::options().queued(&queue).typed(job.signature, tick).unwrap();
    let address = ours.address() as usize;
    let times = time([
        each(|| serving(|ends| (0..CALLS).for_each(|_| _ = round_trip(ends, 1, 2.5)))),
        each(|| {
            serving(|ends| {
                let handler = |all, result| reply(result, round_trip(ends, argument(all, 0), argument(all, 1)));
                (job.run)(code_of(&job.closure(&handler)) as usize, CALLS, 0);
            })
        }),
        each(|| queue.run_while(|| (job.run)(address, CALLS, 0))),
    ]);
    sheet.add("queued from another thread", "typed callback", times.map(|time| time / CALLS as f64));
}
