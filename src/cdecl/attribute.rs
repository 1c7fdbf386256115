//! Attributes: which ones change a layout or a call, and what they do to a type.

use super::fault::{At, Fault, Parsed, fault};
use super::parser::Parser;
use super::token::{Keyword, Tok, Token};
use crate::target::{Convention, Target};
use crate::types::{ByteOrder, ConventionKeyword, Kind, Precision, Rank, Signature, Type, Variadic};

/// What a bare `aligned` asks for.
const BIGGEST_ALIGNMENT: usize = 16;

/// The attributes of gcc, clang and Microsoft's compiler that no layout or call depends on.
/// Any other that we do not act on refuses its declaration.
const HARMLESS: &str = "access alias align_value alloc_align alloc_size allocator always_inline analyzer_noreturn \
    annotate artificial assume_aligned availability cf_check cleanup cold common const constructor counted_by \
    deprecated designated_init destructor diagnose_if disable_tail_calls dllexport dllimport enum_extensibility \
    error externally_visible fallthrough fd_arg fd_arg_read fd_arg_write flag_enum flatten \
    force_align_arg_pointer format format_arg gnu_inline hot ifunc internal_linkage leaf malloc may_alias \
    maybe_unused min_vector_width ms_hook_prologue naked no_icf no_instrument_function no_profile_instrument_function \
    no_reorder no_sanitize no_sanitize_address no_sanitize_thread no_sanitize_undefined no_split_stack \
    no_stack_protector noalias nocf_check noclone nocommon nodebug nodiscard noescape noinit noinline noipa nonnull \
    nonstring noplt noreturn not_tail_called nothrow novtable null_terminated_string_arg optimize \
    patchable_function_entry pure reproducible restrict retain returns_nonnull returns_twice safebuffers section \
    selectany sentinel simd stack_protect strict_flex_array swift_attr swift_name swift_private symver \
    tainted_args target target_clones thread tls_model unavailable unsequenced unused used visibility \
    warn_if_not_aligned warn_unused warn_unused_result warning weak weak_import weakref zero_call_used_regs";

fn is_harmless(name: &str) -> bool {
    // Valgrind would report a hash table that is never freed as lost.
    static NAMES: std::sync::LazyLock<std::collections::BTreeSet<&str>> =
        std::sync::LazyLock::new(|| HARMLESS.split_whitespace().collect());
    NAMES.contains(name)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Attribute {
    Packed,
    Aligned(usize),
    /// `_Alignas` or `__declspec(align)`, which never lower an alignment.
    AlignedAtLeast(usize),
    /// `mode`, whose operand is the attribute's token.
    Mode,
    VectorSize(usize),
    Microsoft(bool),
    TransparentUnion,
    StorageOrder(ByteOrder),
    Convention(Convention),
    ConventionKeyword(ConventionKeyword),
    SseRegParams,
}

impl Attribute {
    fn is_about_calls(self) -> bool {
        matches!(self, Self::Convention(_) | Self::ConventionKeyword(_) | Self::SseRegParams)
    }
}

/// The attributes in one place.
#[derive(Clone, Default)]
pub(super) struct Attributes {
    /// At most [`Self::MOST`], each different.
    pub known: Vec<(Attribute, Token)>,
    /// In a header: why one of them cannot be honoured.
    pub refusal: Option<(std::sync::Arc<str>, Token)>,
}

impl Attributes {
    const MOST: usize = 32;

    pub fn is_empty(&self) -> bool {
        self.known.is_empty() && self.refusal.is_none()
    }

    pub fn has(&self, wanted: Attribute) -> bool {
        self.known.iter().any(|(attribute, _)| *attribute == wanted)
    }

    /// Fails if one of them cannot be honoured.
    pub fn check(&self) -> Parsed<()> {
        self.refusal.as_ref().map_or(Ok(()), |(reason, token)| Err(Fault::refused("", reason, *token)))
    }

    /// The alignment that they give a type that has `current`, if they give one.
    pub fn type_alignment(&self, current: usize) -> Parsed<Option<(usize, Token)>> {
        let (mut exact, mut at_least) = (None, None::<(usize, Token)>);
        for &(attribute, token) in &self.known {
            match attribute {
                Attribute::Aligned(_) if exact.is_some() => {
                    return Err(fault!(token, Unsupported, "compilers disagree on a type with two alignments"));
                }
                Attribute::Aligned(align) => exact = Some((align, token)),
                Attribute::AlignedAtLeast(align) if at_least.is_none_or(|(most, _)| align > most) => {
                    at_least = Some((align, token));
                }
                _ => {}
            }
        }
        let current = exact.map_or(current, |(align, _)| align);
        Ok(at_least.map(|(align, token)| (align.max(current), token)).or(exact))
    }

    /// Takes out the attributes that belong to a function.
    pub fn take_call_attributes(&mut self) -> Vec<(Attribute, Token)> {
        self.known.extract_if(.., |(attribute, _)| attribute.is_about_calls()).collect()
    }
}

/// `name` without the underscores that guard it from macros.
fn bare(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

impl Parser<'_, '_> {
    #[inline]
    pub fn at_attribute(&self) -> bool {
        use Keyword::{Alignas, Attribute, Declspec, OtherConvention, Ptr32};
        match self.peek().kind {
            Tok::Keyword(Attribute | Declspec | Alignas | Ptr32 | OtherConvention) | Tok::Convention(_) => true,
            Tok::Punct(b'[') => self.peek_at(1).is(b'['),
            _ => false,
        }
    }

    /// Reads any attributes that come next.
    #[inline]
    pub fn attributes(&mut self, found: &mut Attributes) -> Parsed<()> {
        while self.at_attribute() {
            self.attribute_group(found)?;
        }
        Ok(())
    }

    fn attribute_group(&mut self, found: &mut Attributes) -> Parsed<()> {
        let first = self.advance();
        let (open, close): (&[u8], &[u8]) = match first.kind {
            Tok::Keyword(Keyword::Attribute) => (b"((", b"))"),
            Tok::Keyword(Keyword::Declspec) => (b"(", b")"),
            Tok::Punct(_) => (b"[", b"]]"),
            Tok::Keyword(Keyword::Alignas) => {
                self.expect(b'(')?;
                let attribute = self.contained(b"", |parser| parser.alignas(first))?;
                self.add_attribute(attribute, found)?;
                return self.expect(b')');
            }
            Tok::Convention(keyword) => return self.add_attribute(self.x86_keyword(keyword, first), found),
            _ => {
                let fault = fault!(first, Unsupported, "`{}` is not supported", self.text(first));
                return self.add_attribute(Err(fault), found);
            }
        };
        open.iter().try_for_each(|&punct| self.expect(punct))?;
        while self.eat(b',') || self.peek().is_word() {
            if self.peek().is_word() {
                let attribute = self.contained(b",", |parser| parser.attribute(first))?;
                self.add_attribute(attribute, found)?;
            }
        }
        close.iter().try_for_each(|&punct| self.expect(punct))
    }

    fn add_attribute(&self, attribute: Parsed<Option<(Attribute, Token)>>, found: &mut Attributes) -> Parsed<()> {
        match attribute {
            Ok(Some((_, token))) if found.known.len() == Attributes::MOST => {
                return Err(fault!(token, Limit, "a declaration has at most {} attributes", Attributes::MOST));
            }
            Ok(Some((attribute, token))) if attribute == Attribute::Mode || !found.has(attribute) => {
                found.known.push((attribute, token));
            }
            Ok(_) => {}
            Err(fault) if self.lenient => found.refusal = Some((self.source.reason(&fault), fault.token)),
            Err(fault) => return Err(fault),
        }
        Ok(())
    }

    fn alignas(&mut self, token: Token) -> Parsed<Option<(Attribute, Token)>> {
        let align = if self.at_type() {
            let ty = self.nested(Self::type_name)?;
            self.standard_alignment(&self.complete(ty, token)?, token)?
        } else {
            self.count()?
        };
        Ok((align != 0).then_some((Attribute::AlignedAtLeast(align), token)))
    }

    /// One attribute in the group that `group` opens, unless it is harmless.
    fn attribute(&mut self, group: Token) -> Parsed<Option<(Attribute, Token)>> {
        let mut token = self.advance();
        if self.eat(b':') {
            self.expect(b':')?;
            token = self.advance();
        }
        let name = bare(self.text(token));
        let attribute = match name {
            _ if is_harmless(name) || (name == "regparm" && self.target != Target::Unlisted) => {
                return if self.peek().is(b'(') { self.skip_group(b'(', b')').map(|()| None) } else { Ok(None) };
            }
            _ if group.is(b'[') => {
                return Err(fault!(token, Unsupported, "the attribute `{name}` is not supported within `[[ ]]`"));
            }
            "packed" => Attribute::Packed,
            "aligned" if self.peek().is(b'(') => Attribute::Aligned(self.parenthesized(Self::count)?),
            "aligned" => Attribute::Aligned(BIGGEST_ALIGNMENT),
            "align" if group.kind == Tok::Keyword(Keyword::Declspec) => {
                Attribute::AlignedAtLeast(self.parenthesized(Self::count)?)
            }
            "mode" => return Ok(Some((Attribute::Mode, self.parenthesized(Self::expect_name)?))),
            "vector_size" => Attribute::VectorSize(self.parenthesized(Self::count)?),
            "ms_struct" => Attribute::Microsoft(true),
            "gcc_struct" => Attribute::Microsoft(false),
            "transparent_union" => Attribute::TransparentUnion,
            "scalar_storage_order" => Attribute::StorageOrder(match &self.parenthesized(Self::string)?[..] {
                b"big-endian" => ByteOrder::Big,
                b"little-endian" => ByteOrder::Little,
                _ => return Err(fault!(token, Signature, "a storage order is \"big-endian\" or \"little-endian\"")),
            }),
            "ms_abi" => Attribute::Convention(Convention::Win64),
            "sysv_abi" => Attribute::Convention(Convention::Sysv64),
            "cdecl" => return self.x86_keyword(ConventionKeyword::Cdecl, token),
            "stdcall" => return self.x86_keyword(ConventionKeyword::Stdcall, token),
            "fastcall" => return self.x86_keyword(ConventionKeyword::Fastcall, token),
            "thiscall" => return self.x86_keyword(ConventionKeyword::Thiscall, token),
            "sseregparm" if self.target != Target::Unlisted => Attribute::SseRegParams,
            _ => {
                return Err(fault!(
                    token,
                    Unsupported,
                    "the attribute `{name}` may change a layout or a call in a way that is not known"
                ));
            }
        };
        Ok(Some((attribute, token)))
    }

    fn x86_keyword(&self, keyword: ConventionKeyword, token: Token) -> Parsed<Option<(Attribute, Token)>> {
        if self.target == Target::Unlisted && cfg!(target_arch = "x86") && keyword != ConventionKeyword::Cdecl {
            return Err(fault!(token, Unsupported, "`{}` is not supported on this processor", self.text(token)));
        }
        Ok(Some((Attribute::ConventionKeyword(keyword), token)))
    }

    pub fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(b'(')?;
        let parsed = parse(self)?;
        self.expect(b')')?;
        Ok(parsed)
    }

    /// Applies `mode` and `vector_size`, which make another type of a number.
    pub fn resized(&mut self, mut ty: Type, attributes: &Attributes) -> Parsed<Type> {
        for &(attribute, token) in &attributes.known {
            let qualifiers = ty.qualifiers();
            ty = match attribute {
                Attribute::Mode => self.with_mode(self.complete(ty, token)?, token)?,
                Attribute::VectorSize(size) => {
                    let lane = self.complete(ty, token)?;
                    if lane.size() == 0 || !size.is_multiple_of(lane.size()) {
                        return Err(fault!(
                            token,
                            Signature,
                            "{size} bytes are no whole number of this vector's lanes"
                        ));
                    }
                    let lanes = size / lane.size();
                    lane.vector(lanes).at(token)?
                }
                _ => continue,
            }
            .qualified(qualifiers);
        }
        Ok(ty)
    }

    fn with_mode(&self, ty: Type, token: Token) -> Parsed<Type> {
        let (target, name) = (self.target, bare(self.text(token)));
        let unknown = || fault!(token, Unsupported, "the mode `{name}` is not supported on this type");
        let (lanes, mode) = match name.strip_prefix('V') {
            Some(rest) => rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(0)),
            None => ("", name),
        };
        let precision = |letter: &str| match letter {
            "H" => Some(Precision::Half),
            "S" => Some(Precision::Single),
            "D" => Some(Precision::Double),
            "X" if target == Target::X86_64Linux => Some(Precision::LongDouble),
            "T" => Some(Precision::Quad),
            _ => None,
        };
        let scalar = match (ty.kind(), ty.as_int()) {
            (_, Some(int)) if int.rank != Rank::Bool => {
                self.int_type(self.mode_rank(mode).ok_or_else(unknown)?, int.signed)
            }
            (Kind::Float(_), _) => {
                let precision = mode.strip_suffix('F').and_then(precision).ok_or_else(unknown)?;
                Type::float(precision, ByteOrder::Native, target).at(token)?
            }
            (Kind::Complex(_), _) => {
                let precision = mode.strip_suffix('C').and_then(precision).ok_or_else(unknown)?;
                Type::complex(precision, ByteOrder::Native, target).at(token)?
            }
            _ => return Err(unknown()),
        };
        if lanes.is_empty() { Ok(scalar) } else { scalar.vector(lanes.parse().map_err(|_| unknown())?).at(token) }
    }

    /// The integer that a machine mode names.
    pub fn mode_rank(&self, mode: &str) -> Option<Rank> {
        let size = match bare(mode) {
            "QI" | "byte" => 1,
            "HI" => 2,
            "SI" => 4,
            "DI" => 8,
            "TI" => 16,
            "word" | "pointer" | "unwind_word" => self.target.model().pointer_size,
            _ => return None,
        };
        if size == 8 { Some(super::builtin::widest(self.target)) } else { Rank::of_size(size) }
    }

    /// Applies what a typedef, a type name or a place within a declarator says about the type itself.
    pub fn with_type_attributes(&mut self, mut ty: Type, attributes: &Attributes) -> Parsed<Type> {
        attributes.check()?;
        for &(attribute, token) in &attributes.known {
            match attribute {
                Attribute::TransparentUnion => ty = self.made_transparent(self.complete(ty, token)?, token)?,
                Attribute::StorageOrder(_) => {
                    return Err(fault!(token, Unsupported, "a storage order belongs on the definition of a struct"));
                }
                Attribute::Aligned(_) | Attribute::AlignedAtLeast(_) => ty = self.complete(ty, token)?,
                _ => {}
            }
        }
        match attributes.type_alignment(ty.align())? {
            Some((align, token)) => ty.aligned(align).at(token),
            None => Ok(ty),
        }
    }

    /// Gives `pending` to `ty` if it is a function or points to one. Otherwise they stay pending.
    pub fn with_call_attributes(&mut self, ty: Type, pending: &mut Vec<(Attribute, Token)>) -> Parsed<Type> {
        let Some(&(_, token)) = pending.first() else { return Ok(ty) };
        let old = match ty.kind() {
            Kind::Function(signature) => signature,
            Kind::Pointer(function) if matches!(function.kind(), Kind::Function(_)) => {
                let function = self.with_call_attributes(function.clone(), pending)?;
                return Ok(function.pointer().at(token)?.qualified(ty.qualifiers()));
            }
            _ => return Ok(ty),
        };
        self.progress.spend(old.params().len(), token)?;
        let (mut convention, mut keyword, mut sse) =
            (old.convention(), old.convention_keyword(), old.has_sse_reg_params());
        for (attribute, _) in pending.drain(..) {
            match attribute {
                Attribute::Convention(named) => convention = Some(named),
                Attribute::ConventionKeyword(named) => keyword = named,
                _ => sse = true,
            }
        }
        let (fixed, listed) = old.params().split_at(old.fixed_params().unwrap_or(old.params().len()));
        let mut builder = Signature::builder(self.target).result(old.result().clone()).params(fixed.iter().cloned());
        if old.variadic() != Variadic::No {
            builder = builder.ellipsis().params(listed.iter().cloned());
        }
        if let Some(convention) = convention {
            builder = builder.convention(convention);
        }
        builder.keywords(keyword, sse).build().map(Type::function).at(token)
    }
}
