//! Reading and writing the parts of a value in memory.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::slice;

use super::reflect::sigcall_type;
use super::status::{guard, sigcall_status};
use super::{answer, free, given, is_null, new_handle, text_at};
use crate::error::{Result, error};
use crate::types::Member;
use crate::value::{Value, read_member, write_member};
use crate::view::Layout;

/// One part of a type, resolved once. It outlives the type.
///
/// Its functions take the `memory` where the whole value starts, which needs no alignment, and its
/// `size`. They touch only the field's own bytes, and check that these lie within `size`. Byte order
/// and bitfields are handled. A value that does not fit is an error, which changes nothing.
pub struct sigcall_field {
    member: Member,
    offset: usize,
    path: Box<str>,
}

impl sigcall_field {
    /// Its bytes within the `size` bytes at `memory`.
    fn bytes(&self, memory: *const c_void, size: usize) -> Result<*mut [u8]> {
        let (offset, extent) = (self.offset, self.member.extent());
        if memory.is_null() {
            return Err(is_null("memory"));
        }
        if offset + extent > size {
            return Err(error!(Bounds, "the field ends at byte {}, but there are only {size}", offset + extent));
        }
        Ok(std::ptr::slice_from_raw_parts_mut(memory.cast::<u8>().cast_mut().wrapping_add(offset), extent))
    }

    /// Runs `work` on the field, and names the field in its error.
    fn with<T>(field: Option<&Self>, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let field = given(field, "field")?;
        work(field).map_err(|error| if field.path.is_empty() { error } else { error.in_member(&field.path) })
    }
}

/// # Safety
///
/// `memory` is NULL, or has `size` bytes.
unsafe fn get<T>(
    field: Option<&sigcall_field>,
    (memory, size): (*const c_void, usize),
    wanted: &str,
    convert: impl FnOnce(&Value) -> Option<T>,
) -> Result<T> {
    sigcall_field::with(field, |field| {
        // SAFETY: the bytes lie within the memory.
        let value = read_member(&field.member, unsafe { &*field.bytes(memory, size)? }, 0)?;
        convert(&value).ok_or_else(|| error!(Value, "its value, of type `{:?}`, is no {wanted}", field.member.ty()))
    })
}

/// # Safety
///
/// `memory` is NULL, or has `size` bytes that can be written.
unsafe fn set(field: Option<&sigcall_field>, memory: *mut c_void, size: usize, value: Value) -> sigcall_status {
    // SAFETY: the bytes lie within the memory.
    let write =
        |field: &sigcall_field| write_member(&field.member, unsafe { &mut *field.bytes(memory, size)? }, 0, &value);
    guard(|| sigcall_field::with(field, write))
}

/// Resolves a path such as "pos[2].x". "" is the whole value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_field_new(
    r#type: Option<&sigcall_type>,
    path: *const c_char,
    out: Option<&mut MaybeUninit<*mut sigcall_field>>,
) -> sigcall_status {
    new_handle(out, || {
        // SAFETY: C passes NULL or a string.
        let path = unsafe { text_at(path, "path") }?;
        let (member, offset) = Layout::new(given(r#type, "type")?.reflection.ty())?.member_at(path)?;
        Ok(sigcall_field { member, offset, path: path.into() })
    })
}

/// The offset of the field's first byte.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_field_offset(
    field: Option<&sigcall_field>,
    out: Option<&mut MaybeUninit<usize>>,
) -> sigcall_status {
    answer(out, || Ok(given(field, "field")?.offset))
}

/// Reads an integer, an enum or a `_Bool`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_field_get_int(
    field: Option<&sigcall_field>,
    memory: *const c_void,
    size: usize,
    out: Option<&mut MaybeUninit<i64>>,
) -> sigcall_status {
    // SAFETY: C vouches for the memory.
    answer(out, || unsafe {
        get(field, (memory, size), "`int64_t`", |value| value.as_bool().map(i64::from).or(value.as_i64()))
    })
}

/// Reads the same, where it may be above `INT64_MAX`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_field_get_uint(
    field: Option<&sigcall_field>,
    memory: *const c_void,
    size: usize,
    out: Option<&mut MaybeUninit<u64>>,
) -> sigcall_status {
    // SAFETY: C vouches for the memory.
    answer(out, || unsafe {
        get(field, (memory, size), "`uint64_t`", |value| value.as_bool().map(u64::from).or(value.as_u64()))
    })
}

/// Reads a floating-point number that a `double` holds exactly.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_field_get_double(
    field: Option<&sigcall_field>,
    memory: *const c_void,
    size: usize,
    out: Option<&mut MaybeUninit<f64>>,
) -> sigcall_status {
    // SAFETY: C vouches for the memory.
    answer(out, || unsafe { get(field, (memory, size), "`double`", exact_double) })
}

/// Reads a pointer, which it does not follow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_field_get_pointer(
    field: Option<&sigcall_field>,
    memory: *const c_void,
    size: usize,
    out: Option<&mut MaybeUninit<*mut c_void>>,
) -> sigcall_status {
    // SAFETY: C vouches for the memory.
    answer(out, || unsafe { get(field, (memory, size), "`void *`", |value| value.as_ptr()) })
}

fn exact_double(value: &Value) -> Option<f64> {
    match *value {
        Value::Float(x) => Some(x),
        Value::WideFloat(x) => Some(x.to_f64()).filter(|narrow| narrow.is_nan() || x == (*narrow).into()),
        _ => None,
    }
}

/// Copies the text of an `S{N}`, or the bytes of a `char` array, to `buffer`, and a NUL after it.
/// Wide text comes as UTF-8. `out` gets its length without the NUL, also when the status is
/// `SIGCALL_ERROR_BOUNDS` because `capacity` is too small. With a `capacity` of 0, `buffer` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_field_get_text(
    field: Option<&sigcall_field>,
    memory: *const c_void,
    size: usize,
    buffer: *mut c_char,
    capacity: usize,
    out: Option<&mut MaybeUninit<usize>>,
) -> sigcall_status {
    // SAFETY: C vouches for the memory, and for `capacity` bytes at `buffer`.
    guard(|| unsafe {
        let mut text = get(field, (memory, size), "text in place", |value| value.as_bytes().map(<[u8]>::to_vec))?;
        given(out, "out")?.write(text.len());
        text.push(0);
        if text.len() > capacity {
            return Err(error!(Bounds, "the text and its NUL take {} bytes, but `capacity` is {capacity}", text.len()));
        }
        given(std::ptr::NonNull::new(buffer), "buffer")?.as_ptr().copy_from(text.as_ptr().cast(), text.len());
        Ok(())
    })
}

/// Writes an integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_field_set_int(
    field: Option<&sigcall_field>,
    memory: *mut c_void,
    size: usize,
    value: i64,
) -> sigcall_status {
    // SAFETY: C vouches for the memory.
    unsafe { set(field, memory, size, value.into()) }
}

/// Writes an unsigned integer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_field_set_uint(
    field: Option<&sigcall_field>,
    memory: *mut c_void,
    size: usize,
    value: u64,
) -> sigcall_status {
    // SAFETY: C vouches for the memory.
    unsafe { set(field, memory, size, value.into()) }
}

/// Writes a floating-point number, rounded to the field's precision.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_field_set_double(
    field: Option<&sigcall_field>,
    memory: *mut c_void,
    size: usize,
    value: f64,
) -> sigcall_status {
    // SAFETY: C vouches for the memory.
    unsafe { set(field, memory, size, value.into()) }
}

/// Writes a pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_field_set_pointer(
    field: Option<&sigcall_field>,
    memory: *mut c_void,
    size: usize,
    value: *const c_void,
) -> sigcall_status {
    // SAFETY: C vouches for the memory.
    unsafe { set(field, memory, size, value.into()) }
}

/// Writes `length` bytes of text to an `S{N}` or a `char` array, or the name of a constant to an enum.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sigcall_field_set_text(
    field: Option<&sigcall_field>,
    memory: *mut c_void,
    size: usize,
    text: *const c_char,
    length: usize,
) -> sigcall_status {
    if text.is_null() {
        return guard(|| Err(is_null("text")));
    }
    // SAFETY: C vouches for the memory and the text, which is copied first since it may lie in the memory.
    unsafe { set(field, memory, size, Value::Text(slice::from_raw_parts(text.cast(), length).to_vec().into())) }
}

/// Frees the handle.
#[unsafe(no_mangle)]
pub extern "C" fn sigcall_field_free(field: Option<Box<sigcall_field>>) {
    free(field);
}
