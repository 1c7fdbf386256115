//! Layouts that other libraries got wrong, and the ways in which targets differ. Each number is a compiler's.

use sigcall::Target::{Aarch64Apple, Aarch64Linux, X86_64Linux, X86_64Windows};
use sigcall::types::{Kind, Record, RecordBuilder};
use sigcall::{ErrorKind, Result, Scope, Target, Type};

fn parse(text: &str, target: Target) -> Result<Type> {
    Scope::for_target(target).parse_type(text)
}

fn record(ty: &Type) -> &Record {
    let Kind::Record(record) = ty.kind() else { panic!("{ty:?} is no record") };
    record
}

/// The offset of the last member, the size and the alignment.
fn outline(ty: &Type) -> (usize, usize, usize) {
    (record(ty).members().last().map_or(0, |member| member.offset()), ty.size(), ty.align())
}

#[track_caller]
fn check(target: Target, text: &str, expected: (usize, usize, usize)) {
    assert_eq!(outline(&parse(text, target).unwrap()), expected, "{text} on {target}");
}

#[test]
fn bitfields_of_mixed_base_types_share_units() {
    check(X86_64Linux, "Illu{a:3} Isu{b:14} I3+{c:3}", (4, 8, 8));
    check(X86_64Windows, "Illu{a:3} Isu{b:14} I3+{c:3}", (10, 16, 8));
}

#[test]
fn unnamed_bitfields_align_the_struct_only_on_aarch64_linux() {
    for target in [X86_64Linux, Aarch64Apple] {
        check(target, "a:Ic Il{_:0} b:Ic", (8, 9, 1));
        check(target, "a:Ic Il{_:5} b:Ic", (2, 3, 1));
    }
    check(Aarch64Linux, "a:Ic Il{_:0} b:Ic", (8, 16, 8));
    check(Aarch64Linux, "a:Ic Il{_:5} b:Ic", (2, 8, 8));
}

#[test]
fn microsoft_ignores_a_zero_width_that_follows_no_bitfield() {
    check(X86_64Windows, "a:Ic Il{_:0} b:Ic", (1, 2, 1));
}

#[test]
fn packing_holds_for_one_aggregate_alone() {
    check(X86_64Linux, "(c:Ic v:Il)!1", (1, 9, 1));
    check(X86_64Linux, "(c:Ic v:Il)!2", (2, 10, 2));
    check(X86_64Linux, "(c:Ic v:Il)", (8, 16, 8));
    check(X86_64Linux, "(c:Ic inner:(c:Ic v:Il))!", (1, 17, 1));
}

#[test]
fn pragma_pack_overrides_aligned_except_on_windows() {
    check(X86_64Linux, "(c:Ic v:Ii@8)!2", (2, 6, 2));
    check(X86_64Linux, "(c:Ic v:Ii@8)!", (8, 16, 8));
    check(X86_64Windows, "(c:Ic v:Ii@8)!2", (8, 16, 8));
}

#[test]
fn microsoft_starts_a_unit_for_each_size_of_base_type() {
    let text = "Iiu{dims:5} Ib{dense:1} n:Ii";
    check(X86_64Linux, text, (4, 8, 4));
    check(X86_64Windows, text, (8, 12, 4));
    let members = record(&parse(text, X86_64Linux).unwrap()).members().to_vec();
    let ms_struct = RecordBuilder::structure(X86_64Linux).microsoft(true).members(members).build().unwrap();
    assert_eq!(outline(&ms_struct), (8, 12, 4));
}

#[test]
fn clang_s_ms_struct_keeps_the_size_of_a_unit_that_it_cuts_short() {
    let mut scope = Scope::for_target(Aarch64Apple);
    scope.declare("#pragma pack(1)\nstruct __attribute__((ms_struct)) s { char c; long a : 2, : 0; };").unwrap();
    assert_eq!(outline(&scope.parse_c_type("struct s").unwrap()), (1, 16, 8));
}

#[test]
fn a_flexible_array_takes_no_room() {
    check(X86_64Linux, "n:Ii kind:Ic body:[Is]", (6, 8, 4));
    check(X86_64Linux, "n:Ic at:[Nd]", (8, 8, 8));
}

#[test]
fn an_empty_struct_has_a_size_only_on_windows() {
    check(X86_64Linux, "none:() c:Ic", (0, 1, 1));
    check(X86_64Windows, "none:() c:Ic", (4, 5, 1));
}

#[test]
fn long_vectors_are_aligned_to_16_on_aarch64() {
    check(X86_64Linux, "c:Ic v:<Nf;8>", (32, 64, 32));
    check(Aarch64Linux, "c:Ic v:<Nf;8>", (16, 48, 16));
}

#[test]
fn natural_alignment_leaves_out_the_type_s_own_attribute() {
    let natural = |text| parse(text, Aarch64Linux).unwrap().natural_align();
    assert_eq!(
        [natural("(Il Il)@16"), natural("(Il@16 Il)"), natural("((Il Il)@16)"), natural("(I7)!")],
        [8, 16, 16, 1]
    );
}

#[test]
fn two_byte_orders_cannot_share_a_byte() {
    for text in ["I3n{a:3} I3{b:5}", "I4v{a:9} I4n{b:2}", "I3n{a:3} I3{_:2} I3n{b:3}"] {
        let error = parse(text, X86_64Linux).unwrap_err();
        assert!(error.message().contains("two byte orders"), "{text}: {error}");
    }
    check(X86_64Linux, "I3n{a:3} I3{_:0} I3{b:5}", (1, 2, 1));
    check(X86_64Linux, "I4n{a:8} I4{b:8}", (1, 2, 2));
    check(X86_64Linux, "(I3n{a:3} | I3{b:5})", (0, 1, 1));
}

#[test]
fn a_struct_past_the_largest_size_is_refused() {
    let half = format!("[I3;{}]", 1u64 << 62);
    for target in Target::ALL {
        assert_eq!(parse(&format!("{half} {half}"), target).unwrap_err().kind(), ErrorKind::Limit);
        check(target, &format!("{half} I3{{a:3}}"), (1 << 62, (1 << 62) + 1, 1));
    }
}
