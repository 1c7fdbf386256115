//! The type names that need no declaration.

use crate::error::Result;
use crate::target::Target;
use crate::types::{ByteOrder, Int, Length, Member, Precision, Rank, RecordBuilder, Role, Type};

/// The type that `name` has until something declares it.
pub(super) fn named(name: &str, target: Target) -> Option<Type> {
    let (rank, signed) = match name {
        "bool" => (Rank::Bool, false),
        "wchar_t" => return Some(Type::int(Int::plain(Rank::WChar, target), target)),
        "size_t" | "uintptr_t" => (Rank::Size, false),
        "ssize_t" | "ptrdiff_t" | "intptr_t" => (Rank::Size, true),
        "intmax_t" => (widest(target), true),
        "uintmax_t" => (widest(target), false),
        "char16_t" => (Rank::Bits16, false),
        "char32_t" => (Rank::Bits32, false),
        "__int128_t" => (Rank::Bits128, true),
        "__uint128_t" => (Rank::Bits128, false),
        "va_list" | "__builtin_va_list" | "__gnuc_va_list" => return va_list(target).ok().flatten(),
        "__builtin_ms_va_list" => return char_pointer(target).ok(),
        "__builtin_sysv_va_list" if target == Target::X86_64Linux => return va_list(target).ok().flatten(),
        "max_align_t" => return max_align(target).ok().flatten(),
        _ => match (float_named(name, target), stdint(name, target)) {
            (Some(precision), _) => return Type::float(precision, ByteOrder::Native, target).ok(),
            (None, int) => int?,
        },
    };
    Some(Type::int(Int::with_sign(rank, signed, target), target))
}

/// The first of C's integer types that has 64 bits.
pub(super) fn widest(target: Target) -> Rank {
    if Rank::Long.size(target) == 8 { Rank::Long } else { Rank::LongLong }
}

/// The floating types that some compilers have as keywords, and others as typedefs.
pub(super) fn float_named(name: &str, target: Target) -> Option<Precision> {
    Some(match (name, target) {
        ("_Float16" | "__fp16", _) => Precision::Half,
        ("_Float32", _) => Precision::Single,
        ("_Float64" | "_Float32x", _) => Precision::Double,
        ("_Float64x", Target::X86_64Linux | Target::Aarch64Linux) | ("__float80", Target::X86_64Linux) => {
            Precision::LongDouble
        }
        ("_Float128" | "__float128", _) => Precision::Quad,
        _ => return None,
    })
}

/// `[u]int[_least|_fast]N_t`.
fn stdint(name: &str, target: Target) -> Option<(Rank, bool)> {
    let (signed, name) = name.strip_prefix('u').map_or((true, name), |rest| (false, rest));
    let size = match (name.strip_prefix("int")?.strip_suffix("_t")?, target) {
        ("8" | "_least8" | "_fast8", _) => 1,
        ("16" | "_least16", _) | ("_fast16", Target::Aarch64Apple) => 2,
        ("32" | "_least32", _) | ("_fast32", Target::Aarch64Apple) => 4,
        ("64" | "_least64" | "_fast64", _) => 8,
        ("_fast16" | "_fast32", Target::X86_64Windows) => 4,
        ("_fast16" | "_fast32", Target::X86_64Linux | Target::Aarch64Linux) => {
            if cfg!(target_env = "musl") {
                4
            } else {
                8
            }
        }
        _ => return None,
    };
    Some((Rank::of_size(size)?, signed))
}

fn char_pointer(target: Target) -> Result<Type> {
    Type::int(Int::plain(Rank::Char, target), target).pointer()
}

fn members<const N: usize>(members: [(&str, &Type); N]) -> Result<Vec<Member>> {
    members.into_iter().map(|(name, ty)| Member::new(Some(name.into()), ty.clone())).collect()
}

/// The type of `va_list` as the target's ABI defines it, if we know it. On x86-64 Linux it is an
/// array of one struct, so a parameter of this type is a pointer.
pub(crate) fn va_list(target: Target) -> Result<Option<Type>> {
    let address = &Type::address(Role::Data, ByteOrder::Native, target);
    let int = &Type::int(Int::with_sign(Rank::Int, target != Target::X86_64Linux, target), target);
    let record = RecordBuilder::structure(target);
    Ok(Some(match target {
        Target::X86_64Linux => {
            let fields =
                [("gp_offset", int), ("fp_offset", int), ("overflow_arg_area", address), ("reg_save_area", address)];
            record.tag("__va_list_tag".into()).members(members(fields)?).build()?.array(Length::Fixed(1))?
        }
        Target::Aarch64Linux => {
            let fields = [
                ("__stack", address),
                ("__gr_top", address),
                ("__vr_top", address),
                ("__gr_offs", int),
                ("__vr_offs", int),
            ];
            record.alias("va_list".into()).members(members(fields)?).build()?
        }
        Target::Aarch64Apple | Target::X86_64Windows => char_pointer(target)?,
        Target::Unlisted => return Ok(None),
    }))
}

fn max_align(target: Target) -> Result<Option<Type>> {
    let long_double = Type::float(Precision::LongDouble, ByteOrder::Native, target)?;
    Ok(Some(match target {
        Target::X86_64Linux | Target::Aarch64Linux => {
            let long_long = Type::int(Int::plain(Rank::LongLong, target), target);
            let fields = members([("__max_align_ll", &long_long), ("__max_align_ld", &long_double)])?;
            RecordBuilder::structure(target).alias("max_align_t".into()).members(fields).build()?
        }
        Target::Aarch64Apple | Target::X86_64Windows => long_double,
        Target::Unlisted => return Ok(None),
    }))
}
