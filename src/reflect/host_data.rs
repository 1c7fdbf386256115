//! The host's own data, attached to types.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::types::{Kind, Type};

/// A host's data for each type that it cares about, such as a class or a table of methods.
///
/// A type is found again whatever its qualifiers, under any typedef, and by its tag, even if that
/// is opaque or is defined only later. As in C, each definition of a struct, union or enum is a
/// type of its own, and so here is each function type that is written out. The data lives here and not in the types, so it may hold its own type without
/// a leak, and two hosts in one process do not meet.
///
/// ```
/// # use sigcall::{Scope, reflect::HostData};
/// let mut scope = Scope::new();
/// scope.declare("typedef struct db db; db *db_open(const char *path);")?;
/// let mut classes = HostData::new();
/// classes.attach(&scope.parse_c_type("db")?, "Database");
/// assert_eq!(classes.get_pointee(scope.function("db_open")?.ty.result()), Some(&"Database"));
/// # Ok::<(), sigcall::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct HostData<T> {
    /// By a hash that does not change when a tag is defined.
    buckets: HashMap<u64, SmallVec<[(Type, T); 1]>>,
}

impl<T> Default for HostData<T> {
    fn default() -> Self {
        Self { buckets: HashMap::default() }
    }
}

impl<T> HostData<T> {
    /// A table with nothing attached.
    pub fn new() -> Self {
        Self::default()
    }

    /// Attaches `data` to `ty`, and gives back what was attached before.
    pub fn attach(&mut self, ty: &Type, data: T) -> Option<T> {
        let earlier = self.detach(ty);
        self.buckets.entry(self.hash(&defined(ty))).or_default().push((ty.clone(), data));
        earlier
    }

    /// Takes away what is attached to `ty`.
    pub fn detach(&mut self, ty: &Type) -> Option<T> {
        let (hash, index) = self.locate(ty)?;
        let mut bucket = self.buckets.remove(&hash)?;
        let (_, data) = bucket.swap_remove(index);
        self.buckets.extend((!bucket.is_empty()).then_some((hash, bucket)));
        Some(data)
    }

    /// What is attached to `ty`.
    pub fn get(&self, ty: &Type) -> Option<&T> {
        self.locate(ty).map(|(hash, index)| &self.buckets[&hash][index].1)
    }

    /// What is attached to the type that `pointer`, a pointer or a reference, points to.
    pub fn get_pointee(&self, pointer: &Type) -> Option<&T> {
        match pointer.kind() {
            Kind::Pointer(to) | Kind::Reference { to, .. } => self.get(to),
            _ if pointer.is_pointer() => self.get(pointer.reflect().element_type()?.ty()),
            _ => None,
        }
    }

    fn locate(&self, ty: &Type) -> Option<(u64, usize)> {
        // A tag may stand for a type of another name, or of none.
        [&defined(ty), ty]
            .into_iter()
            .map(|form| self.hash(form))
            .find_map(|hash| Some((hash, self.buckets.get(&hash)?.iter().position(|(known, _)| is_same(known, ty))?)))
    }

    fn hash(&self, ty: &Type) -> u64 {
        let mut hasher = self.buckets.hasher().build_hasher();
        outline(ty, &mut hasher);
        hasher.finish()
    }
}

fn defined(ty: &Type) -> Type {
    ty.clone().complete().unwrap_or_else(|_| ty.clone())
}

fn outline(ty: &Type, hasher: &mut impl Hasher) {
    match ty.kind() {
        Kind::Tag(tag) => tag.name().hash(hasher),
        Kind::Record(record) | Kind::BitGroup { fields: record, .. } => match record.name() {
            Some(name) => name.hash(hasher),
            None => Arc::as_ptr(record).hash(hasher),
        },
        Kind::Enum(enumeration) => match &enumeration.name {
            Some(name) => name.hash(hasher),
            None => Arc::as_ptr(enumeration).hash(hasher),
        },
        Kind::Pointer(inner) | Kind::Reference { to: inner, .. } => {
            hasher.write_u8(b'*');
            outline(inner, hasher);
        }
        Kind::Array(array) | Kind::Vector(array) => {
            array.length.hash(hasher);
            outline(&array.element, hasher);
        }
        Kind::Function(signature) => std::ptr::from_ref(signature.result()).hash(hasher),
        kind => (std::mem::discriminant(kind), ty.size()).hash(hasher),
    }
}

fn is_same(a: &Type, b: &Type) -> bool {
    match (a.kind(), b.kind()) {
        (Kind::Tag(a), Kind::Tag(b)) if Arc::ptr_eq(a, b) => true,
        (Kind::Tag(_), _) => a.clone().complete().is_ok_and(|a| is_same(&a, b)),
        (_, Kind::Tag(_)) => is_same(b, a),
        (Kind::Record(a), Kind::Record(b)) | (Kind::BitGroup { fields: a, .. }, Kind::BitGroup { fields: b, .. }) => {
            Arc::ptr_eq(a, b)
        }
        (Kind::Enum(a), Kind::Enum(b)) => Arc::ptr_eq(a, b),
        (Kind::Pointer(a), Kind::Pointer(b)) | (Kind::Reference { to: a, .. }, Kind::Reference { to: b, .. }) => {
            is_same(a, b)
        }
        (Kind::Array(a), Kind::Array(b)) | (Kind::Vector(a), Kind::Vector(b)) => {
            a.length == b.length && is_same(&a.element, &b.element)
        }
        (Kind::Function(x), Kind::Function(y)) => std::ptr::eq(x.result(), y.result()),
        (a, b) => a == b,
    }
}
