//! Describes C types to libffi as they are, for a processor that has no classifier.
//!
//! Only what libffi can name is taken: scalars, and structs that it lays out just as we do.

use foldhash::HashMap;
use libffi::raw::{self, ffi_type};

use super::description::{Description, Draft, Form, Transfer, Types, builtin, size_of_carrier};
use crate::abi::Shape;
use crate::error::{Error, Result, error};
use crate::types::{Array, FloatFormat, Kind, Length, Record, RecordKind, Type};

pub fn describe(shape: &Shape) -> Result<Description> {
    let mut draft = Draft::new();
    let mut describer = Describer { types: &mut draft.types, known: HashMap::default() };
    let whole = |carrier, frame, ty: &Type| Transfer { carrier, within: 0, frame, size: ty.size(), form: Form::Bytes };
    for (index, slot) in shape.arguments().iter().enumerate() {
        draft.carriers.push(describer.ty(&slot.ty)?);
        draft.arguments.push(whole(index, slot.offset, &slot.ty));
    }
    let result = shape.result();
    if !matches!(result.kind(), Kind::Void) {
        draft.result_carrier = describer.ty(result)?;
        let mut transfer = whole(0, 0, result);
        if let Some(int) = result.as_int().filter(|_| result.size() < size_of::<usize>()) {
            transfer.form = Form::Widened { signed: int.signed };
            transfer.within = if cfg!(target_endian = "big") { size_of::<usize>() - result.size() } else { 0 };
        }
        draft.result.push(transfer);
    }
    draft.prepare(raw::ffi_abi_FFI_DEFAULT_ABI, shape.signature().fixed_params())
}

struct Describer<'a> {
    types: &'a mut Types,
    known: HashMap<*const Record, *mut ffi_type>,
}

impl Describer<'_> {
    fn ty(&mut self, ty: &Type) -> Result<*mut ffi_type> {
        if let Some(int) = ty.as_int() {
            return integer(ty.size(), int.signed);
        }
        match ty.kind() {
            _ if ty.is_pointer() => Ok(builtin!(ffi_type_pointer)),
            Kind::Float(float) if float.format == FloatFormat::Binary32 => Ok(builtin!(ffi_type_float)),
            Kind::Float(float) if float.format == FloatFormat::Binary64 => Ok(builtin!(ffi_type_double)),
            Kind::Array(Array { element, length: Length::Fixed(length @ 1..) }) => {
                let element = self.ty(element)?;
                Ok(self.types.structure(vec![element; *length]))
            }
            Kind::Text(text) if ty.size() > 0 && text.count.is_none() => {
                let unit = text.unit.size(ty.target());
                Ok(self.types.structure(vec![integer(unit, false)?; ty.size() / unit]))
            }
            Kind::Record(record) => self.record(ty, record),
            _ => Err(unknown("this type")),
        }
    }

    fn record(&mut self, ty: &Type, record: &Record) -> Result<*mut ffi_type> {
        if let Some(known) = self.known.get(&std::ptr::from_ref(record)) {
            return Ok(*known);
        }
        if record.kind() == RecordKind::Union || record.declared().any(|member| member.bits().is_some()) {
            return Err(unknown("a union or a bitfield"));
        }
        let members = record.members().iter().map(|member| self.ty(member.ty())).collect::<Result<_>>()?;
        let described = self.types.structure(members);
        let mut offsets = vec![0; record.members().len()];
        // SAFETY: the type is well formed, and there is an offset for each member.
        let (status, align) = unsafe {
            let status = raw::ffi_get_struct_offsets(raw::ffi_abi_FFI_DEFAULT_ABI, described, offsets.as_mut_ptr());
            (status, usize::from((*described).alignment))
        };
        if status != raw::ffi_status_FFI_OK
            || (size_of_carrier(described), align) != (ty.size(), ty.align())
            || !offsets.into_iter().eq(record.members().iter().map(|member| member.offset()))
        {
            return Err(unknown("an empty, packed or over-aligned struct"));
        }
        self.known.insert(record, described);
        Ok(described)
    }
}

fn integer(size: usize, signed: bool) -> Result<*mut ffi_type> {
    Ok(match (size, signed) {
        (1, true) => builtin!(ffi_type_sint8),
        (2, true) => builtin!(ffi_type_sint16),
        (4, true) => builtin!(ffi_type_sint32),
        (8, true) => builtin!(ffi_type_sint64),
        (1, false) => builtin!(ffi_type_uint8),
        (2, false) => builtin!(ffi_type_uint16),
        (4, false) => builtin!(ffi_type_uint32),
        (8, false) => builtin!(ffi_type_uint64),
        _ => return Err(unknown("a 128-bit integer")),
    })
}

fn unknown(what: &str) -> Error {
    error!(Unsupported, "libffi cannot pass {what} by value on this processor")
        .with_hint("only plain scalars and structs of them can be; pass anything else through a pointer")
}

/// An unlisted target has the host's own C types, so this runs anywhere.
#[cfg(test)]
mod tests {
    use std::ffi::c_void;
    use std::sync::Arc;

    use crate::abi::Shape;
    use crate::error::{ErrorKind, Result};
    use crate::frame::libffi::Libffi;
    use crate::frame::{CallIn, CallOut, Caller, Receiver};
    use crate::target::Target;
    use crate::types::Scope;

    fn shape(text: &str) -> Shape {
        Shape::new(&Scope::for_target(Target::Unlisted).parse_signature(text).unwrap()).unwrap()
    }

    fn caller(text: &str) -> Result<Arc<dyn Caller>> {
        CallOut::prepare(&Libffi, &shape(text))
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    struct Sample {
        weight: f64,
        counts: [i16; 4],
    }

    #[test]
    fn a_plain_struct_goes_both_ways() {
        extern "C" fn scaled(sample: Sample, by: i8) -> Sample {
            Sample { weight: sample.weight * f64::from(by), counts: sample.counts.map(|n| n * i16::from(by)) }
        }
        #[repr(C, align(8))]
        struct Frame(Sample, Sample, [i8; 8]);
        let given = Sample { weight: 1.5, counts: [1, 2, 3, 4] };
        let mut frame = Frame(given, given, [-2, 9, 9, 9, 9, 9, 9, 9]);
        let caller = caller("(Nd [Is;4]) I3->(Nd [Is;4])").unwrap();
        // SAFETY: that is the function's signature and frame.
        unsafe { caller.call(scaled as *const c_void, (&raw mut frame).cast()) };
        assert_eq!(frame.0, Sample { weight: -3.0, counts: [-2, -4, -6, -8] });
    }

    #[test]
    fn extra_arguments_are_declared_as_such() {
        let mut text = [0u8; 16];
        let word =
            |n: usize| u64::from_ne_bytes(std::array::from_fn(|at| n.to_ne_bytes().get(at).copied().unwrap_or(0)));
        let (buffer, pattern) = (text.as_mut_ptr().expose_provenance(), c"%.2f".as_ptr().expose_provenance());
        let mut frame = [0, word(buffer), word(16), word(pattern), 0.25f64.to_bits()];
        // SAFETY: that is the function's signature and frame.
        unsafe {
            caller("Ip Iu S ... Nf->Ii").unwrap().call(libc::snprintf as *const c_void, frame.as_mut_ptr().cast())
        };
        assert_eq!(&text[..5], b"0.25\0");
    }

    #[test]
    fn a_callback_widens_its_result() {
        unsafe extern "C" fn negate(_: *const Receiver, frame: *mut u8) {
            // SAFETY: it is a frame of `I3->I3`.
            unsafe { frame.write(frame.add(8).read().wrapping_neg()) }
        }
        let entrance = CallIn::prepare(&Libffi, &shape("I3->I3"), |_, _, _| ()).unwrap();
        let receiver = Receiver { receive: negate };
        // SAFETY: the receiver outlives the entry, whose result fills the register.
        unsafe {
            let entry = entrance.open(&receiver).unwrap();
            assert_eq!(std::mem::transmute::<*const c_void, extern "C" fn(i8) -> i32>(entrance.address(entry))(5), -5);
            entrance.close(entry);
        }
    }

    #[test]
    fn what_libffi_cannot_name_is_declined() {
        for text in
            ["(Ii | Nf)->", "(Ii{3})->", "(Ic Ii)!->", "->(Ii)@16", "()->", "I7->", "N4->", "<Nf;4>->", "(Ii [Ii])->"]
        {
            assert_eq!(caller(text).err().map(|error| error.kind()), Some(ErrorKind::Unsupported), "{text}");
        }
    }
}
