use sigcall::types::{Kind, Variadic};
use sigcall::{Convention, Signature, Target, Type};

use crate::{canonical, scope};

#[test]
fn calls_print_in_one_spelling() {
    let scope = scope(Target::X86_64Linux);
    for (text, expected) in [
        ("IiIi->Ii", "Ii Ii->Ii"),
        ("->", "->"),
        ("\u{feff} Ii,\r\n\tNd , # the base\r\n -> Nd # done\r\n", "Ii Nd->Nd"),
        ("S So Ii->Il", "S So Ii->Il"),
        ("S{64}oIuS...IiNd->Ii", "S{64}o Iu S ... Ii Nd->Ii"),
        ("S...->Ii", "S ...->Ii"),
        ("Ii Ii->(quot:Ii rem:Ii)", "Ii Ii->(quot:Ii rem:Ii)"),
        ("S *$sqlite3.o->Ii", "S *$sqlite3.o->Ii"),
        ("Ip Iu Iu *(Ip Ip Pu->Ii) Pu->", "Ip Iu Iu *(Ip Ip Pu->Ii) Pu->"),
        ("+I[32] F Ic& N[16] F[128]->I[8]u", "I5 Nd Icr N4 N7->I3u"),
        ("%win64Ii->Ii", "%win64 Ii->Ii"),
        ("%sysv64 Ii->Ii", "Ii->Ii"),
        ("P Pi Pz Pj Pu Pr->P", "P Pi Pz Pj Pu Pr->P"),
        ("Inul Irv+s I.u.r Ic+ Icu Iwu->", "Ilun Isvr Iur I3 I3u I5u->"),
        ("Smc Suc S4unp Spw4m5 Sb->Sc{ free = sqlite3_free }m", "Scm Scu Spu4n Spm5w4 Sb->Scm{free=sqlite3_free}"),
        ("[Ii;2]o [I3u;?]o [Ii]r [Ii;4]@64->[Ii;2]r", "[Ii;2]o [I3u;?]o [Ii]r [Ii;4]@64->[Ii;2]r"),
        ("$node.o $node $size.r *Ii.o *(->).r->$node.r", "$node.o $node Iur *Ii.o *(->).r->$node.r"),
        ("flags:Ii{3 5} I3+{a:4,_:1,b:3}o->I4n{3,13}", "flags:Ii{3,5} I3+{a:4,_:1,b:3}o->I4n{3,13}"),
        ("Sum : Nd, Ii:Ii -> total:Nd", "Sum:Nd Ii:Ii->Nd"),
    ] {
        assert_eq!(canonical(&scope, text, true).unwrap(), expected);
        assert_eq!(scope.parse_signature(text).unwrap(), scope.parse_signature(expected).unwrap());
    }
}

#[test]
fn layouts_print_in_one_spelling() {
    let scope = scope(Target::X86_64Linux);
    for (text, expected) in [
        ("N", "Nd"),
        ("x:Nd", "(x:Nd)"),
        ("N5 N6 Nzld Nnfz", "(Nf Nd Nldz Nfzn)"),
        ("I[Ii;2]", "(I [Ii;2])"),
        ("( i:Ii|f:Nf| )", "(i:Ii | f:Nf)"),
        ("(i:Ii|)", "(i:Ii |)"),
        ("(|)()", "((|) ())"),
        ("(Ic Il)@8!2", "(Ic Il)!2@8"),
        ("(Ic Il).!", "(Ic Il)!"),
        ("[ [Nd ; 3] ; ? ]", "[[Nd;3];?]"),
        ("< Nf;4 >", "<Nf;4>"),
        ("Ii{on:1} Ii{hue:9,_:0} x:I3{2}", "(Ii{on:1,hue:9,0} I3{x:2})"),
        ("Ii{3,5}", "(Ii{3,5})"),
        ("Ss{8} Sw{4} Spu3{15}", "(S{8}s Sw{4} Sp3{15})"),
        ("a:Ii@16 b:*Ii.@16 c:*Ii@16 d:$node@16 e:Ii@16r", "(a:Ii@16 b:*Ii.@16 c:*Ii.@16 d:$node.@16 e:Iir@16)"),
        ("a:**Nd@16 b:*[Ii;2]@32 c:*$node@16 d:*(Ii)@16", "(a:**Nd.@16 b:*[Ii;2].@32 c:*$node.@16 d:*(Ii)@16)"),
        ("Ii@2", "Ii"),
        ("$node", "$node"),
    ] {
        assert_eq!(canonical(&scope, text, false).unwrap(), expected);
        assert_eq!(scope.parse_type(text).unwrap(), scope.parse_type(expected).unwrap());
    }
}

#[test]
fn integers_follow_the_target() {
    for (target, long, wide, char_signed) in
        [(Target::X86_64Linux, 8, 4, true), (Target::Aarch64Linux, 8, 4, false), (Target::X86_64Windows, 4, 2, true)]
    {
        let parse = |text| scope(target).parse_type(text).unwrap();
        assert_eq!((parse("Il").size(), parse("Iw").size(), parse("I").size()), (long, wide, 8));
        assert_eq!(parse("Ic").as_int().unwrap().signed, char_signed);
    }
}

#[test]
fn only_some_elements_take_values() {
    let signature: Signature = "Ii Iio Pz Pj [I3u;?]o Ii{3,_:2,5} Iir->".parse().unwrap();
    assert_eq!((signature.params().len(), signature.value_count()), (7, 5));
}

#[test]
fn variadics_and_conventions() {
    let scope = scope(Target::X86_64Linux);
    let parse = |text| scope.parse_signature(text).unwrap();
    assert_eq!(parse("S ... Ii Nd->Ii").variadic(), Variadic::Listed { fixed: 1 });
    assert_eq!(parse("S ...->Ii").variadic(), Variadic::Open);
    assert_eq!(parse("%win64 ->").convention(), Some(Convention::Win64));
}

#[test]
fn alignment_after_a_parenthesis_grows_the_type() {
    let outline = |text: &str| text.parse().map(|ty: Type| (ty.size(), ty.align())).unwrap();
    assert_eq!(outline("(Ii)@16 Ic"), (32, 16));
    assert_eq!(outline("Ii@16 Ic"), (16, 16));
}

#[test]
fn a_named_member_is_not_transparent() {
    let ty = scope(Target::HOST).parse_type("$node (x:Ii | y:Nf)").unwrap();
    let Kind::Record(record) = ty.kind() else { panic!("{ty} is no struct") };
    assert_eq!((record.position("value"), record.position("y")), (None, Some(1)));
}
