use sigcall::ErrorKind;
use sigcall::Target::X86_64Linux;
use sigcall::abi::{How, Location, Move, Register};

use crate::{assert_routes, plan};

#[test]
fn scalars() {
    assert_routes(
        X86_64Linux,
        "",
        &[
            ("->", " -> none"),
            ("Ii Nd S Nf Ip Ic Il Ib Is->Ii", "rdi, xmm0, rsi, xmm1, rdx, rcx, r8, r9, stack+0 -> rax"),
            ("N4 N7 I7->N7", "xmm0, xmm1, rdi rsi -> xmm0"),
            ("Ii Nld Nldz->Nld", "rdi, stack+0, stack+16 -> st0"),
            ("N4z Nfz Ndz->Nldz", "xmm0, xmm1, xmm2 xmm3 -> st0 st1"),
            ("N7z Ii->N7z", "stack+0, rsi -> &rdi"),
            ("Ii Ii Ii Ii Ii I7 Ii Ii I7->I7", "rdi, rsi, rdx, rcx, r8, stack+0, r9, stack+16, stack+32 -> rax rdx"),
        ],
    );
}

#[test]
fn aggregates() {
    assert_routes(
        X86_64Linux,
        "",
        &[
            ("(Ii Ii Nf Nf) Ii->(Nd Il)", "rdi xmm0, rsi -> xmm0 rax"),
            ("(Nd | Is) (Nf Ii) ([Nf;3])->", "rdi, rsi, xmm0 xmm1 -> none"),
            ("(Il Il Il) Ii->(Il Il Il)", "stack+0, rsi -> &rdi"),
            ("(Nld)->(Nld)", "stack+0 -> st0"),
            ("(Nld | I7) (Nld | Nd)->(Nld | Il)", "rsi rdx, stack+0 -> &rdi"),
            ("(N7 | Il) (N7 | [Nd;2])->", "rdi xmm0, xmm1 xmm2 -> none"),
            ("(Ic Ii)! (Ii Ic)! (Ic Ii{20})!->", "stack+0, rdi, rsi -> none"),
            ("(Nd)@16 Nd Ii->", "xmm0, xmm1, rdi -> none"),
            ("() ([Ii;0]) Ii->()", "none, none, rdi -> none"),
            ("(Nf [Ii]) (Nf [Ii;0])->", "xmm0, rdi -> none"),
            ("(Nf Ii{0} Nf) (Nf Ii{_:8})->", "xmm0, rdi -> none"),
            ("(Ic S{7}) (Ic Sw4{2})!->", "rdi, stack+0 -> none"),
        ],
    );
}

#[test]
fn vectors() {
    assert_routes(
        X86_64Linux,
        "",
        &[
            ("<Nf;4> <Ii;2> <Il;1> <N4;2>-><Nd;2>", "xmm0, xmm1, xmm2, xmm3 -> xmm0"),
            ("<I3;2> <Is;2>-><Ii;1>", "rdi, rsi -> rax"),
            ("<Nf;1> <Nd;1>-><Nd;1>", "stack+0, stack+8 -> &rdi"),
            ("(<Nf;8> Ii)->", "stack+0 -> none"),
        ],
    );
    for text in ["<Nf;8>->", "-><Nd;8>", "Ii (<Nf;8>)->", "([<Ii;16>;1])->", "<Nd;32>->", "%win64 <Nf;8>->"] {
        let error = plan(X86_64Linux, text).unwrap_err();
        assert!(error.kind() == ErrorKind::Signature && error.message().contains("AVX"), "{text}: {error}");
    }
}

#[test]
fn an_aggregate_is_never_split_and_leaves_its_registers_to_later_arguments() {
    assert_routes(X86_64Linux, "Il Il Il Il Il", &[("(Il Il) Il (Il Nd) Nd->", "stack+0, r9, stack+16, xmm0 -> none")]);
}

#[test]
fn the_stack_is_aligned_for_what_lies_on_it() {
    let plan = plan(X86_64Linux, "Nld (Ic)@64 (Il Il Il)->").unwrap();
    let places: Vec<_> = plan.arguments.iter().map(|step| step.location).collect();
    assert_eq!(places, [0, 64, 128].map(Location::Stack));
    assert_eq!((plan.stack_size, plan.stack_align), (160, 64));
}

#[test]
fn moves_give_offsets_sizes_and_extensions() {
    let plan = plan(X86_64Linux, "I3 (Nf Nf Is) ... Nf I4u->Ib").unwrap();
    let step = |argument, offset, size, register, how| Move {
        argument,
        offset,
        size,
        location: Location::Register(register),
        how,
    };
    let expected = [
        step(0, 0, 1, Register::Int(7), How::SignExtended),
        step(1, 0, 8, Register::Vector(0), How::Bytes),
        step(1, 8, 4, Register::Int(6), How::Bytes),
        step(2, 0, 8, Register::Vector(1), How::Bytes),
        step(3, 0, 4, Register::Int(2), How::SignExtended),
    ];
    assert_eq!(plan.arguments, expected);
    assert_eq!(plan.result, [step(0, 0, 1, Register::Int(0), How::ZeroExtended)]);
    assert_eq!(plan.vector_count, Some(2));
}
