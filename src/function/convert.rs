//! A call whose values need converting: strings, outputs, aggregates, or a runtime's own values.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use super::prepared::{Prepared, QUICK_STEPS, ScalarStep};
use super::way::Way;
use crate::activity;
use crate::error::{Error, Result};
use crate::frame::shortcuts::{self, ValuesEntry};
use crate::frame::storage::SmallFrame;
use crate::sys::errno;
use crate::typed::current_context;
use crate::value::hot::{by_words, out_of_line};
use crate::value::word::{Range, Tagged};
use crate::value::{Cell, FromC, Room, Temporaries, ToC, Value, read_result};

impl Prepared {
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
        way: W,
    ) -> Result<R> {
        // SAFETY: passed on to the caller.
        unsafe {
            match W::as_values(arguments).is_some() && self.is_quick {
                true => self.call_quickly(function, arguments, way),
                false => self.call_fully(function, arguments, self.from_values.filter(|_| !self.is_all_scalars), way),
            }
        }
    }

    /// A call of `Value`s that needs no temporaries, and so nothing to be freed and no `errno` to be kept.
    #[inline(never)]
    unsafe fn call_quickly<'r, A: ToC, R: FromC<'r>, W: Way<A, R>>(
        &self,
        function: *const c_void,
        arguments: &[A],
        way: W,
    ) -> Result<R> {
        let (mut small, mut cells) = (SmallFrame::new(), [const { Cell::new() }; QUICK_STEPS]);
        let frame = small.start();
        // SAFETY: it is quick, so it has an entry, and each step has a way and a cell. Each index and
        // offset belongs to this signature and its frame. The caller vouches for the call.
        unsafe {
            let (values, entry) = (W::as_values(arguments).unwrap_unchecked(), self.from_values.unwrap_unchecked());
            for (step, cell) in self.steps.iter().zip(&mut cells) {
                let (slot, own) = (frame.add(step.offset as usize), values.get_unchecked(step.values.start as usize..));
                if !step.quick.unwrap_unchecked().write(&step.ty, slot, cell, own) {
                    out_of_line();
                    return self.call_fully(function, arguments, Some(entry), way);
                }
            }
            let returned = activity::call(|| entry(frame, function, shortcuts::Values::of(values)));
            let tagged = returned.tagged(Range::of(self.result));
            if activity::needs_settling() {
                out_of_line();
                if activity::was_rejected() {
                    return self.call_fully(function, arguments, None, way);
                }
                activity::settle_and_raise()?;
            }
            if self.output_count == 0 && self.result.is_some() {
                return Ok(W::from_tagged(tagged));
            }
            let _errno = errno::Saved::now();
            let temporaries = Temporaries::lasting();
            self.read_back(arguments, frame, tagged, &temporaries, way)
        }
    }

    /// With an `entry`, generated code gets the first try at the scalars.
    #[inline(never)]
    unsafe fn call_fully<'r, A: ToC, R: FromC<'r>, W: Way<A, R>>(
        &self,
        function: *const c_void,
        arguments: &[A],
        entry: Option<ValuesEntry>,
        mut way: W,
    ) -> Result<R> {
        // Declared first, so that it is restored after everything else is dropped.
        let mut errno = errno::Saved::now();
        let (mut small, mut room) = (SmallFrame::new(), Room::new());
        let mut temporaries = Temporaries::new(&mut room, self.frees.as_deref());
        let frame = if self.frame.is_small() { small.start() } else { temporaries.frame(self.frame.layout())? };
        // SAFETY: the frame is of this shape. The caller vouches for the call, and for what C leaves behind.
        unsafe {
            self.write_steps(arguments, frame, &mut temporaries)?;
            let (mut tagged, mut is_pending) = (Tagged::VOID, true);
            if let (Some(entry), Some(values)) = (entry, W::as_values(arguments)) {
                errno.restore();
                let returned = activity::call(|| entry(frame, function, shortcuts::Values::of(values)));
                errno.update();
                (tagged, is_pending) = (returned.tagged(Range::of(self.result)), activity::was_rejected());
            }
            let mut failure = None;
            // Settling comes second, since it drops closures, and they may panic.
            let mut finish = |temporaries: &mut Temporaries| {
                temporaries.called(self.signature.result(), frame);
                failure = activity::settle();
            };
            if is_pending {
                self.write_scalars(arguments, W::as_values(arguments), frame, &mut temporaries)?;
                way.around(|| {
                    errno.restore();
                    activity::call(|| self.call_frame(function, frame));
                    errno.update();
                    finish(&mut temporaries);
                });
                if W::as_values(arguments).is_some() {
                    tagged = self.result.map_or(Tagged::VOID, |scalar| scalar.tagged(frame));
                }
            } else {
                finish(&mut temporaries);
            }
            match failure {
                Some(failure) => failure.raise(),
                None => self.read_back(arguments, frame, tagged, &temporaries, way),
            }
        }
    }

    /// # Safety
    ///
    /// `arguments` and `frame` are those of a call, here and below.
    #[inline(always)]
    unsafe fn write_steps<A: ToC>(&self, arguments: &[A], frame: *mut u8, temporaries: &mut Temporaries) -> Result<()> {
        for step in &self.steps {
            // SAFETY: each index and offset belongs to this signature and its frame.
            unsafe {
                let slot = frame.add(step.offset as usize);
                if step.is_context {
                    slot.cast::<*mut c_void>().write(current_context()?);
                    continue;
                }
                let values = arguments.get_unchecked(step.values.start as usize..step.values.end as usize);
                (temporaries.write_passing(step.passing, &step.ty, step.size as usize, slot, values))
                    .map_err(|error| self.in_argument(error, step.param, step.values.start))?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn write_scalars<A: ToC>(
        &self,
        arguments: &[A],
        values: Option<&[Value]>,
        frame: *mut u8,
        temporaries: &mut Temporaries,
    ) -> Result<()> {
        // SAFETY: each index and offset belongs to this signature and its frame.
        unsafe {
            self.write_nulls(frame);
            let (params, mut scalars) = (self.signature.params(), temporaries.scalars(self.signature.result()));
            for &ScalarStep { scalar, param, value, offset } in &self.scalars {
                let (ty, slot) = (params.get_unchecked(usize::from(param)).ty(), frame.add(offset as usize));
                if let Some(word) = values.and_then(|values| scalar.accept(values.get_unchecked(value as usize))) {
                    slot.cast::<u64>().write(word);
                    continue;
                }
                (scalars.write(ty, scalar, slot, arguments.get_unchecked(value as usize)))
                    .map_err(|error| self.in_argument(error, param, value))?;
            }
        }
        Ok(())
    }

    /// Gives `way` the outputs, and then gives the result. For `Value`s, a scalar one is `tagged`.
    #[inline(always)]
    unsafe fn read_back<'r, A, R: FromC<'r>, W: Way<A, R>>(
        &self,
        arguments: &[A],
        frame: *mut u8,
        tagged: Tagged,
        temporaries: &Temporaries,
        mut way: W,
    ) -> Result<R> {
        let mut count = 0;
        // SAFETY: each slot is its parameter's, and C has returned.
        unsafe {
            for step in self.steps.iter().take_while(|_| self.output_count > 0) {
                let Some(referent) = step.output else { continue };
                let slot = frame.add(step.offset as usize);
                let read = way.output(
                    step.param.into(),
                    #[inline(always)]
                    |out| temporaries.read_output(&step.ty, referent, slot, out),
                );
                if let Err(error) = read {
                    way.take_back(count);
                    return Err(error.within(format_args!("output {}", count + 1)).after_c_ran());
                }
                count += 1;
            }
            if self.result.is_some() && W::as_values(arguments).is_some() {
                return Ok(W::from_tagged(tagged));
            }
            let mut result = MaybeUninit::uninit();
            let read = match self.result {
                Some(scalar) => scalar.read(frame, &mut result),
                None => read_result(self.signature.result(), frame, &mut result),
            };
            if let Err(error) = read {
                way.take_back(count);
                return Err(error.within("the result").after_c_ran());
            }
            Ok(by_words(result.assume_init()))
        }
    }

    #[cold]
    fn in_argument(&self, error: Error, param: u16, value: u32) -> Error {
        match self.signature.params()[usize::from(param)].name() {
            Some(name) => error.within(format_args!("argument {} (`{name}`)", value + 1)),
            None => error.within(format_args!("argument {}", value + 1)),
        }
    }
}
