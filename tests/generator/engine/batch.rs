//! Cases compiled into one shared object, and what their C records.

use std::ffi::{c_int, c_void};
use std::process::Command;
use std::slice;

use sigcall::Library;

use super::case::Case;
use super::oracle::{Oracle, Verdict, no_flaws};
use super::source::{self, OUTPUT_ROWS, RESULT_ROW, ROW_SIZE};
use crate::common::SharedObject;

type Address = *const c_void;

pub struct Batch<'a> {
    cases: &'a [Case],
    library: Library,
}

impl<'a> Batch<'a> {
    pub fn compile(cases: &'a [Case], compiler: &mut Command) -> Self {
        Self::try_compile(cases, compiler).unwrap_or_else(|messages| panic!("{compiler:?} failed:\n{messages}"))
    }

    /// On failure, gives the compiler's messages.
    pub fn try_compile(cases: &'a [Case], compiler: &mut Command) -> Result<Self, String> {
        let object = SharedObject::try_compile_with(compiler, &source::program(cases))?;
        // SAFETY: it has no constructors.
        Ok(Self { cases, library: unsafe { Library::open(object.path()) }.unwrap() })
    }

    pub fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        let mut table = self.library.address("table").unwrap().cast::<Address>();
        let mut next = move || {
            table = table.wrapping_add(1);
            // SAFETY: this reads the table just as `source` wrote it.
            unsafe { table.sub(1).read() }
        };
        let (seen, flaws, run) = (next().cast_mut().cast(), next().cast_mut().cast(), next());
        let hook = next().cast_mut().cast();
        self.cases.iter().map(move |case| {
            let (callee, caller, bound_caller, list_reader) = (next(), next(), next(), next());
            let oracle = Oracle::new(case, || {
                let (given, size, written) = (next(), next().addr(), next());
                assert!(size <= ROW_SIZE, "a value of seed {} is too large to record", case.seed);
                let written = if written.is_null() { given } else { written };
                // SAFETY: they are constants of that size, in a library that `self` keeps loaded.
                unsafe { (slice::from_raw_parts(given.cast(), size), slice::from_raw_parts(written.cast(), size)) }
            });
            Subject { oracle, callee, caller, bound_caller, list_reader, seen, flaws, run, hook }
        })
    }
}

/// One case, ready to run.
pub struct Subject<'a> {
    pub oracle: Oracle<'a>,
    pub callee: Address,
    caller: Address,
    bound_caller: Address,
    list_reader: Address,
    seen: *mut [u8; ROW_SIZE],
    flaws: *mut u32,
    run: Address,
    hook: *mut Address,
}

impl Subject<'_> {
    pub fn case(&self) -> &Case {
        self.oracle.case
    }

    fn row(&self, row: usize) -> &[u8] {
        // SAFETY: the row exists, and no C runs while it is borrowed.
        unsafe { &*self.seen.add(row) }
    }

    /// Fills the rows with the opposite of what is expected, so that nothing is right by being left over.
    pub fn forget(&self) {
        let arguments = self.oracle.arguments.iter().enumerate();
        let outputs = self.oracle.written.iter().zip(OUTPUT_ROWS..).filter_map(|(it, row)| Some((row, it.as_ref()?)));
        for (row, constant) in arguments.chain(outputs).chain(self.oracle.result.iter().map(|it| (RESULT_ROW, it))) {
            // SAFETY: as in `row`.
            unsafe { &mut *self.seen.add(row) }.iter_mut().zip(constant.bytes).for_each(|(to, from)| *to = !from);
        }
        // SAFETY: it is an `int` of the library's.
        unsafe { self.flaws.write(0) };
    }

    /// Whether the callee got every argument.
    pub fn callee_was_right(&self) -> Verdict {
        for (index, constant) in self.oracle.arguments.iter().enumerate() {
            constant.compare(self.row(index), format_args!("argument {index}"))?;
        }
        // SAFETY: it is an `int` of the library's.
        no_flaws(unsafe { self.flaws.read() })
    }

    /// Has C call `function` with the case's values, or only with its placeholders, and checks what came back.
    ///
    /// # Safety
    ///
    /// `function` takes those arguments.
    pub unsafe fn call_from_c(&self, function: Address, bound: bool) -> Verdict {
        self.forget();
        let caller = if bound { self.bound_caller } else { self.caller };
        // SAFETY: the caller vouches for `function`.
        unsafe { self.run(caller, function) };
        for (index, constant) in self.oracle.written.iter().enumerate() {
            if let Some(constant) = constant {
                constant.compare(self.row(OUTPUT_ROWS + index), format_args!("output {index}"))?;
            }
        }
        self.oracle.result.iter().try_for_each(|constant| constant.compare(self.row(RESULT_ROW), "the result"))
    }

    /// Calls a function of the batch's convention that takes one word.
    unsafe fn run(&self, function: Address, argument: Address) {
        // SAFETY: that is the type of C's `run`, and the caller vouches for the rest.
        unsafe { std::mem::transmute::<Address, extern "C" fn(Address, Address)>(self.run)(function, argument) }
    }

    /// Has C read `list` with `va_arg`, and checks what it got.
    ///
    /// # Safety
    ///
    /// `list` is a `va_list` argument that holds the case's extra arguments.
    pub unsafe fn read_in_c(&self, list: Address) -> Verdict {
        self.forget();
        // SAFETY: the caller's promise.
        unsafe { self.run(self.list_reader, list) };
        let mut extras = self.oracle.arguments.iter().enumerate().skip(self.case().fixed.unwrap());
        extras.try_for_each(|(index, constant)| constant.compare(self.row(index), format_args!("argument {index}")))
    }

    /// Has C start a `va_list` of the case's extra arguments, and pass it to `reader`.
    ///
    /// # Safety
    ///
    /// `reader` takes a `va_list`.
    pub unsafe fn start_in_c(&self, reader: Address) -> Verdict {
        // SAFETY: the hook is a variable of the library's, and the caller vouches for `reader`.
        unsafe {
            self.hook.write(reader);
            let verdict = self.call_from_c(self.callee, false);
            self.hook.write(std::ptr::null());
            verdict
        }
    }

    /// Whether the compiler's own call delivers every leaf. Where it does not, it is no judge.
    pub fn own_call(&self) -> Verdict {
        // SAFETY: both were written from the same case.
        let own_call = || unsafe { self.call_from_c(self.callee, false) }.and_then(|()| self.callee_was_right());
        if self.case().fixed.is_none() || survives(own_call) { own_call() } else { Err("it crashed".into()) }
    }
}

/// A compiler's `va_arg` can crash on what its own caller passed, so that is tried in a child first.
fn survives(work: impl Fn() -> Verdict) -> bool {
    extern "C" fn give_up(_: c_int) {
        // SAFETY: it only ends the process.
        unsafe { libc::_exit(1) }
    }
    // SAFETY: the child takes no lock but `malloc`'s, which `fork` hands over, and then exits.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::signal(libc::SIGSEGV, give_up as *const () as usize);
            _ = work();
            libc::_exit(0);
        }
        let mut status = 0;
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
        status == 0
    }
}
