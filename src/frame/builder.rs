//! Which framebuilders to try, and in what order.

use std::fmt;
use std::sync::Arc;

use super::{BUILT_IN, CallIn, CallOut, Caller, Entrance, Router};
use crate::abi::Shape;
use crate::error::{Error, ErrorKind, Result, error};
use crate::target::Target;
use crate::types::Signature;

/// Every builder that some build of this crate has.
const NAMES: [&str; 3] = ["jit", "static", "libffi"];

#[derive(Clone)]
pub(super) enum Link {
    #[cfg_attr(not(any(feature = "jit", feature = "static", feature = "libffi")), expect(dead_code))]
    BuiltIn(&'static dyn CallOut, &'static dyn CallIn),
    Absent(&'static str),
    Out(Arc<dyn CallOut>),
    In(Arc<dyn CallIn>),
}

impl Link {
    fn name(&self) -> &'static str {
        match self {
            Self::BuiltIn(builder, _) => builder.name(),
            Self::Absent(name) => name,
            Self::Out(builder) => builder.name(),
            Self::In(builder) => builder.name(),
        }
    }

    fn call_out(&self) -> Result<&dyn CallOut> {
        match self {
            Self::BuiltIn(builder, _) => Ok(*builder),
            Self::Out(builder) => Ok(&**builder),
            _ => Err(self.lacks("calls")),
        }
    }

    fn call_in(&self) -> Result<&dyn CallIn> {
        match self {
            Self::BuiltIn(_, builder) => Ok(*builder),
            Self::In(builder) => Ok(&**builder),
            _ => Err(self.lacks("callbacks")),
        }
    }

    fn lacks(&self, what: &str) -> Error {
        match self {
            Self::Absent(_) => error!(Unsupported, "it is not in this build of sigcall"),
            _ => error!(Unsupported, "it makes no {what}"),
        }
    }
}

/// A framebuilder, or several that are tried in turn until one takes the signature.
///
/// The default tries the JIT, the static thunks and libffi, as far as this build has them.
#[derive(Clone, Default)]
pub struct Builder(Option<Arc<Vec<Link>>>);

impl Builder {
    fn only(link: Link) -> Self {
        Self(Some(Arc::new(vec![link])))
    }

    fn built_in(name: &'static str) -> Self {
        Self::only(BUILT_IN.iter().find(|link| link.name() == name).cloned().unwrap_or(Link::Absent(name)))
    }

    /// Machine code that is written when a signature is prepared.
    pub fn jit() -> Self {
        Self::built_in("jit")
    }

    /// Thunks that were compiled with this crate.
    pub fn static_thunks() -> Self {
        Self::built_in("static")
    }

    /// libffi.
    pub fn libffi() -> Self {
        Self::built_in("libffi")
    }

    /// The builder called `jit`, `static` or `libffi`. One that this build lacks declines everything.
    pub fn named(name: &str) -> Result<Self> {
        let known = NAMES.into_iter().find(|known| *known == name).map(Self::built_in);
        known.ok_or_else(|| {
            error!(NotFound, "no builder is called `{name}`")
                .with_hint(format!("the builders are {}", NAMES.join(", ")))
        })
    }

    /// Each builder of this build on its own, in the default order.
    pub fn available() -> impl Iterator<Item = Self> {
        BUILT_IN.iter().cloned().map(Self::only)
    }

    /// Your own builder of calls.
    pub fn for_calls(builder: impl CallOut + 'static) -> Self {
        Self::only(Link::Out(Arc::new(builder)))
    }

    /// Your own builder of callbacks.
    pub fn for_callbacks(builder: impl CallIn + 'static) -> Self {
        Self::only(Link::In(Arc::new(builder)))
    }

    /// Tries `next` for whatever this declines.
    #[must_use]
    pub fn or(&self, next: &Self) -> Self {
        Self(Some(Arc::new([self.links(), next.links()].concat())))
    }

    /// The name of the builder that would make calls of `signature`, or why none would.
    pub fn check(&self, signature: &Signature) -> Result<&'static str> {
        self.prepare_call(&Shape::new(signature)?).map(|(name, _)| name)
    }

    fn links(&self) -> &[Link] {
        self.0.as_ref().map_or(BUILT_IN, |links| links)
    }

    pub(crate) fn is_default(&self) -> bool {
        self.0.is_none()
    }

    /// This, or the default if this makes only callbacks.
    pub(crate) fn able_to_call(&self) -> Self {
        if self.links().iter().all(|link| matches!(link, Link::In(_))) { Self::default() } else { self.clone() }
    }

    /// This, or the default if this makes only calls.
    pub(crate) fn able_to_receive(&self) -> Self {
        if self.links().iter().all(|link| matches!(link, Link::Out(_))) { Self::default() } else { self.clone() }
    }

    /// Whether both are the default, or clones of one value.
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }

    pub(crate) fn prepare_call(&self, shape: &Shape) -> Result<(&'static str, Arc<dyn Caller>)> {
        self.first(shape, |link| link.call_out()?.prepare(shape))
    }

    pub(crate) fn prepare_callback(&self, shape: &Shape, router: Router) -> Result<(&'static str, Arc<dyn Entrance>)> {
        let first = self.first(shape, |link| link.call_in()?.prepare(shape, router))?;
        // A routed callback works only with our own userdata, so by default it is the last resort.
        let later = self.links().iter().filter(|_| self.is_default() && first.1.is_routed());
        let mut prepared =
            later.filter_map(|link| Some((link.name(), link.call_in().ok()?.prepare(shape, router).ok()?)));
        let unrouted = prepared.find(|(_, entrance)| !entrance.is_routed());
        Ok(unrouted.unwrap_or(first))
    }

    /// What `compile` gives for the first builder of calls that can do it.
    pub(crate) fn compile<T>(&self, compile: impl FnMut(&dyn CallOut) -> Option<T>) -> Option<T> {
        self.links().iter().filter_map(|link| link.call_out().ok()).find_map(compile)
    }

    fn first<T>(&self, shape: &Shape, prepare: impl Fn(&Link) -> Result<T>) -> Result<(&'static str, T)> {
        let target = shape.signature().target();
        if target != Target::HOST {
            return Err(error!(
                Unsupported,
                "the signature is for {target}, but this program runs on {}",
                Target::HOST
            ));
        }
        let (mut reasons, mut hint) = (Vec::new(), None);
        for link in self.links() {
            match prepare(link) {
                Ok(prepared) => return Ok((link.name(), prepared)),
                Err(declined) if declined.kind() == ErrorKind::Unsupported => {
                    let place = declined.place().map(|place| format!("{place}: ")).unwrap_or_default();
                    reasons.push(format!("the {} builder declines: {place}{}", link.name(), declined.message()));
                    hint = hint.or(declined.hint().map(str::to_owned));
                }
                Err(error) => return Err(error),
            }
        }
        let error = match reasons.is_empty() {
            true => error!(Unsupported, "this build of sigcall has no framebuilder for this processor"),
            false => Error::new(ErrorKind::Unsupported, reasons.join("; ")),
        };
        Err(hint.into_iter().fold(error, Error::with_hint))
    }
}

/// The names of its builders, in order.
impl fmt::Display for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.links().iter().map(Link::name).collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Builder({self})")
    }
}
