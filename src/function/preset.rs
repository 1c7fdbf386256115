//! Checked calls of a function that has some of its values preset.

use std::mem::MaybeUninit;

use smallvec::SmallVec;

use super::Function;
use super::way::Way;
use crate::error::Result;
use crate::value::{FromC, Place, ToC, Value};

/// A function with values for some of its parameters.
pub struct Presets {
    pub function: Function,
    /// For each parameter, its values if they are preset.
    pub values: Box<[Option<Box<[Value<'static>]>>]>,
}

enum Merged<'a, A> {
    Preset(&'a Value<'static>),
    Given(&'a A),
}

impl<A: ToC> ToC for Merged<'_, A> {
    #[inline]
    fn to_c<'v>(&'v self, place: Place<'_, 'v>) -> Result<()> {
        match self {
            Self::Preset(value) => value.to_c(place),
            Self::Given(value) => value.to_c(place),
        }
    }
}

/// The caller's way, less the outputs of preset parameters, which it does not know of. It counts the others.
struct WithoutPresets<'p, W, A>(&'p Presets, W, usize, std::marker::PhantomData<A>);

impl<A, R, W: Way<A, R>> Way<Merged<'_, A>, R> for WithoutPresets<'_, W, A> {
    fn around(&mut self, c_function: impl FnOnce()) {
        self.1.around(c_function);
    }

    unsafe fn output(&mut self, param: usize, make: impl FnOnce(&mut MaybeUninit<R>) -> Result<()>) -> Result<()> {
        if self.0.values[param].is_none() {
            // SAFETY: passed on to the caller.
            unsafe { self.1.output(param, make) }?;
            self.2 += 1;
        }
        Ok(())
    }

    fn take_back(&mut self, _: usize) {
        self.1.take_back(self.2);
    }
}

impl Presets {
    /// # Safety
    ///
    /// `arguments` are those of the other parameters, and the call is sound.
    #[inline(never)]
    pub(super) unsafe fn call<'r, A: ToC, R: FromC<'r>>(&self, arguments: &[A], way: impl Way<A, R>) -> Result<R> {
        let (mut given, mut merged) = (arguments.iter(), SmallVec::<[Merged<A>; 16]>::new());
        for (param, preset) in self.function.signature().params().iter().zip(&self.values) {
            match preset {
                Some(values) => merged.extend(values.iter().map(Merged::Preset)),
                None => merged.extend(given.by_ref().take(param.value_count()).map(Merged::Given)),
            }
        }
        let (inner, way) = (&*self.function.0, WithoutPresets(self, way, 0, std::marker::PhantomData));
        // SAFETY: every parameter now has its values, and the caller vouches for the call.
        unsafe { inner.prepared.convert_and_call(inner.address, &merged, way) }
    }
}
