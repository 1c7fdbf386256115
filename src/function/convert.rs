//! A call whose values need converting: strings, outputs, aggregates, or a runtime's own values.

use std::ffi::c_void;

use super::prepared::{Prepared, ScalarStep, Step};
use crate::activity::{self, Failure};
use crate::error::{Error, Result};
use crate::frame::scalar::{Tagged, tag};
use crate::frame::shortcuts;
use crate::frame::storage::SmallFrame;
use crate::sys::errno;
use crate::typed::current_context;
use crate::value::{FromC, Room, Temporaries, ToC, Value, read_result};

/// One way to make a call: it decides how scalars go in and come out, and what happens around C.
pub trait Way<A, R> {
    /// The arguments, if they are [`Value`]s that generated code may read.
    #[inline(always)]
    fn as_values(_arguments: &[A]) -> Option<&[Value<'_>]> {
        None
    }

    /// A scalar result or output, unless it needs converting in full.
    ///
    /// # Safety
    ///
    /// As for [`Tagged::into_value`].
    #[inline(always)]
    unsafe fn from_tagged(_tagged: Tagged) -> Option<R> {
        None
    }

    /// Runs the C function.
    #[inline(always)]
    fn around(&mut self, c_function: impl FnOnce()) {
        c_function();
    }

    /// The C function has run, whatever fails from here on.
    #[inline(always)]
    fn ran(&mut self) {}

    /// Takes the output of parameter `param`.
    fn output(&mut self, param: usize, value: R);
}

/// [`Values`], which also notes whether the C function ran.
pub struct Noted<'a> {
    pub outputs: &'a mut Vec<Value<'static>>,
    pub ran: &'a mut bool,
}

impl<'v> Way<Value<'v>, Value<'static>> for Noted<'_> {
    #[inline(always)]
    fn as_values<'a>(arguments: &'a [Value<'v>]) -> Option<&'a [Value<'a>]> {
        Some(arguments)
    }

    #[inline(always)]
    unsafe fn from_tagged(tagged: Tagged) -> Option<Value<'static>> {
        // SAFETY: passed on to the caller.
        Some(unsafe { tagged.into_value() })
    }

    #[inline(always)]
    fn ran(&mut self) {
        *self.ran = true;
    }

    fn output(&mut self, _: usize, value: Value<'static>) {
        self.outputs.push(value);
    }
}

impl Prepared {
    #[cold]
    fn in_argument(&self, error: Error, param: u16, value: u32) -> Error {
        match self.signature.params()[usize::from(param)].name() {
            Some(name) => error.within(format_args!("argument {} (`{name}`)", value + 1)),
            None => error.within(format_args!("argument {}", value + 1)),
        }
    }

    /// Converts `arguments`, calls `function`, and converts what comes back.
    ///
    /// # Safety
    ///
    /// There are `value_count` arguments, and calling `function` with them is sound.
    #[inline(always)]
    pub unsafe fn convert_and_call<'r, A: ToC, R: FromC<'r>, W: Way<A, R>>(
        &self,
        function: *const c_void,
        arguments: &[A],
        mut way: W,
    ) -> Result<R> {
        // Declared first, so that it is restored after everything else is dropped.
        let mut errno = errno::Saved::now();
        let (mut small, mut room) = (SmallFrame::new(), Room::new());
        let placed = self.frame.place(&mut small);
        let (frame, params) = (placed.start, self.signature.params());
        let mut temporaries = Temporaries::new(&mut room, self.frees());
        // SAFETY: every index and offset in the steps belongs to this signature and its frame. The
        // caller vouches for the call, and for what C leaves behind.
        unsafe {
            for step in &self.steps {
                let slot = frame.add(step.offset as usize);
                if step.is_context {
                    slot.cast::<*mut c_void>().write(current_context()?);
                    continue;
                }
                let values = arguments.get_unchecked(step.values.start as usize..step.values.end as usize);
                if let Some(word) = referred_word(step, values) {
                    slot.cast::<*mut u64>().write(temporaries.hold(word)?);
                    continue;
                }
                let ty = params.get_unchecked(usize::from(step.param)).ty();
                (temporaries.write_argument(ty, &step.passed_as, slot, values))
                    .map_err(|error| self.in_argument(error, step.param, step.values.start))?;
            }

            let mut tagged = Tagged::REJECTED;
            if let (Some(entry), Some(values)) = (self.from_values, W::as_values(arguments)) {
                errno.restore();
                tagged = activity::call(|| entry(frame, function, shortcuts::Values::of(values)));
                errno.update();
            }
            let failure = if tagged.tag == tag::REJECTED {
                self.write_nulls(frame);
                for step in &self.scalars {
                    self.write_scalar(step, arguments, frame, &mut temporaries)?;
                }
                let mut failure = None;
                way.around(|| {
                    errno.restore();
                    activity::call(|| self.call_frame(function, frame));
                    errno.update();
                    // This comes first, since settling drops closures, and they may panic.
                    temporaries.called(self.signature.result(), frame);
                    failure = activity::settle();
                });
                tagged = self.result.map_or(Tagged::VOID, |scalar| scalar.tagged(frame));
                failure
            } else {
                temporaries.called(self.signature.result(), frame);
                activity::settle()
            };
            way.ran();
            if let Some(failure) = failure {
                return Failure::raise(failure);
            }

            if self.output_count > 0 {
                for (nth, step) in self.steps.iter().filter(|step| step.is_output).enumerate() {
                    let slot = frame.add(step.offset as usize);
                    let start = slot.cast::<*const u8>().read();
                    if let Some(scalar) = step.referent.filter(|_| !start.is_null())
                        && let Some(value) = W::from_tagged(scalar.tagged(start))
                    {
                        way.output(step.param.into(), value);
                        continue;
                    }
                    let ty = params.get_unchecked(usize::from(step.param)).ty();
                    let value = (temporaries.read_output(ty, slot))
                        .map_err(|error| error.within(format_args!("output {}", nth + 1)))?;
                    way.output(step.param.into(), value);
                }
            }
            match self.result.and_then(|_| W::from_tagged(tagged)) {
                Some(result) => Ok(result),
                None => read_result(self.signature.result(), frame).map_err(|error| error.within("the result")),
            }
        }
    }

    /// # Safety
    ///
    /// `step` is one of ours, and `arguments` and `frame` are those of a call.
    #[inline(always)]
    unsafe fn write_scalar<A: ToC>(
        &self,
        step: &ScalarStep,
        arguments: &[A],
        frame: *mut u8,
        temporaries: &mut Temporaries,
    ) -> Result<()> {
        let index = step.value as usize;
        // SAFETY: passed on to the caller. A scalar is passed as its own type.
        unsafe {
            let slot = frame.add(step.offset as usize);
            let argument = arguments.get_unchecked(index);
            if let Some(word) = argument.as_value().and_then(|value| step.scalar.accept(value)) {
                slot.cast::<u64>().write(word);
                return Ok(());
            }
            let ty = self.signature.params().get_unchecked(usize::from(step.param)).ty();
            temporaries.write_word(ty, slot, argument).map_err(|error| self.in_argument(error, step.param, step.value))
        }
    }
}

/// The word that an `r` or `o` of a scalar starts with, unless it needs converting.
#[inline(always)]
fn referred_word<A: ToC>(step: &Step, values: &[A]) -> Option<u64> {
    let scalar = step.referent?;
    // A null value stands for the reference itself.
    values.first().map_or(Some(0), |value| scalar.accept(value.as_value().filter(|value| !value.is_null())?))
}

/// The way of [`Value`]s, whose outputs go to a closure.
pub struct Values<F>(pub F);

impl<'a, F: FnMut(Value<'static>)> Way<Value<'a>, Value<'static>> for Values<F> {
    #[inline(always)]
    fn as_values<'s>(arguments: &'s [Value<'a>]) -> Option<&'s [Value<'s>]> {
        Some(arguments)
    }

    #[inline(always)]
    unsafe fn from_tagged(tagged: Tagged) -> Option<Value<'static>> {
        // SAFETY: the caller's promise is the same.
        Some(unsafe { tagged.into_value() })
    }

    #[inline(always)]
    fn output(&mut self, _: usize, value: Value<'static>) {
        self.0(value);
    }
}

/// The way of a runtime's own values. `release` gives a guard that lives while C runs.
pub struct Hosted<'o, R, F> {
    pub outputs: &'o mut Vec<R>,
    pub release: Option<F>,
}

impl<'r, A, R: FromC<'r>, F: FnOnce() -> G, G> Way<A, R> for Hosted<'_, R, F> {
    #[inline(always)]
    unsafe fn from_tagged(Tagged { tag, payload }: Tagged) -> Option<R> {
        match tag {
            tag::INT => R::int(payload as i64).ok(),
            tag::FLOAT => R::float(f64::from_bits(payload)).ok(),
            _ => None,
        }
    }

    #[inline(always)]
    fn around(&mut self, c_function: impl FnOnce()) {
        let _guard = self.release.take().map(|release| release());
        c_function();
    }

    #[inline(always)]
    fn output(&mut self, _: usize, value: R) {
        self.outputs.push(value);
    }
}
