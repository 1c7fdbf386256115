use sigcall::Target::{X86_64Linux, X86_64Windows};
use sigcall::abi::How;

use crate::{assert_routes, plan};

#[test]
fn both_compilers_agree() {
    let table = [
        ("Ii Nd Ip Nf Nd Ic->Nf", "rcx, xmm1, r8, xmm3, stack+32, stack+40 -> xmm0"),
        ("(Nd) (Ic Ic Ic) Nfz Ndz (Ill Ill)->(Nf Nf)", "rcx, &rdx, r8, &r9, &stack+32 -> rax"),
        ("Ii Nd->(Ill Ill)", "rdx, xmm2 -> &rcx"),
        ("I7 <Nf;4>->I7", "&rcx, &rdx -> xmm0"),
        ("Nd ... Nf Ii Nd Nd->", "rcx xmm0, xmm1 rdx, r8, xmm3 r9, stack+32 -> none"),
    ];
    assert_routes(X86_64Linux, "%win64", &table);
    assert_routes(X86_64Windows, "", &table);
}

#[test]
fn gcc_on_linux() {
    let table = [
        ("() Ii->()", "&rcx, rdx -> none"),
        ("N4 Nld N7->Nld", "rdx, &r8, &r9 -> &rcx"),
        ("<Nf;2> <Nd;1> (Ii [Ii])-><Nd;1>", "rcx, &rdx, r8 -> rax"),
    ];
    assert_routes(X86_64Linux, "%win64", &table);
}

#[test]
fn clang_on_windows() {
    let table = [
        ("() Nld->()", "rcx, xmm1 -> rax"),
        ("<Nf;2> <Nd;1> <Ill;1> (Ii [Ii])-><Nf;2>", "&rcx, xmm1, r8, &r9 -> xmm0"),
    ];
    assert_routes(X86_64Windows, "", &table);
}

#[test]
fn copies_lie_above_the_shadow_space_and_the_arguments() {
    assert_eq!(plan(X86_64Windows, "->").unwrap().stack_size, 32);
    let plan = plan(X86_64Windows, "(Ic Ic Ic) Ii Ii Ii (Ic)@64->").unwrap();
    assert_eq!([plan.arguments[0].how, plan.arguments[4].how], [48, 64].map(|copy| How::Indirect { copy }));
    assert_eq!((plan.stack_size, plan.stack_align, plan.vector_count), (128, 64, None));
}
