//! The pragmas that change layouts or the names of symbols.

use foldhash::HashMap;

use super::literal;
use super::macros::Macros;
use crate::types::ByteOrder;

/// What the pragmas so far say about structs.
#[derive(Clone, Copy, Default)]
pub(super) struct Rules {
    pub pack: Packing,
    pub order: ByteOrder,
    pub ms_struct: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Packing {
    #[default]
    Natural,
    AtMost(usize),
    /// A pragma that we cannot read has set it.
    Unknown,
}

#[derive(Default)]
pub(super) struct Pragmas<'t> {
    /// Each change, with the index of the first token that it applies to.
    changes: Vec<(usize, Rules)>,
    pushed: Vec<(Option<&'t str>, Packing)>,
    /// From `#pragma redefine_extname`.
    pub link_names: HashMap<&'t str, &'t str>,
}

impl<'t> Pragmas<'t> {
    /// The rules at the token of this index.
    pub fn at(&self, index: usize) -> Rules {
        let changes = &self.changes[..self.changes.partition_point(|(first, _)| *first <= index)];
        changes.last().map_or_else(Rules::default, |(_, rules)| *rules)
    }

    /// Acts on a pragma before the token of this index, and says whether its effect is known.
    pub fn apply(&mut self, words: &[&'t str], index: usize, macros: &mut Macros<'t>) -> bool {
        let mut rules = self.at(index);
        match *words {
            ["pack", "(", ref operands @ .., ")"] => {
                rules.pack = self.pack(operands, rules.pack, macros).unwrap_or(Packing::Unknown);
            }
            ["pack" | "align", ..] | ["options", "align", ..] => rules.pack = Packing::Unknown,
            ["scalar_storage_order", "big", ..] => rules.order = ByteOrder::Big,
            ["scalar_storage_order", "little", ..] => rules.order = ByteOrder::Little,
            ["scalar_storage_order", "default"] => rules.order = ByteOrder::Native,
            ["ms_struct", switch] => rules.ms_struct = switch == "on",
            ["redefine_extname", name, symbol] => _ = self.link_names.insert(name, symbol),
            ["push_macro", "(", name, ")"] => macros.push(name.trim_matches('"')),
            ["pop_macro", "(", name, ")"] => macros.pop(name.trim_matches('"')),
            _ => return true,
        }
        self.changes.push((index, rules));
        rules.pack != Packing::Unknown
    }

    fn pack(&mut self, operands: &[&'t str], current: Packing, macros: &Macros<'t>) -> Option<Packing> {
        let number = |word: &str| match literal::integer(word)?.value {
            0 => Some(Packing::Natural),
            bytes @ (1 | 2 | 4 | 8 | 16) => Some(Packing::AtMost(bytes as usize)),
            _ => None,
        };
        // Some compilers expand a macro here and others take it for a label.
        let is_label = |word: &str| !word.starts_with(|c: char| c.is_ascii_digit()) && macros.get(word).is_none();
        let (label, packing) = match *operands {
            [] => return Some(Packing::Natural),
            ["show"] => return Some(current),
            ["pop"] => return Some(self.pushed.pop().map_or(current, |(_, packing)| packing)),
            ["pop", ",", label] => {
                let found = std::iter::from_fn(|| self.pushed.pop()).find(|(pushed, _)| *pushed == Some(label));
                return Some(found?.1);
            }
            ["push"] => (None, Some(current)),
            ["push", ",", label] if is_label(label) => (Some(label), Some(current)),
            ["push", ",", bytes] => (None, number(bytes)),
            ["push", ",", label, ",", bytes] => (Some(label), number(bytes)),
            [bytes] => return number(bytes),
            _ => return None,
        };
        self.pushed.push((label, current));
        packing
    }
}
