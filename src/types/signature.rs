//! The type of a function.

use std::sync::{Arc, Weak};

use super::tag::{Definitions, Hold};
use super::{Address, Kind, Length, Name, Role, Storage, Text, Type, limits};
use crate::error::{Result, error};
use crate::target::{Convention, Target};

/// The arguments, result and calling convention of a C function. It is cheap to clone.
pub struct Signature {
    parts: Arc<Parts>,
    pub(super) hold: Hold,
}

struct Parts {
    params: Box<[Param]>,
    result: Type,
    variadic: Variadic,
    convention: Option<Convention>,
    keywords: Keywords,
    definitions: Weak<Definitions>,
}

/// What a C declaration said about calls on 32-bit x86. It changes no call, and no comparison.
#[derive(Clone, Copy, Default)]
struct Keywords {
    convention: ConventionKeyword,
    sse_reg_params: bool,
}

/// A calling convention of 32-bit x86, which 64-bit compilers accept and ignore.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ConventionKeyword {
    /// `__cdecl`, or no keyword.
    #[default]
    Cdecl,
    /// `__thiscall`.
    Thiscall,
    /// `__fastcall`.
    Fastcall,
    /// `__stdcall`.
    Stdcall,
}

impl ConventionKeyword {
    /// The keyword, without its underscores.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Cdecl => "cdecl",
            Self::Thiscall => "thiscall",
            Self::Fastcall => "fastcall",
            Self::Stdcall => "stdcall",
        }
    }
}

/// Whether a function has `...`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variadic {
    /// It has none.
    No,
    /// The parameters from index `fixed` on are extra arguments, and there are no others.
    Listed {
        /// How many parameters come before the `...`.
        fixed: u16,
    },
    /// It takes any extra arguments, typed by their values.
    Open,
}

/// One parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    name: Option<Name>,
    ty: Type,
}

impl Param {
    /// A parameter of type `ty`. A `transparent_union` becomes its first member.
    pub fn new(name: Option<Name>, ty: Type) -> Result<Self> {
        let ty = if matches!(ty.kind(), Kind::Address(_)) { ty } else { ty.stored()? };
        let ty = match ty.kind() {
            Kind::Record(union) if union.is_transparent_union() && !union.members().is_empty() => {
                union.members()[0].ty().clone()
            }
            _ => ty,
        };
        Ok(Self { name, ty })
    }

    /// Its name.
    pub fn name(&self) -> Option<&Name> {
        self.name.as_ref()
    }

    /// Its type as written: an array has not decayed, and a `float` has not been promoted.
    #[inline]
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// How many values a caller gives for it: none for `Pz`, `Pj` and `o` (but the length for
    /// `[T;?]o`), one for each bitfield of a group, and otherwise one.
    pub fn value_count(&self) -> usize {
        match self.ty.kind() {
            Kind::Address(Address { role: Role::Null | Role::Context, .. }) => 0,
            Kind::Reference { to, output_only: true } => {
                usize::from(matches!(to.kind(), Kind::Array(array) if array.length == Length::Variable))
            }
            Kind::BitGroup { fields, .. } => fields.members().len(),
            _ => 1,
        }
    }

    /// Whether it has `r` or `o`, so that a call gives back what C left there.
    pub fn is_output(&self) -> bool {
        matches!(self.ty.kind(), Kind::Reference { .. })
    }
}

impl Signature {
    /// Starts a signature with no arguments and no result.
    pub fn builder(target: Target) -> SignatureBuilder {
        let keywords = Keywords::default();
        SignatureBuilder {
            params: Vec::new(),
            result: None,
            unchecked: false,
            fixed: None,
            convention: None,
            keywords,
            target,
        }
    }

    /// Starts a signature with the same result and convention.
    pub(crate) fn without_params(&self) -> SignatureBuilder {
        SignatureBuilder { convention: self.convention(), ..Self::builder(self.target()) }.result(self.result().clone())
    }

    /// A signature from its parts. `fixed` is how many parameters come before any `...`.
    #[inline]
    pub(crate) fn assemble(
        params: Vec<Param>,
        fixed: Option<usize>,
        convention: Option<Convention>,
        result: Type,
    ) -> Result<Self> {
        let target = result.target();
        SignatureBuilder { params, result: Some(result), fixed, convention, ..Self::builder(target) }.build()
    }

    /// Every parameter, listed extra arguments included.
    #[inline]
    pub fn params(&self) -> &[Param] {
        &self.parts.params
    }

    /// The result, which may be `void`.
    #[inline]
    pub fn result(&self) -> &Type {
        &self.parts.result
    }

    /// Whether it has `...`.
    #[inline]
    pub fn variadic(&self) -> Variadic {
        self.parts.variadic
    }

    /// How many parameters come before the `...`, if it has one.
    pub fn fixed_params(&self) -> Option<usize> {
        match self.variadic() {
            Variadic::No => None,
            Variadic::Listed { fixed } => Some(fixed.into()),
            Variadic::Open => Some(self.params().len()),
        }
    }

    /// Its calling convention. There is none on an unlisted target.
    pub fn convention(&self) -> Option<Convention> {
        self.parts.convention
    }

    /// The convention of 32-bit x86 that it was declared with.
    pub fn convention_keyword(&self) -> ConventionKeyword {
        self.parts.keywords.convention
    }

    /// Whether it was declared with the `sseregparm` attribute of 32-bit x86.
    pub fn has_sse_reg_params(&self) -> bool {
        self.parts.keywords.sse_reg_params
    }

    /// Whether it has the default convention of its target.
    pub fn has_default_convention(&self) -> bool {
        self.convention().as_ref() == self.target().conventions().first()
    }

    /// The target that it is laid out for.
    pub fn target(&self) -> Target {
        self.result().target()
    }

    /// How many values a call takes, not counting those of an open `...`.
    pub fn value_count(&self) -> usize {
        self.params().iter().map(Param::value_count).sum()
    }

    pub(super) fn depth(&self) -> usize {
        self.params().iter().map(|param| param.ty.depth()).fold(self.result().depth(), usize::max)
    }
}

impl Clone for Signature {
    fn clone(&self) -> Self {
        Self { parts: self.parts.clone(), hold: Hold(self.parts.definitions.upgrade()) }
    }
}

/// Builds a [`Signature`] without text.
#[must_use]
pub struct SignatureBuilder {
    params: Vec<Param>,
    result: Option<Type>,
    /// Whether some parameter has not been through [`Param::new`].
    unchecked: bool,
    fixed: Option<usize>,
    convention: Option<Convention>,
    keywords: Keywords,
    target: Target,
}

impl SignatureBuilder {
    /// Adds parameters.
    pub fn params(mut self, params: impl IntoIterator<Item = Param>) -> Self {
        self.params.extend(params);
        self
    }

    /// Adds one unnamed parameter. If `ty` cannot be one, [`build`](Self::build) says why.
    pub fn param(mut self, ty: Type) -> Self {
        self.params.push(Param { name: None, ty });
        self.unchecked = true;
        self
    }

    /// Adds the `...`. Parameters that follow are the listed extra arguments; with none, it is open.
    pub fn ellipsis(mut self) -> Self {
        self.fixed.get_or_insert(self.params.len());
        self
    }

    /// Sets the result.
    pub fn result(mut self, result: Type) -> Self {
        self.result = Some(result);
        self
    }

    /// Sets the calling convention, in place of the target's default.
    pub fn convention(mut self, convention: Convention) -> Self {
        self.convention = Some(convention);
        self
    }

    /// Records what a C declaration said about calls on 32-bit x86.
    pub(crate) fn keywords(mut self, convention: ConventionKeyword, sse_reg_params: bool) -> Self {
        self.keywords = Keywords { convention, sse_reg_params };
        self
    }

    /// Checks it.
    pub fn build(self) -> Result<Signature> {
        let Self { mut params, keywords, target, .. } = self;
        if params.len() > limits::ARGUMENTS {
            return Err(error!(Limit, "a function has at most {} arguments", limits::ARGUMENTS));
        }
        if self.unchecked {
            params = params.into_iter().map(|param| Param::new(param.name, param.ty)).collect::<Result<_>>()?;
        }
        if let Some(convention) = self.convention.filter(|convention| !target.conventions().contains(convention)) {
            return Err(error!(Signature, "{target} has no `%{convention}` convention"));
        }
        let mut result = checked_result(self.result.unwrap_or_else(|| Type::void(target)))?;
        let mut hold = Hold::default();
        for ty in params.iter_mut().map(|param| &mut param.ty).chain([&mut result]) {
            if ty.target() != target {
                return Err(error!(Signature, "a type is laid out for {}, not {target}", ty.target()));
            }
            hold.adopt(&mut ty.hold);
        }
        let variadic = match self.fixed {
            None => Variadic::No,
            Some(fixed) if fixed == params.len() => Variadic::Open,
            Some(fixed) => Variadic::Listed { fixed: fixed as u16 },
        };
        let convention = self.convention.or(target.conventions().first().copied());
        let parts = Parts { params: params.into(), result, variadic, convention, keywords, definitions: hold.weak() };
        Ok(Signature { parts: Arc::new(parts), hold })
    }
}

fn checked_result(result: Type) -> Result<Type> {
    let unbounded = |ty: &Type| matches!(ty.kind(), Kind::Array(array) if !matches!(array.length, Length::Fixed(_)));
    match result.kind() {
        Kind::Void => Ok(result),
        Kind::Reference { output_only: true, .. } => {
            Err(error!(Signature, "`o` means nothing on a result").with_hint("`r` follows a returned pointer"))
        }
        Kind::Reference { to, .. } if unbounded(to) => {
            Err(error!(Signature, "the length of a returned array is not known")
                .with_hint("give a length, or use `Ip`"))
        }
        Kind::Text(Text { storage: Storage::Buffer, .. }) => {
            Err(error!(Signature, "`Sb` cannot be a result, since its length is not known").with_hint("use `Ip`"))
        }
        _ if result.decays() => Err(error!(Signature, "C cannot return an array")
            .with_hint("add `r` for a returned pointer to one, or wrap it in a struct with `(...)`")),
        _ => result.stored(),
    }
}
