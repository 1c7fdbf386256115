//! A bound function as a callback that completes the frame and calls the original.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Arc;

use super::recipe::{Fill, Recipe};
use crate::callback::Callback;
use crate::error::{Result, error};
use crate::frame::shortcuts::Compiled;
use crate::frame::storage::{FrameSize, SmallFrame};
use crate::sys::errno;
use crate::typed::{current_context, promote_in_place};
use crate::types::Type;
use crate::value::{Room, Temporaries};

pub fn through_callback(recipe: &Arc<Recipe>) -> Result<Compiled> {
    let (shared, size) = (recipe.clone(), FrameSize::of(&recipe.inner));
    // SAFETY: the callback has the outer shape, and whoever calls it vouches for the call.
    let forward = move |outer| unsafe { forward(&shared, size, outer) };
    let callback = Callback::forwarding(recipe.outer.signature(), &recipe.builder().able_to_receive(), forward)?;
    if callback.is_routed() {
        let builder = callback.builder_name();
        return Err(error!(Unsupported, "the {builder} builder cannot give a bound function an address of its own"));
    }
    Ok(Compiled { address: callback.address().expose_provenance(), keep: Arc::new(callback) })
}

/// The copies that one call made, which its result or outputs may point into.
struct Copies {
    _temporaries: Temporaries<'static>,
    _room: Box<Room>,
    _recipe: Arc<Recipe>,
}

thread_local! {
    /// Such a result is valid until the thread's next call like it, as with C's static buffers.
    static LAST_COPIES: Cell<Option<Copies>> = const { Cell::new(None) };
}

/// # Safety
///
/// `outer` is a frame of the outer shape, and calling the original is sound.
unsafe fn forward(recipe: &Arc<Recipe>, size: FrameSize, outer: *mut u8) -> Result<()> {
    let mut errno = errno::Saved::now();
    let Recipe { presets, fills, inner, constants, .. } = &**recipe;
    let may_point_into_copies = recipe.may_point_into_copies;
    let (mut small, mut room, mut kept_room) =
        (SmallFrame::new(), Room::new(), may_point_into_copies.then(|| Box::new(Room::new())));
    let frame = size.place(&mut small);
    let mut temporaries = Temporaries::new(kept_room.as_deref_mut().unwrap_or(&mut room), presets.function.frees());
    let mut passed = recipe.outer.arguments().iter();
    // SAFETY: each offset is that of a slot, of that type, in its frame.
    unsafe {
        for (((param, slot), fill), values) in
            inner.signature().params().iter().zip(inner.arguments()).zip(fills).zip(&presets.values)
        {
            let to = frame.start.add(slot.offset);
            match (fill, values) {
                (Fill::Constant, _) => copy_slot(to, constants.as_ptr().add(slot.offset), &slot.ty),
                (Fill::Context, _) => to.cast::<*mut c_void>().write(current_context()?),
                (Fill::Fresh, Some(values)) => temporaries.write_argument(param.ty(), &slot.ty, to, values)?,
                _ => {
                    let from = passed.next().expect("each passed parameter is an outer one");
                    copy_slot(to, outer.add(from.offset), &from.ty);
                    if from.ty.size() != slot.ty.size() {
                        promote_in_place(&from.ty, to, slot.ty.size());
                    }
                }
            }
        }
        errno.restore();
        presets.function.call_unmarked(frame.start);
        errno.update();
        // A string result is for our caller to free.
        temporaries.called(&recipe.void, frame.start);
        copy_slot(outer, frame.start, inner.result());
        if may_point_into_copies {
            // The room and the recipe, which it borrows, are kept with it and dropped after it.
            let temporaries = std::mem::transmute::<Temporaries<'_>, Temporaries<'static>>(temporaries);
            let copies =
                kept_room.map(|room| Copies { _temporaries: temporaries, _room: room, _recipe: recipe.clone() });
            _ = LAST_COPIES.try_with(|last| last.replace(copies));
        }
    }
    Ok(())
}

/// # Safety
///
/// Both are slots for a `ty`.
#[inline(always)]
unsafe fn copy_slot(to: *mut u8, from: *const u8, ty: &Type) {
    // SAFETY: passed on to the caller. Slots are padded to whole words.
    unsafe {
        match ty.size() {
            1..=8 => to.copy_from_nonoverlapping(from, 8),
            size => to.copy_from_nonoverlapping(from, size),
        }
    }
}
