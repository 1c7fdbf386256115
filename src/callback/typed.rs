//! Closures that take Rust types, and the userdata among those types.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use super::Userdata;
use super::prepared::Prepared;
use super::record::{Doors, Record, Way, catching, fail, receive};
use crate::activity::Inside;
use crate::error::Result;
use crate::frame::Receiver;
use crate::typed::private::{Bank, Position, Sealed};
use crate::typed::{CallbackArguments, Inbound, Native, Slots};
use crate::types::{Address, Kind, Role, Type};

/// The doors of a body that takes `A` and gives `R`, both as C sees them.
pub fn typed_doors<A: CallbackArguments, R: Native, Body: Fn(&Prepared, A::Raw) -> Result<R::Raw>>(
    prepared: &Prepared,
    _: &Body,
) -> Doors {
    let in_registers = const { matches!(Slots::registers::<A, R>(), Some((..=INT_REGISTERS, ..=8))) };
    let way = if in_registers && prepared.slots.is_exact {
        Way::Direct(direct::<A, R, Body> as *const c_void)
    } else {
        Way::Frame
    };
    Doors { receive: through_frame::<A, R, Body>, way }
}

unsafe extern "C" fn through_frame<A: CallbackArguments, R: Native, Body: Fn(&Prepared, A::Raw) -> Result<R::Raw>>(
    this: *const Receiver,
    frame: *mut u8,
) {
    // SAFETY: a builder passes the record that this was given to, and a frame of its shape, which
    // `A` and `R` were checked against.
    unsafe {
        receive::<Body>(this, frame, |record| {
            let prepared = &*record.header.prepared;
            prepared.slots.arguments_from_c(frame);
            let result = (record.body)(prepared, A::read(frame, &prepared.slots.offsets))?;
            frame.cast::<R::Raw>().write_unaligned(result);
            prepared.slots.reorder_result(frame);
            Ok(())
        })
    }
}

/// Defines `direct`, which a trampoline jumps to with the arguments still in their registers. It
/// names every argument register, and the last integer one holds the record.
macro_rules! direct {
    ($($int:ident)*; $($float:ident)*) => {
        const INT_REGISTERS: usize = [$(stringify!($int)),*].len();

        unsafe extern "C" fn direct<A: CallbackArguments, R: Native, Body: Fn(&Prepared, A::Raw) -> Result<R::Raw>>(
            $($int: u64,)*
            this: *const Record<Body>,
            $($float: f64,)*
        ) -> R::Raw {
            // SAFETY: `typed_doors` checked that the arguments and the result travel in these registers.
            unsafe {
                let Some(inside) = Inside::try_enter(this.expose_provenance()) else {
                    return direct_with_room::<A, R, Body>($($int,)* this, $($float,)*);
                };
                let (record, arguments) = (&*this, A::take(&[$($int),*], &[$($float.to_bits()),*]));
                match catching(|| (record.body)(&record.header.prepared, arguments)) {
                    Ok(result) => {
                        inside.leave();
                        result
                    }
                    Err(failure) => {
                        let mut frame = MaybeUninit::<u64>::uninit();
                        fail(failure, frame.as_mut_ptr().cast());
                        frame.as_ptr().cast::<R::Raw>().read_unaligned()
                    }
                }
            }
        }

        #[cold]
        #[inline(never)]
        unsafe extern "C" fn direct_with_room<A: CallbackArguments, R: Native, Body: Fn(&Prepared, A::Raw) -> Result<R::Raw>>(
            $($int: u64,)*
            this: *const Record<Body>,
            $($float: f64,)*
        ) -> R::Raw {
            Inside::make_room();
            // SAFETY: the same call as before, which now finds room.
            unsafe { direct::<A, R, Body>($($int,)* this, $($float,)*) }
        }
    };
}

#[cfg(target_arch = "aarch64")]
direct!(i0 i1 i2 i3 i4 i5 i6; f0 f1 f2 f3 f4 f5 f6 f7);
#[cfg(not(target_arch = "aarch64"))]
direct!(i0 i1 i2 i3 i4; f0 f1 f2 f3 f4 f5 f6 f7);

impl<T> Sealed for Userdata<T> {}

impl<T: 'static> Native for Userdata<T> {
    type At<'a> = Self;
    type Raw = *const c_void;
    const BANK: Bank = Bank::Int;

    fn fits(ty: &Type, _: Position) -> bool {
        matches!(
            ty.kind(),
            Kind::Address(Address { role: Role::Userdata | Role::Invocant | Role::Handle | Role::Data, .. })
        )
    }
}

impl<T: 'static> Inbound for Userdata<T> {
    #[inline]
    unsafe fn from_raw<'a>(raw: *const c_void) -> Result<Self::At<'a>> {
        Self::from_ptr(raw)
    }
}
