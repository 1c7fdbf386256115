//! Random C types that know their signature text, their C spelling and their values, but not their layout.
//!
//! ```text
//! let mut generator = Generator::new(seed, Features::gcc(Target::HOST));
//! let ty = generator.any();               // or aggregate(), scalar(), record()
//! ty.signature()                          // `(m1:Nf m2:[Is;2])`
//! ty.definitions(), ty.c_name()           // the C that defines it, and `struct t3`
//! let datum = ty.sample(&mut rng);        // a tree with one value for each leaf
//! for leaf in ty.leaves(&datum) { leaf.assign("x"); leaf.equals("x"); }
//! ```

mod datum;
mod generate;
mod spell;

#[allow(unused_imports)]
pub use {
    datum::{Datum, Leaf, Real},
    generate::{Features, Generator},
};

use sigcall::types::FloatFormat;

/// How a scalar holds its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float(FloatFormat),
    Complex(FloatFormat),
    Pointer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar {
    pub signature: &'static str,
    pub c_name: &'static str,
    pub class: Class,
    pub size: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CType {
    Scalar(Scalar),
    /// Only ever a member. With no length it is flexible.
    Array(Box<CType>, Option<usize>),
    Vector {
        name: String,
        lane: Scalar,
        lanes: usize,
    },
    Record(Record),
    /// A typedef with `aligned`, which may lower the alignment too. Only C can spell it.
    Realigned {
        name: String,
        ty: Box<CType>,
        align: usize,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub tag: String,
    pub is_union: bool,
    pub members: Vec<Member>,
    pub packed: bool,
    pub pack: Option<usize>,
    pub align: Option<usize>,
    /// gcc's `scalar_storage_order("big-endian")`.
    pub big_endian: bool,
    /// `ms_struct`. Only C can spell it.
    pub microsoft: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// `None` for an unnamed bitfield, and for a transparent struct or union.
    pub name: Option<String>,
    pub ty: CType,
    pub width: Option<usize>,
    pub align: Option<usize>,
    /// `packed` on the member. Only C can spell it.
    pub packed: bool,
}

impl Member {
    /// Whether it is an unnamed bitfield, which holds no value.
    pub fn is_padding(&self) -> bool {
        self.name.is_none() && self.width.is_some()
    }
}

impl Record {
    /// The members that hold values.
    pub fn elements(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| !member.is_padding())
    }
}

impl CType {
    /// The type without any typedef around it.
    pub fn bare(&self) -> &CType {
        match self {
            Self::Realigned { ty, .. } => ty.bare(),
            _ => self,
        }
    }

    /// Whether `test` holds for this type or any inside it.
    pub fn contains(&self, test: &impl Fn(&CType) -> bool) -> bool {
        test(self)
            || match self {
                Self::Scalar(_) | Self::Vector { .. } => false,
                Self::Array(inner, _) | Self::Realigned { ty: inner, .. } => inner.contains(test),
                Self::Record(record) => record.members.iter().any(|member| member.ty.contains(test)),
            }
    }

    /// Its bytes of data, leaving out all padding.
    pub fn weight(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size,
            Self::Array(element, length) => element.weight() * length.unwrap_or(0),
            Self::Vector { lane, lanes, .. } => lane.size * lanes,
            Self::Realigned { ty, .. } => ty.weight(),
            Self::Record(record) => {
                let weights = record.members.iter().map(Member::weight);
                if record.is_union { weights.max().unwrap_or(0) } else { weights.sum() }
            }
        }
    }
}

impl Member {
    fn weight(&self) -> usize {
        self.width.map_or(self.ty.weight(), |width| width.div_ceil(8))
    }
}
