//! The bytes that the compiler gave to a case's values, and the comparison with them.

use sigcall::Signature;

use super::case::{Case, Element};
use super::leaves::Leaves;
use crate::common::model::Datum;

/// What went wrong, if anything did.
pub type Verdict = Result<(), String>;

/// One of C's constants.
pub struct Constant<'a> {
    pub bytes: &'a [u8],
    element: &'a Element,
    datum: &'a Datum,
    leaves: Leaves,
}

impl Constant<'_> {
    /// Compares `found` with it, leaf by leaf. `what` names it in the message.
    pub fn compare(&self, found: &[u8], what: impl std::fmt::Display) -> Verdict {
        let Some((leaf, offset)) = self.leaves.difference(self.bytes, found) else { return Ok(()) };
        let leaves = self.element.ty.leaves(self.datum);
        let path = leaves.get(leaf).map_or("", |leaf| &leaf.path);
        let (expected, found) = (self.bytes, &found[..self.bytes.len()]);
        Err(format!("{what}{path} is wrong at byte {offset}:\n  expected {expected:02x?}\n  found    {found:02x?}"))
    }
}

pub struct Oracle<'a> {
    pub case: &'a Case,
    pub signature: Signature,
    pub arguments: Vec<Constant<'a>>,
    /// What the callee stores through each argument that has `r` or `o`.
    pub written: Vec<Option<Constant<'a>>>,
    pub result: Option<Constant<'a>>,
}

impl<'a> Oracle<'a> {
    /// `bytes` gives the constant of each element in turn, and what is written through it.
    pub fn new(case: &'a Case, mut bytes: impl FnMut() -> (&'a [u8], &'a [u8])) -> Self {
        let text = case.signature();
        let signature = case.scope().parse_signature(&text).unwrap_or_else(|error| panic!("{text}: {error}"));
        let types = signature.params().iter().map(|param| param.ty()).chain([signature.result()]);
        let (mut arguments, mut written) = (Vec::new(), Vec::new());
        for (element, ty) in case.elements().zip(types) {
            let (given, left) = bytes();
            let constant = |bytes: &'a [u8], datum| Constant {
                bytes,
                element,
                datum,
                leaves: Leaves::new(element, datum, ty, bytes.len()),
            };
            arguments.push(constant(given, &element.datum));
            written.push(element.written().map(|datum| constant(left, datum)));
        }
        let result = case.result.as_ref().and_then(|_| arguments.pop());
        Self { case, signature, arguments, written, result }
    }
}

/// Puts the C program's `flaws` into words.
pub fn no_flaws(flaws: u32) -> Verdict {
    match flaws {
        0 => Ok(()),
        _ if flaws & 1 != 0 => Err("a value is misaligned".into()),
        _ if flaws & 2 != 0 => Err("the stack is misaligned".into()),
        4 => Err("a narrow integer was not extended".into()),
        _ => Err("it crashed".into()),
    }
}
