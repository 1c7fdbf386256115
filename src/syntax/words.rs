//! Remembers what short words such as `Ii` and `Nd` were parsed as, since most signatures have nothing else.

use once_cell::race::OnceBox;

use super::Parser;
use crate::target::Target;
use crate::types::Type;

/// Each slot keeps the first word that came to it. Any other is simply parsed each time.
static WORDS: [OnceBox<(u64, Type)>; 1 << SLOT_BITS] = [const { OnceBox::new() }; _];

const SLOT_BITS: u32 = 9;
const LONGEST: usize = 4;

impl Parser<'_> {
    /// Consumes an unnamed argument or result that is one such word.
    #[inline(always)]
    pub(super) fn short_word(&mut self, is_result: bool) -> Option<Type> {
        let (start, bytes) = (self.input, self.input.rest.as_bytes());
        let mut key = u64::from(*bytes.first().filter(|first| matches!(first, b'I' | b'N' | b'S' | b'P'))?);
        let mut length = 1;
        while let Some(&byte @ (b'a'..=b'z' | b'0'..=b'9')) = bytes.get(length).filter(|_| length < LONGEST) {
            (key, length) = (key << 8 | u64::from(byte), length + 1);
        }
        // Anything else may be a further modifier, or lead to the colon of a name.
        if !matches!(bytes[length..], [] | [b'-' | b',', ..] | [b' ', b'A'..=b'Z' | b'-', ..])
            || self.target != Target::HOST
        {
            return None;
        }
        key |= u64::from(is_result) << 32;
        let slot = &WORDS[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize];
        if slot.get().is_none() {
            self.remember(slot, key, is_result);
            self.input = start;
        }
        let (_, ty) = slot.get().filter(|(known, _)| *known == key)?;
        self.input.advance(length);
        Some(ty.clone())
    }

    #[cold]
    fn remember(&mut self, slot: &OnceBox<(u64, Type)>, key: u64, is_result: bool) {
        let element = self.element(None, false);
        if let Ok(ty) = element.and_then(|element| if is_result { self.result(element) } else { self.passed(element) })
        {
            _ = slot.set(Box::new((key, ty)));
        }
    }
}
