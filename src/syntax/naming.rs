//! What both printers need to know about a type: its name, and what was done to it.

use foldhash::HashMap;

use crate::types::{Item, Kind, Name, Qualifiers, Scope, Type, limits};

/// Printing stops past this many bytes. Parsed text never prints this long, but types that share
/// their parts without naming them can.
pub(super) const PRINTED_TEXT: usize = 16 * limits::SIGNATURE_TEXT;

/// The typedefs of a scope, by the type that each stands for.
pub(crate) struct Typedefs<'a> {
    pub scope: &'a Scope,
    names: HashMap<*const Kind, &'a Name>,
}

impl<'a> Typedefs<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        let mut names = HashMap::default();
        for (name, item) in scope.items() {
            if let Item::Type(ty) = item
                && gains_by_name(ty)
            {
                names.entry(std::ptr::from_ref(ty.kind())).or_insert(name);
            }
        }
        Self { scope, names }
    }

    /// The first typedef of this very type.
    pub fn name(&self, ty: &Type) -> Option<&'a Name> {
        self.names.get(&std::ptr::from_ref(ty.kind())).copied()
    }
}

/// Plain scalars are shared by unrelated typedefs, and tagged types have a name already.
fn gains_by_name(ty: &Type) -> bool {
    let is_plain = ty.qualifiers() == Qualifiers::default() && own_alignment(ty).is_none();
    match ty.kind() {
        Kind::Void | Kind::Int(_) | Kind::Float(_) | Kind::Address(_) | Kind::Text(_) | Kind::Tag(_) => !is_plain,
        Kind::Record(record) => !is_plain || record.tag().is_none(),
        Kind::Enum(enumeration) => !is_plain || enumeration.name.is_none(),
        _ => true,
    }
}

/// The alignment that [`Type::aligned`] gave it, if that changed anything.
pub(super) fn own_alignment(ty: &Type) -> Option<usize> {
    ty.align_before_typedef().filter(|before| *before != ty.align()).map(|_| ty.align())
}
