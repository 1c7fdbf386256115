//! All that can be worked out about a call from its signature alone.

use std::ffi::c_void;
use std::sync::Arc;

use crate::abi::Shape;
use crate::error::Result;
use crate::frame::shortcuts::{FrameEntry, Returned, Returns, ValuesEntry};
use crate::frame::storage::{FrameSize, SmallFrame};
use crate::frame::{Builder, Caller};
use crate::types::{Address, Kind, Role, Scalar, Signature, Type};
use crate::value::word::Tagged;
use crate::value::{Frees, Passing, Quick, Value};

/// A parameter that is one [`Scalar`].
#[derive(Clone, Copy)]
pub struct ScalarStep {
    pub scalar: Scalar,
    pub param: u16,
    pub value: u32,
    pub offset: u32,
}

/// Any other parameter but `Pz`.
pub struct Step {
    pub ty: Type,
    pub passing: Passing,
    pub quick: Option<Quick>,
    /// For an `r` or `o`: the scalar that it refers to, if any.
    pub output: Option<Option<Scalar>>,
    pub is_context: bool,
    pub param: u16,
    pub size: u32,
    pub values: std::ops::Range<u32>,
    pub offset: u32,
}

pub const QUICK_STEPS: usize = 8;

pub struct Prepared {
    pub from_frame: FrameEntry,
    pub returns: Returns,
    pub result: Option<Scalar>,
    /// Generated code that takes the scalars straight from their values.
    pub from_values: Option<ValuesEntry>,
    pub signature: Signature,
    pub scalars: Box<[ScalarStep]>,
    pub steps: Box<[Step]>,
    /// The offset of each `Pz`.
    pub nulls: Box<[u32]>,
    /// Whether every value and the result are scalars, so that a call is first tried with no conversion.
    pub is_all_scalars: bool,
    /// Whether it has `from_values`, and at most [`QUICK_STEPS`] steps, which are all [`Quick`].
    pub is_quick: bool,
    pub value_count: u32,
    pub output_count: u32,
    pub frame: FrameSize,
    pub frees: Option<Box<Frees>>,
    pub builder_name: &'static str,
    caller: Arc<dyn Caller>,
}

impl Prepared {
    pub fn new(signature: Signature, builder: &Builder, frees: Option<Box<Frees>>) -> Result<Self> {
        let shape = Shape::new(&signature)?;
        let (builder_name, caller) = builder.prepare_call(&shape)?;
        let (mut scalars, mut steps, mut nulls) =
            (Vec::with_capacity(signature.params().len()), Vec::new(), Vec::new());
        let mut value = 0;
        for (index, (param, slot)) in signature.params().iter().zip(shape.arguments()).enumerate() {
            let (offset, values) = (slot.offset as u32, value..value + param.value_count() as u32);
            value = values.end;
            let role = if let Kind::Address(Address { role, .. }) = param.ty().kind() { Some(*role) } else { None };
            match Scalar::of_argument(param.ty(), slot) {
                Some(scalar) => scalars.push(ScalarStep { scalar, param: index as u16, value: values.start, offset }),
                None if role == Some(Role::Null) => nulls.push(offset),
                None => steps.push(Step {
                    ty: param.ty().clone(),
                    passing: Passing::of(param.ty(), &slot.ty, frees.as_deref()),
                    output: if let Kind::Reference { to, .. } = param.ty().kind() { Some(to.word()) } else { None },
                    quick: Quick::of(param.ty()),
                    is_context: role == Some(Role::Context),
                    param: index as u16,
                    size: slot.ty.size() as u32,
                    values,
                    offset,
                }),
            }
        }
        let shortcuts = caller.shortcuts();
        let frame = FrameSize::of(&shape);
        let are_quick = steps.len() <= QUICK_STEPS && steps.iter().all(|step| step.quick.is_some());
        let result = signature.result();
        let is_all_scalars = steps.is_empty()
            && (result.word().is_some() || matches!(result.kind(), Kind::Void))
            && (shortcuts.is_some() || (frame.is_small() && nulls.is_empty()));
        Ok(Self {
            is_all_scalars,
            is_quick: shortcuts.is_some() && are_quick && frame.is_small() && frees.is_none(),
            from_frame: shortcuts.map_or(through_caller, |shortcuts| shortcuts.from_frame),
            returns: shortcuts.map_or(Returns::InFrame, |shortcuts| shortcuts.returns),
            result: signature.result().word(),
            from_values: shortcuts.map(|shortcuts| shortcuts.from_values),
            output_count: signature.params().iter().filter(|param| param.is_output()).count() as u32,
            scalars: scalars.into(),
            steps: steps.into(),
            nulls: nulls.into(),
            value_count: value,
            frame,
            frees,
            signature,
            builder_name,
            caller,
        })
    }

    /// Does what `from_values` does, for a builder that has no generated code.
    ///
    /// # Safety
    ///
    /// It is all scalars, there are `value_count` values, and the call is sound.
    pub unsafe fn interpret(&self, function: *const c_void, values: &[Value]) -> Tagged {
        let mut small = SmallFrame::new();
        let frame = small.start();
        // SAFETY: passed on to the caller. The frame is small.
        unsafe {
            for (step, value) in self.scalars.iter().zip(values) {
                let Some(word) = step.scalar.accept(value) else {
                    crate::activity::reject();
                    return Tagged::VOID;
                };
                frame.add(step.offset as usize).cast::<u64>().write(word);
            }
            self.caller.call(function, frame);
            self.result.map_or(Tagged::VOID, |scalar| scalar.tagged(frame))
        }
    }

    /// Calls `function` on a full frame. It does not mark the thread as in a call.
    ///
    /// # Safety
    ///
    /// As for [`Caller::call`].
    #[inline(always)]
    pub unsafe fn call_frame(&self, function: *const c_void, frame: *mut u8) {
        // SAFETY: passed on to the caller. `through_caller` expects this context.
        unsafe { self.returns.store((self.from_frame)(frame, function, std::ptr::from_ref(self).cast()), frame) }
    }

    /// # Safety
    ///
    /// `frame` is a frame of this shape.
    #[inline(always)]
    pub unsafe fn write_nulls(&self, frame: *mut u8) {
        for &offset in &self.nulls {
            // SAFETY: the offset is that of a pointer's slot.
            unsafe { frame.add(offset as usize).cast::<usize>().write(0) };
        }
    }
}

/// The [`FrameEntry`] of a builder that has no generated code.
unsafe extern "C-unwind" fn through_caller(
    frame: *mut u8,
    function: *const c_void,
    prepared: *const c_void,
) -> Returned {
    // SAFETY: `call_frame` passes its `Prepared`, and vouches for the rest.
    unsafe { (*prepared.cast::<Prepared>()).caller.call(function, frame) };
    Returned { word: 0, float: 0.0 }
}
