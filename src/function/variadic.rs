//! Open variadic calls: each list of extra types is prepared once, as a listed call.

use once_cell::race::OnceBox;
use smallvec::SmallVec;

use super::prepared::Prepared;
use crate::error::{Result, error};
use crate::frame::Builder;
use crate::types::{Param, Signature, limits};
use crate::value::{Extra, ToC};

/// How many lists one function remembers, and how many places one list may take. A list that finds
/// none of them free is prepared for each call.
const PLACES: usize = 256;
const PROBES: usize = 8;

/// The key of a list that is no longer than this stands for no other list of its length.
const SHORT: usize = 16;

struct Variant {
    key: u64,
    extras: Box<[Extra]>,
    prepared: Prepared,
}

/// It takes no lock, so that threads which share a function do not wait for each other.
#[derive(Default)]
pub struct Variants(OnceBox<[OnceBox<Variant>; PLACES]>);

/// The types of the extra arguments, which start at `fixed`.
pub fn extra_types<A: ToC>(arguments: &[A], fixed: usize) -> Result<SmallVec<[Extra; 16]>> {
    if arguments.len() - fixed > limits::ARGUMENTS {
        return Err(error!(Limit, "a function has at most {} arguments", limits::ARGUMENTS));
    }
    let mut extras = SmallVec::new();
    for (index, value) in arguments.iter().enumerate().skip(fixed) {
        extras.push(Extra::of(value).map_err(|error| error.within(format_args!("argument {}", index + 1)))?);
    }
    Ok(extras)
}

/// The open `signature` with `extras` listed.
pub fn listed(signature: &Signature, extras: &[Extra]) -> Result<Signature> {
    let extras = extras.iter().map(|extra| Param::new(None, extra.ty()?)).collect::<Result<Vec<_>>>()?;
    signature.without_params().params(signature.params().iter().cloned()).ellipsis().params(extras).build()
}

#[inline(always)]
fn key_with(key: u64, extra: Extra) -> u64 {
    key.rotate_left(u64::BITS / SHORT as u32) ^ (extra as u64 + 1)
}

/// The places that a list may take, in order.
#[inline(always)]
fn probes(places: &[OnceBox<Variant>; PLACES], key: u64) -> impl Iterator<Item = &OnceBox<Variant>> {
    let first = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize;
    (0..PROBES).map(move |probe| &places[(first + probe) % PLACES])
}

impl Variants {
    /// The call with these extra values, if they are few and it has been prepared.
    #[inline(always)]
    pub fn known<A>(&self, values: &[A], type_of: impl Fn(&A) -> Result<Extra>) -> Option<&Prepared> {
        let (places, mut key) = (self.0.get().filter(|_| values.len() <= SHORT)?, 0);
        for value in values {
            key = key_with(key, type_of(value).ok()?);
        }
        let mut variants = probes(places, key).map_while(OnceBox::get);
        variants
            .find(|variant| variant.key == key && variant.extras.len() == values.len())
            .map(|variant| &variant.prepared)
    }

    /// The call of `open` with `extras`. One that cannot be remembered is put in `spare`.
    pub fn find<'a>(
        &'a self,
        open: &Prepared,
        builder: &Builder,
        extras: &[Extra],
        spare: &'a mut Option<Box<Prepared>>,
    ) -> Result<&'a Prepared> {
        let prepare = || {
            crate::sys::errno::preserving(|| {
                Prepared::new(listed(&open.signature, extras)?, builder, open.frees.clone())
            })
        };
        let places = self.0.get_or_init(|| Box::new([const { OnceBox::new() }; _]));
        let key = extras.iter().copied().fold(0, key_with);
        for place in probes(places, key) {
            let variant = place.get_or_try_init(|| {
                prepare().map(|prepared| Box::new(Variant { key, extras: extras.into(), prepared }))
            })?;
            if *variant.extras == *extras {
                return Ok(&variant.prepared);
            }
        }
        Ok(spare.insert(Box::new(prepare()?)))
    }
}
