//! A signature reduced to what C sees, and the flat frame that holds one call's values.

use crate::error::{Result, error};
use crate::types::{ByteOrder, Int, Kind, Precision, Rank, Role, Signature, Type, limits};

/// Each slot of a frame starts at a multiple of this and is padded to one.
const WORD: usize = 8;

/// Where one value lies in a frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Slot {
    /// The type that C sees.
    pub ty: Type,
    /// Its offset in the frame.
    pub offset: usize,
}

/// A signature as C sees it: arrays have decayed to pointers, and extra arguments are promoted.
///
/// It also lays out the *frame*: the result at offset 0, then every parameter in order (`o`, `Pz`
/// and `Pj` too), each padded to a multiple of 8 bytes, and the result to at least 8. So where no
/// value is wider than 8 bytes, a frame is an array of words with the result first. A value lies at
/// the start of its slot, in the bytes that C would store, and the rest of the slot is ignored.
#[derive(Clone, Debug)]
pub struct Shape {
    signature: Signature,
    arguments: Vec<Slot>,
    frame_size: usize,
}

impl Shape {
    /// The shape of `signature`. An open `...` counts as having no extra arguments.
    pub fn new(signature: &Signature) -> Result<Self> {
        let result = signature.result();
        if result.size() > limits::STACK_BYTES {
            return Err(error!(Limit, "a result is at most {} bytes", limits::STACK_BYTES));
        }
        let fixed = signature.fixed_params().unwrap_or(usize::MAX);
        let start = result.size().next_multiple_of(WORD).max(WORD);
        let mut offset = start;
        let mut arguments = Vec::with_capacity(signature.params().len());
        for (index, param) in signature.params().iter().enumerate() {
            let ty = passed_as(param.ty(), index >= fixed)?;
            let size = ty.size().next_multiple_of(WORD);
            // The registers of any convention hold less than this; its plan applies the exact limit.
            if offset - start + size > limits::STACK_BYTES + 256 {
                return Err(too_much_stack());
            }
            arguments.push(Slot { ty, offset });
            offset += size;
        }
        Ok(Self { signature: signature.clone(), arguments, frame_size: offset })
    }

    /// The signature that it was made from.
    #[inline]
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// One slot for each parameter.
    #[inline]
    pub fn arguments(&self) -> &[Slot] {
        &self.arguments
    }

    /// The type of the result, which lies at offset 0.
    #[inline]
    pub fn result(&self) -> &Type {
        self.signature.result()
    }

    /// The bytes in a frame.
    #[inline]
    pub fn frame_size(&self) -> usize {
        self.frame_size
    }

    /// The alignment of a frame: that of the result, which C may write in place, and at least 8.
    #[inline]
    pub fn frame_align(&self) -> usize {
        self.result().align().max(self.result().natural_align()).max(WORD)
    }
}

pub(super) fn too_much_stack() -> crate::error::Error {
    error!(Limit, "the arguments take more than {} bytes of stack", limits::STACK_BYTES)
}

/// The type that C sees for a parameter, after decay and, for an `extra` one, the default promotions.
fn passed_as(ty: &Type, extra: bool) -> Result<Type> {
    let target = ty.target();
    match ty.kind() {
        _ if ty.decays() => Ok(Type::address(Role::Data, ByteOrder::Native, target)),
        Kind::Float(float) if extra && float.precision == Precision::Single => {
            Type::float(Precision::Double, ByteOrder::Native, target)
        }
        _ if extra && ty.as_int().is_some() && ty.size() < 4 => Ok(Type::int(Int::plain(Rank::Int, target), target)),
        _ => Ok(ty.clone()),
    }
}
