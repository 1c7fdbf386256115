//! Values, and the one place where they convert to and from C's bytes.
//!
//! [`Value`] holds anything that C can take or give. A runtime with values of its own implements
//! [`ToC`] and [`FromC`] for them instead, and then no `Value` stands in between.

// Inside the crate, every conversion is generic over those traits, and comes in by one of three doors.
//
// A call (`call`):
//   let frees = Frees::resolve(&signature, look_up)?;          once, for `Scm{free=name}`
//   let mut room = Room::new();                                1 KiB of stack, not initialised
//   let mut temporaries = Temporaries::new(&mut room, frees);
//   temporaries.write_argument(ty, slot_ty, slot, values)?;    for each parameter but `Pz` and `Pj`
//   ... call C ...
//   temporaries.called(result_ty, frame);
//   read_result(result_ty, frame, out)?;  temporaries.read_output(ty, referent, slot, out)?;
//   drop(temporaries);                                         frees everything, and may change errno
// `Extra::of(value)` types an extra argument of an open `...`. For bind, `is_reusable` tells which
// arguments can be written once, into `Temporaries::lasting()`.
//
// A callback (`callback`): `check_callback` once, then `Incoming::read`, `write_output` and `write_result`.
//
// Plain memory, where pointers are addresses (`memory`): `read`, `write`, `read_member`,
// `write_member`, and `extent` and `open_length` for a type that ends in an open array.
//
// `word` and `quick` take the commonest values first, and leave the rest, and every error, to `place`.

mod aggregate;
mod arena;
mod borrowed;
mod call;
mod callback;
mod compare;
mod convert;
mod dynamic;
mod extra;
mod float;
mod from;
pub(crate) mod hot;
mod managed;
mod memory;
mod owned;
mod place;
mod quick;
mod reader;
mod scalar;
mod survey;
mod wide;
pub(crate) mod word;

pub use aggregate::{List, Members, Names};
pub use borrowed::{BytesMut, CodePointer, Memory};
pub use convert::{FromC, ToC};
pub use dynamic::Value;
pub use float::WideFloat;
pub use memory::{extent, open_length, read, write};
pub use owned::{ByteString, SharedCode};
pub use place::Place;

pub(crate) use {
    arena::Room,
    call::{Passing, Temporaries, demote, is_reusable, promote, read_result},
    callback::{Incoming, check_callback, write_output, write_result},
    compare::{same_layout, same_signature},
    extra::Extra,
    float::widen,
    managed::Frees,
    memory::{read_member, write_member},
    place::in_member,
    quick::{Cell, Quick, write_struct},
    reader::read_text,
    scalar::{byte_of_bits, load_bits, sign_extend},
    survey::{is_character, open_array},
};

/// How deep a value may nest, which only a chain of `r` members can reach.
pub const DEPTH_LIMIT: usize = 384;

#[cold]
fn too_deep() -> crate::error::Error {
    crate::error::error!(Limit, "the value nests more than {DEPTH_LIMIT} levels deep, or its pointers form a cycle")
        .with_hint("declare the link as `*T` in place of `r`, and follow it one step at a time")
}
