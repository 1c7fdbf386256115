//! A call whose values need converting: strings, outputs, aggregates, or a runtime's own values.

use std::ffi::c_void;

use super::prepared::{Prepared, ScalarStep};
use super::way::Way;
use crate::activity;
use crate::error::{Error, Result};
use crate::frame::shortcuts;
use crate::frame::storage::SmallFrame;
use crate::sys::errno;
use crate::typed::current_context;
use crate::value::word::{Range, Tagged, by_words};
use crate::value::{FromC, Room, Temporaries, ToC, read_result};

impl Prepared {
    /// Converts `arguments`, calls `function`, and converts what comes back.
    ///
    /// # Safety
    ///
    /// There are `value_count` arguments, and calling `function` with them is sound.
    #[inline(never)]
    pub unsafe fn convert_and_call<'r, A: ToC, R: FromC<'r>, W: Way<A, R>>(
        &self,
        function: *const c_void,
        arguments: &[A],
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
            if let (Some(entry), Some(values)) = (self.from_values, W::as_values(arguments)) {
                errno.restore();
                let returned = activity::call(|| entry(frame, function, shortcuts::Values::of(values)));
                errno.update();
                (tagged, is_pending) = (returned.tagged(Range::of(self.result)), activity::was_rejected());
            }
            let mut failure = None;
            // This is in that order since settling drops closures, and they may panic.
            let mut finish = |temporaries: &mut Temporaries| {
                temporaries.called(self.signature.result(), frame);
                failure = activity::settle();
            };
            if is_pending {
                self.write_scalars(arguments, frame, &mut temporaries)?;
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
            way.ran();
            if let Some(failure) = failure {
                return failure.raise();
            }

            if self.output_count > 0 {
                self.read_outputs(frame, &temporaries, &mut way)?;
            }
            let in_result = |error: Error| {
                way.take_back(self.output_count as usize);
                error.within("the result")
            };
            match self.result {
                Some(_) if W::as_values(arguments).is_some() => Ok(W::from_tagged(tagged)),
                Some(scalar) => scalar.read(frame, |result| result.map_err(in_result)),
                None => by_words(read_result(self.signature.result(), frame)).map_err(in_result),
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
        frame: *mut u8,
        temporaries: &mut Temporaries,
    ) -> Result<()> {
        // SAFETY: each index and offset belongs to this signature and its frame.
        unsafe {
            self.write_nulls(frame);
            let (params, mut scalars) = (self.signature.params(), temporaries.scalars(self.signature.result()));
            for &ScalarStep { scalar, param, value, offset } in &self.scalars {
                let (ty, slot) = (params.get_unchecked(usize::from(param)).ty(), frame.add(offset as usize));
                (scalars.write(ty, scalar, slot, arguments.get_unchecked(value as usize)))
                    .map_err(|error| self.in_argument(error, param, value))?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn read_outputs<'r, A, R: FromC<'r>>(
        &self,
        frame: *mut u8,
        temporaries: &Temporaries,
        way: &mut impl Way<A, R>,
    ) -> Result<()> {
        let mut count = 0;
        for step in &self.steps {
            let Some(referent) = step.output else { continue };
            let receive = |value| way.output(step.param.into(), value);
            // SAFETY: the slot is this parameter's, and C has returned.
            if let Err(error) =
                unsafe { temporaries.read_output(&step.ty, referent, frame.add(step.offset as usize), receive) }
            {
                way.take_back(count);
                return Err(error.within(format_args!("output {}", count + 1)));
            }
            count += 1;
        }
        Ok(())
    }

    #[cold]
    fn in_argument(&self, error: Error, param: u16, value: u32) -> Error {
        match self.signature.params()[usize::from(param)].name() {
            Some(name) => error.within(format_args!("argument {} (`{name}`)", value + 1)),
            None => error.within(format_args!("argument {}", value + 1)),
        }
    }
}
