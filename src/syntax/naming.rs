//! What both printers need to know about a type: its name, and what was done to it.

use foldhash::{HashMap, HashSet};

use crate::types::{Item, Kind, Name, Param, Qualifiers, Scope, Signature, Type, limits};

/// Printing stops past this many bytes. Parsed text never prints this long, but types that share
/// their parts without naming them can.
pub(super) const PRINTED_TEXT: usize = 16 * limits::SIGNATURE_TEXT;

/// Function types have no names of their own, so a few lines that use each one twice can stand for
/// any amount of text. This counts the parameters that a long text spells out again.
#[derive(Default)]
pub(super) struct Repeats {
    seen: HashSet<*const Param>,
    count: usize,
}

impl Repeats {
    const LIMIT: usize = 1 << 16;

    /// Whether the parameters of `signature` may follow the text `so_far`.
    pub fn admit(&mut self, signature: &Signature, so_far: &str) -> bool {
        let params = signature.params();
        if so_far.len() > Self::LIMIT && !self.seen.insert(params.as_ptr()) {
            self.count += params.len();
        }
        self.count <= Self::LIMIT
    }
}

/// The typedefs of a scope, by the type that each stands for.
pub(crate) struct Typedefs<'a> {
    scope: &'a Scope,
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

/// Which types a printer writes by name. By default, only those that carry one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Naming<'a> {
    typedefs: Option<&'a Typedefs<'a>>,
    /// The type being defined, which is not written as its typedef.
    subject: Option<*const Kind>,
    /// Whether the subject is not written as the name that it carries either.
    defines_body: bool,
}

impl<'a> Naming<'a> {
    pub fn of(typedefs: &'a Typedefs<'a>) -> Self {
        Self { typedefs: Some(typedefs), ..Self::default() }
    }

    /// Whether the text is for a `.sig` file, whose C may have LuaJIT's spellings.
    pub fn is_read_back(&self) -> bool {
        self.typedefs.is_some()
    }

    pub fn defining(self, subject: Option<&Type>, defines_body: bool) -> Self {
        Self { subject: subject.map(|ty| std::ptr::from_ref(ty.kind())), defines_body, ..self }
    }

    pub fn typedef(&self, ty: &Type) -> Option<&'a Name> {
        self.typedefs?.name(ty).filter(|_| self.subject != Some(ty.kind()))
    }

    /// Whether the members of `ty` are written though it carries a name.
    pub fn spells_out(&self, ty: &Type) -> bool {
        self.defines_body && self.subject == Some(ty.kind())
    }

    /// Whether `$name` would be read as something other than `ty`, which carries that name.
    pub fn is_hidden(&self, name: &str, ty: &Type) -> bool {
        let Some(Item::Type(typedef)) = self.typedefs.and_then(|typedefs| typedefs.scope.get(name)) else {
            return false;
        };
        let carried = |ty: &Type| match ty.kind() {
            Kind::Record(record) => record.name().map(|name| (name.clone(), record.tag().is_some())),
            Kind::Enum(enumeration) => enumeration.name.clone().map(|name| (name, true)),
            Kind::Tag(tag) => Some((tag.name().clone(), true)),
            _ => None,
        };
        let is_changed = typedef.qualifiers() != ty.qualifiers() || own_alignment(typedef).is_some();
        is_changed || carried(typedef) != carried(ty)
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
