//! [`Place`]: where one value goes.
//!
//! It stores a number or address that is already what C wants, and leaves all else to its [`Site`].
#![allow(unsafe_code)]

mod aggregates;
mod numbers;
mod pointers;
mod site;
mod state;
mod strings;

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::ptr::NonNull;

pub(crate) use aggregates::in_member;
pub(super) use site::Site;
pub(super) use state::{Mode, State};

use super::word::{Range, tag};
use super::{BytesMut, CodePointer, Memory, ToC, WideFloat};
use crate::error::Result;
use crate::types::Type;

/// Where one value goes: an argument, a result, a member or an element.
///
/// [`ToC::to_c`] calls the one method that fits its value, and that checks the value against the
/// place's type. Whatever a method borrows for `'v` may be passed to C with no copy.
//
// It is two words, so that it travels in registers.
pub struct Place<'p, 'v> {
    /// Where a word in the site's range goes: to its bytes, or behind the pointer there.
    word: *mut u8,
    /// A `&'p mut Site`, whose own borrows may be longer than `'p`.
    site: NonNull<Site<'p, 'v>>,
    borrow: PhantomData<&'p mut ()>,
}

impl<'v> Site<'_, 'v> {
    #[inline(always)]
    pub fn place(&mut self) -> Place<'_, 'v> {
        let range = Range::of(self.ty.word());
        let is_whole = self.known.is_none() && self.state.bits().is_none() && self.bytes.len() == range.size();
        // SAFETY: if it is whole, it has the size.
        unsafe { self.place_taking(if is_whole { range } else { Range::of(None) }) }
    }

    /// # Safety
    ///
    /// The site has at least as many bytes as `range` says.
    #[inline(always)]
    pub unsafe fn place_taking(&mut self, range: &'static Range) -> Place<'_, 'v> {
        let start = self.bytes.as_mut_ptr();
        // SAFETY: passed on to the caller.
        unsafe { self.place_behind(start, range) }
    }

    /// # Safety
    ///
    /// `word` has as many bytes as `range` says, and is where the site keeps such a scalar.
    #[inline(always)]
    pub unsafe fn place_behind(&mut self, word: *mut u8, range: &'static Range) -> Place<'_, 'v> {
        self.range = range;
        Place { word, site: NonNull::from(self).cast(), borrow: PhantomData }
    }
}

impl<'p, 'v> Place<'p, 'v> {
    #[inline(always)]
    fn site(mut self) -> &'p mut Site<'p, 'v> {
        // SAFETY: it is borrowed for `'p`. No method stores a borrow of its own in a site.
        unsafe { self.site.as_mut() }
    }

    #[inline(always)]
    fn range(&self) -> &'static Range {
        // SAFETY: it is borrowed for `'p`.
        unsafe { self.site.as_ref() }.range
    }

    #[inline(always)]
    fn store(self, word: u64) -> Result<()> {
        // SAFETY: the site has the size of its range.
        unsafe { self.range().store(word, self.word) };
        Ok(())
    }

    /// # Safety
    ///
    /// `number` has the size of the range.
    #[inline(always)]
    unsafe fn store_exactly<T>(self, number: T) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.word.cast::<T>().write_unaligned(number) };
        Ok(())
    }

    /// The type that the value must fit. For `r` in a call it is the type referred to, and for an
    /// extra argument of an open `...` it is at first `void`.
    #[inline]
    pub fn ty(&self) -> &'p Type {
        // SAFETY: it is borrowed for `'p`.
        unsafe { self.site.as_ref() }.ty()
    }

    /// Whether it lies in a union or in plain memory, where a string or `r` member takes only an address.
    #[inline]
    pub fn is_plain_memory(&self) -> bool {
        // SAFETY: it is borrowed for `'p`.
        unsafe { self.site.as_ref() }.state.is(Mode::Memory)
    }

    /// Puts a value here that does not live for `'v`. Its strings are copied, its functions are kept
    /// alive for a call, and it can lend no buffer.
    #[inline]
    pub fn copy<V: ToC + ?Sized>(mut self, value: &V) -> Result<()> {
        // SAFETY: the site is borrowed for `'p`, and once it is fleeting nothing is lent.
        unsafe {
            let state = &mut self.site.as_mut().state;
            *state = state.with(state::FLEETING, true);
            self.assume_alive(value)
        }
    }

    /// Puts a value here that the borrow checker cannot see to live for `'v`, such as a runtime's
    /// object behind a lock guard or a collected handle. Unlike [`copy`](Self::copy), it lends its buffers.
    ///
    /// # Safety
    ///
    /// The bytes that `value` lends stay valid and in place for `'v`, as if they were borrowed.
    #[inline]
    pub unsafe fn assume_alive<V: ToC + ?Sized>(self, value: &V) -> Result<()> {
        value.to_c(Place { word: self.word, site: self.site.cast(), borrow: PhantomData })
    }

    /// No value, which fits only `void`.
    #[inline]
    pub fn void(self) -> Result<()> {
        self.site().void()
    }

    /// A boolean, for `_Bool` or any integer.
    #[inline]
    pub fn bool(self, b: bool) -> Result<()> {
        if self.range().tag() == tag::TRUTH { self.store(b.into()) } else { self.site().bool(b) }
    }

    /// An integer: for an integer that it fits, a float that holds it exactly, or an untyped address.
    #[inline(always)]
    pub fn int(self, n: i64) -> Result<()> {
        if self.range().takes(tag::INT, n as u64) { self.store(n as u64) } else { self.site().int(n) }
    }

    /// An integer, as for [`int`](Self::int).
    #[inline]
    pub fn int128(self, n: i128) -> Result<()> {
        match n.try_into() {
            Ok(n) => self.int(n),
            Err(_) => self.site().int128(n),
        }
    }

    /// An integer, as for [`int`](Self::int).
    #[inline]
    pub fn uint128(self, n: u128) -> Result<()> {
        self.site().uint128(n)
    }

    /// A floating-point number, rounded once to the place's format. A finite number that would
    /// round to an infinity is an error.
    #[inline(always)]
    pub fn float(self, x: f64) -> Result<()> {
        match self.range().tag() {
            // SAFETY: the site has the size of its range.
            tag::FLOAT => unsafe { self.store_exactly(x) },
            // SAFETY: likewise.
            tag::SINGLE if (x as f32).is_finite() => unsafe { self.store_exactly(x as f32) },
            _ => self.site().float(x),
        }
    }

    /// A floating-point number of any format, as for [`float`](Self::float).
    #[inline]
    pub fn wide_float(self, x: WideFloat) -> Result<()> {
        self.site().wide_float(x)
    }

    /// A complex number. A [`list`](Self::list) of two does as well, and keeps wider parts whole.
    #[inline]
    pub fn complex(self, re: f64, im: f64) -> Result<()> {
        self.site().complex(re, im)
    }

    /// NULL, for any pointer, string, `r` or array argument.
    #[inline]
    pub fn null(self) -> Result<()> {
        if self.range().tag() == tag::POINTER { self.store(0) } else { self.site().null() }
    }

    /// An address, for any pointer, string or array argument. With `r` it is the value referred to.
    #[inline(always)]
    pub fn pointer(self, address: *const c_void) -> Result<()> {
        match self.range().tag() {
            // SAFETY: the site has the size of its range.
            tag::POINTER => unsafe { self.store_exactly(address.expose_provenance()) },
            _ => self.site().pointer(address),
        }
    }

    /// The caller's own bytes, which C may change: for `Sb`, `Ip`, `*T` or an array argument.
    #[inline]
    pub fn buffer(self, buffer: BytesMut<'v>) -> Result<()> {
        self.site().buffer(buffer)
    }

    /// Typed memory: its address for a pointer, `r` or array argument, and otherwise its bytes.
    #[inline]
    pub fn memory(self, memory: Memory<'v>) -> Result<()> {
        self.site().memory(memory)
    }

    /// A function, for `If`, `Ip` or a function pointer whose signature C sees as the same.
    /// The caller keeps it alive for as long as C may call it.
    #[inline]
    pub fn function(self, function: &dyn CodePointer) -> Result<()> {
        self.site().function(function)
    }

    /// A string, which is copied: for any `S`, a `char *`, an array of bytes, or an enum that has a
    /// constant of that name. For a wide string it must be UTF-8.
    #[inline]
    pub fn text(self, text: &[u8]) -> Result<()> {
        self.site().text(text)
    }

    /// As [`text`](Self::text), but with no copy for `S` or `const char *`.
    #[inline]
    pub fn c_str(self, text: &'v CStr) -> Result<()> {
        self.site().c_str(text)
    }

    /// Bytes, which are copied. They go wherever [`text`](Self::text) does, and to `const void *`
    /// too, and for a `char *` they may contain NULs.
    #[inline]
    pub fn bytes(self, bytes: &[u8]) -> Result<()> {
        self.site().bytes(bytes)
    }

    /// As [`bytes`](Self::bytes), but with no copy for a pointer to `const unsigned char` or `const void`.
    #[inline]
    pub fn borrowed_bytes(self, bytes: &'v [u8]) -> Result<()> {
        self.site().borrowed_bytes(bytes)
    }

    /// The very bytes that C is to see, whatever the type.
    #[inline]
    pub fn raw(self, bytes: &[u8]) -> Result<()> {
        self.site().raw(bytes)
    }

    /// The elements of an array or vector, the members of a struct in order, all the members of a
    /// union, the two parts of a complex number, or the units of a string. `write` puts each in its place.
    #[inline]
    pub fn list<T>(
        self,
        items: impl ExactSizeIterator<Item = T>,
        write: impl FnMut(T, Place<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        self.site().list(items, write)
    }

    /// The members of a struct by name, all of them; or of a union, one or several whose bytes agree.
    /// A member that has no name goes by its index. `write` puts each in its place.
    #[inline]
    pub fn members<N: AsRef<str>, T>(
        self,
        members: impl IntoIterator<Item = (N, T)>,
        write: impl FnMut(T, Place<'_, 'v>) -> Result<()>,
    ) -> Result<()> {
        self.site().members(members.into_iter(), write)
    }
}
