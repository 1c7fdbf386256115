//! What all callbacks of one signature share.

use std::cell::RefCell;
use std::sync::Arc;

use super::userdata::route;
use crate::abi::Shape;
use crate::error::Result;
use crate::frame::{Builder, Entrance};
use crate::target::FloatFormat;
use crate::typed::Slots;
use crate::types::{Address, Kind, Role, Scalar, Signature, Type};
use crate::value::{Incoming, check_callback};

/// How many signatures each thread remembers, so that making a callback need not prepare again.
const REMEMBERED: usize = 16;

pub struct Prepared {
    pub shape: Shape,
    pub slots: Slots,
    /// How many values the builder writes before a frame, if it is asked to and can.
    pub written_values: Option<usize>,
    /// The offset and size of each parameter. The size is 0 unless it is a number or a pointer.
    pub words: Box<[(u32, u32)]>,
    pub result: Option<Scalar>,
    pub result_size: usize,
    pub is_void: bool,
    /// One for each parameter, and how many values they give.
    pub incoming: Box<[Incoming]>,
    pub value_count: usize,
    /// The offset of the first `Pj`.
    pub context: Option<u32>,
    pub entrance: Arc<dyn Entrance>,
    pub builder: Builder,
    pub builder_name: &'static str,
}

impl Prepared {
    /// For a callback whose values are converted.
    pub fn of(signature: &Signature, builder: &Builder) -> Result<Arc<Self>> {
        thread_local! {
            static RECENT: RefCell<Vec<Arc<Prepared>>> = const { RefCell::new(Vec::new()) };
        }
        let matches = |known: &&Arc<Self>| known.shape.signature() == signature && known.builder.is(builder);
        if let Ok(Some(known)) = RECENT.try_with(|recent| recent.borrow().iter().rfind(matches).cloned()) {
            return Ok(known);
        }
        check_callback(signature)?;
        let prepared = Self::unchecked(signature, builder)?;
        let _oldest = RECENT.try_with(|recent| {
            let mut recent = recent.borrow_mut();
            recent.push(prepared.clone());
            (recent.len() > REMEMBERED).then(|| recent.remove(0))
        });
        Ok(prepared)
    }

    /// For a callback that only passes its frame on, so that any signature will do.
    pub fn unchecked(signature: &Signature, builder: &Builder) -> Result<Arc<Self>> {
        let shape = Shape::new(signature)?;
        let (builder_name, entrance) = builder.prepare_callback(&shape, route)?;
        let incoming = Incoming::each(&shape);
        Ok(Arc::new(Self {
            slots: Slots::new(&shape),
            written_values: entrance.writes_values().then_some(shape.arguments().len()),
            words: shape.arguments().iter().map(|slot| (slot.offset as u32, plain_size(&slot.ty))).collect(),
            is_void: matches!(signature.result().kind(), Kind::Void),
            value_count: incoming.iter().map(Incoming::value_count).sum(),
            incoming,
            result_size: signature.result().size(),
            result: signature.result().word(),
            context: offset_of(&shape, Role::Context),
            builder: builder.clone(),
            shape,
            entrance,
            builder_name,
        }))
    }

    /// Zeroes the result.
    ///
    /// # Safety
    ///
    /// `frame` is a frame of this shape.
    pub unsafe fn clear_result(&self, frame: *mut u8) {
        // SAFETY: a frame starts with room for the result, and for at least a word.
        unsafe { frame.write_bytes(0, self.result_size.max(8)) };
    }
}

/// The offset of the first parameter that has `role`.
pub fn offset_of(shape: &Shape, role: Role) -> Option<u32> {
    let has_role = |kind: &Kind| matches!(kind, Kind::Address(Address { role: own, .. }) if *own == role);
    shape.arguments().iter().find(|slot| has_role(slot.ty.kind())).map(|slot| slot.offset as u32)
}

/// The size of a type that has no padding, or else 0.
fn plain_size(ty: &Type) -> u32 {
    let is_float = matches!(ty.kind(), Kind::Float(float) if float.format != FloatFormat::X87);
    if is_float || ty.as_int().is_some() || ty.is_pointer() { ty.size() as u32 } else { 0 }
}
