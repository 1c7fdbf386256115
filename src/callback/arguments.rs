//! What closures of values and of raw frames are given.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Deref;

use super::Userdata;
use super::prepared::{Prepared, offset_of};
use crate::abi::{Shape, Slot};
use crate::error::{Error, Result, error};
use crate::plain::Plain;
use crate::types::{Kind, Role, Type};
use crate::value::{FromC, Incoming, ToC, Value, write_output, write_result, write_struct};

/// Up to this many values need no allocation.
const INLINE_VALUES: usize = 16;

/// One call of a callback, as the bytes that C passed. [`Shape`] describes them.
pub struct Frame<'a> {
    prepared: &'a Prepared,
    start: *mut u8,
    borrow: PhantomData<&'a mut [u8]>,
}

#[cold]
#[inline(never)]
fn no_slot(what: &str, size: usize) -> ! {
    panic!("the frame has no {what} of {size} bytes there")
}

impl<'a> Frame<'a> {
    /// # Safety
    ///
    /// `start` is a frame of that shape, which C has filled as its signature says.
    #[inline(always)]
    pub(super) unsafe fn new(prepared: &'a Prepared, start: *mut u8) -> Self {
        Self { prepared, start, borrow: PhantomData }
    }

    /// Its layout.
    #[inline]
    pub fn shape(&self) -> &'a Shape {
        &self.prepared.shape
    }

    /// Its first byte, where the result goes.
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.start
    }

    /// The bytes of parameter `index`, counting every parameter.
    ///
    /// # Panics
    ///
    /// If there is no such parameter, or it is not a number or pointer of the size of `T`.
    #[inline(always)]
    pub fn get<T: Plain>(&self, index: usize) -> T {
        match self.prepared.words.get(index) {
            // SAFETY: the slot holds that many bytes, and any bytes are a `T`.
            Some(&(offset, size)) if size as usize == size_of::<T>() => unsafe {
                self.start.add(offset as usize).cast::<T>().read_unaligned()
            },
            _ => no_slot("parameter", size_of::<T>()),
        }
    }

    /// Sets the bytes of the result, which is zero until then.
    ///
    /// # Panics
    ///
    /// If the result's size is not that of `T`.
    #[inline(always)]
    pub fn set_result<T: Plain>(&mut self, result: T) {
        if self.prepared.result_size != size_of::<T>() {
            no_slot("result", size_of::<T>());
        }
        // SAFETY: the frame starts with that many bytes for the result.
        unsafe { self.start.cast::<T>().write_unaligned(result) };
    }

    /// Appends the arguments to `values`, as a runtime's own values or as [`Value`]s.
    #[inline]
    pub fn read_arguments<V: FromC<'a>>(&self, values: &mut impl Extend<V>) -> Result<()> {
        let mut take = |value| values.extend([value]);
        for (index, incoming) in self.prepared.incoming.iter().enumerate() {
            // SAFETY: C filled the frame, and lends what it points to until the callback returns.
            unsafe { incoming.read(self.start, &mut take) }.map_err(|error| self.in_argument(error, index))?;
        }
        Ok(())
    }

    #[cold]
    fn in_argument(&self, error: Error, param: usize) -> Error {
        let before: usize = self.prepared.incoming[..param].iter().map(Incoming::value_count).sum();
        error.within(format_args!("the callback's argument {}", before + 1))
    }

    /// Converts `result` and stores it. A string in it becomes C's, so do this once, and last.
    #[inline]
    pub fn write_result<V: ToC + ?Sized>(&mut self, result: &V) -> Result<()> {
        // SAFETY: this is a frame with such a result.
        unsafe { write_result(self.shape().result(), self.start, result) }.map_err(in_result)
    }

    /// Writes `value` through the `nth` of the parameters that have `r` or `o`, from 0.
    /// If C passed NULL there, it wants no output, and nothing is written.
    pub fn set_output<V: ToC + ?Sized>(&mut self, nth: usize, value: &V) -> Result<()> {
        let mut outputs = self.parameters().filter(|(ty, _)| matches!(ty.kind(), Kind::Reference { .. }));
        let (ty, slot) = outputs.nth(nth).ok_or_else(|| error!(Bounds, "the callback has no output {nth}"))?;
        // SAFETY: C passed NULL or a place for that type.
        unsafe { write_output(ty, self.start.add(slot.offset), value) }
            .map_err(|error| error.within(format_args!("the callback's output {}", nth + 1)))
    }

    /// The value behind the `Pu` parameter.
    pub fn userdata<T: 'static>(&self) -> Result<Userdata<T>> {
        let offset =
            offset_of(self.shape(), Role::Userdata).ok_or_else(|| error!(Signature, "the callback has no `Pu`"))?;
        // SAFETY: that slot holds a pointer.
        Userdata::from_ptr(unsafe { self.start.add(offset as usize).cast::<*const c_void>().read() })
    }

    fn parameters(&self) -> impl Iterator<Item = (&'a Type, &'a Slot)> + use<'a> {
        self.shape().signature().params().iter().map(|param| param.ty()).zip(self.shape().arguments())
    }
}

#[cold]
fn in_result(error: Error) -> Error {
    error.within("the callback's result")
}

/// The arguments of one call of a callback. It dereferences to their [`Value`]s, of which `o`, `Pz`
/// and `Pj` have none.
pub struct Arguments<'a> {
    values: &'a [Value<'a>],
    frame: Frame<'a>,
}

impl<'a> Deref for Arguments<'a> {
    type Target = [Value<'a>];

    #[inline(always)]
    fn deref(&self) -> &[Value<'a>] {
        self.values
    }
}

impl<'a> Arguments<'a> {
    /// Writes `value` through the `nth` of the parameters that have `r` or `o`, from 0.
    /// If C passed NULL there, it wants no output, and nothing is written.
    pub fn set_output<'v>(&mut self, nth: usize, value: impl Into<Value<'v>>) -> Result<()> {
        self.frame.set_output(nth, &value.into())
    }

    /// The value behind the `Pu` parameter.
    pub fn userdata<T: 'static>(&self) -> Result<Userdata<T>> {
        self.frame.userdata()
    }

    /// The same call as bytes.
    pub fn frame(&mut self) -> &mut Frame<'a> {
        &mut self.frame
    }
}

/// Runs a closure of values on a frame.
///
/// # Safety
///
/// As for [`Frame::new`], and the frame came through [`Way::WithValues`](super::record::Way).
#[inline(always)]
pub(super) unsafe fn run_with_values(
    prepared: &Prepared,
    start: *mut u8,
    closure: &impl for<'a> Fn(&mut Arguments<'a>) -> Result<Value<'a>>,
) -> Result<()> {
    // SAFETY: passed on to the caller.
    let frame = || unsafe { Frame::new(prepared, start) };
    let mut converted = Converted::new();
    let values = match prepared.written_values {
        // SAFETY: the entry was opened with values, so the builder wrote that many before the frame.
        Some(count) => unsafe { std::slice::from_raw_parts(start.cast::<Value>().sub(count), count) },
        None => converted.read(&frame())?,
    };
    // The closure is called in one place only, so that it is inlined.
    finish(frame(), closure(&mut Arguments { values, frame: frame() }))
}

/// The values of a call that had to be converted. Unused, it costs one store and one test.
struct Converted<'a> {
    /// How many of `inline` need dropping, or `SPILLED` if the values are in `spilled`.
    owners: usize,
    inline: [MaybeUninit<Value<'a>>; INLINE_VALUES],
    spilled: MaybeUninit<Vec<Value<'a>>>,
}

const SPILLED: usize = usize::MAX;

impl<'a> Converted<'a> {
    #[inline(always)]
    fn new() -> Self {
        Self { owners: 0, inline: [const { MaybeUninit::uninit() }; _], spilled: MaybeUninit::uninit() }
    }

    #[inline(never)]
    fn read(&mut self, frame: &Frame<'a>) -> Result<&[Value<'a>]> {
        if frame.prepared.value_count > INLINE_VALUES {
            return self.spill(frame);
        }
        let mut count = 0;
        for (index, incoming) in frame.prepared.incoming.iter().enumerate() {
            let before = count;
            // SAFETY: C filled the frame, and lends what it points to until the callback returns.
            // Each value that is counted has been made.
            unsafe {
                match incoming.is_single() {
                    true => incoming.read_into(frame.start, &mut self.inline[count]).map(|()| count += 1),
                    // These are numbers, with nothing to drop.
                    false => incoming.read(frame.start, &mut |value| {
                        self.inline[count].write(value);
                        count += 1;
                    }),
                }
                .map_err(|error| frame.in_argument(error, index))?;
                if count > before && self.inline[before].assume_init_ref().owns_memory() {
                    self.owners = count;
                }
            }
        }
        // SAFETY: as above.
        Ok(unsafe { self.inline[..count].assume_init_ref() })
    }

    #[cold]
    fn spill(&mut self, frame: &Frame<'a>) -> Result<&[Value<'a>]> {
        let mut values = Vec::with_capacity(frame.prepared.value_count);
        frame.read_arguments(&mut values)?;
        self.owners = SPILLED;
        Ok(self.spilled.write(values))
    }

    #[inline(never)]
    fn clear(&mut self) {
        // SAFETY: `owners` says what was written, and this runs once.
        unsafe {
            match self.owners {
                SPILLED => self.spilled.assume_init_drop(),
                owners => self.inline[..owners].assume_init_drop(),
            }
        }
    }
}

impl Drop for Converted<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.owners != 0 {
            self.clear();
        }
    }
}

#[inline(always)]
fn finish(frame: Frame, outcome: Result<Value>) -> Result<()> {
    #[cold]
    #[inline(never)]
    fn other(mut frame: Frame, outcome: Result<Value>) -> Result<()> {
        match outcome {
            // SAFETY: a frame starts with a slot for the result.
            Ok(ref result) if unsafe { write_struct(frame.shape().result(), frame.start, result) } => Ok(()),
            Ok(ref result) => frame.write_result(result),
            Err(error) => Err(error),
        }
    }

    let word = match (&outcome, frame.prepared.result) {
        (Ok(result), Some(scalar)) => scalar.accept(result),
        (Ok(Value::Void), None) if frame.prepared.is_void => Some(0),
        _ => None,
    };
    let Some(word) = word else { return other(frame, outcome) };
    // SAFETY: a frame starts with a word for the result.
    unsafe { frame.start.cast::<u64>().write(word) };
    // It is a scalar, with nothing to drop.
    std::mem::forget(outcome);
    Ok(())
}
