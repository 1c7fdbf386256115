use sigcall::{Signature, Type};

#[test]
fn examples_parse() {
    for (text, values) in [
        ("Nd Nd->Nd", 2),
        ("IiIi->Ii", 2),
        ("S So Ii->Il", 2),
        ("S{64}o Iu S ... Ii Nd->Ii", 4),
        ("Ii Ii->(quot:Ii rem:Ii)", 2),
        ("Ip Iu Iu *(Ip Ip Pu->Ii) Pu->", 5),
    ] {
        assert_eq!(text.parse::<Signature>().unwrap().value_count(), values, "{text}");
    }
    for (text, size) in [
        ("I3n{version:4,ihl:4} tos:I3u len:I4un id:I4un I4n{flags:3,offset:13}", 8),
        ("(i:Ii | f:Nd)@16", 16),
        ("[[Nd;3];3]", 72),
        ("(Ic *Ii.r)!", 9),
    ] {
        assert_eq!(text.parse::<Type>().unwrap().size(), size, "{text}");
    }
}
