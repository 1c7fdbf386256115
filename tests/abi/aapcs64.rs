use sigcall::Target::{Aarch64Apple, Aarch64Linux};

use crate::assert_routes;

const FULL: &str = "Il Il Il Il Il Il Il Il Nd Nd Nd Nd Nd Nd Nd Nd";

#[test]
fn both_systems_agree() {
    let table = [
        ("Ii Nd S N4 Ndz->Nf", "x0, v0, x1, v1, v2 v3 -> v0"),
        ("([Nd;4]) (Nf (Nf) Nf)->(N4 N4)", "v0 v1 v2 v3, v4 v5 v6 -> v0 v1"),
        ("([Nf;5]) (Nf Nd) (Nf | [Nf;2]) (Nf)@8->(Il Il Il)", "&x0, x1 x2, v0 v1, x3 -> &x8"),
        ("(<Nf;2> <Ii;2>) (<Nf;2> Nd) <Nf;8>-><I3;16>", "v0 v1, x0 x1, &x2 -> v0"),
        ("(Nf ()) (Nf [Nf;0]) (Nf [Nf]) () Ii->()", "v0, x0, x1, none, x2 -> none"),
        ("([Nd;4]) ([Nd;3]) (Nd Nd) Nd->", "v0 v1 v2 v3, v4 v5 v6, stack+0, stack+16 -> none"),
        ("Il Il Il Il Il Il Il (Il Il) Il->", "x0, x1, x2, x3, x4, x5, x6, stack+0, stack+16 -> none"),
    ];
    assert_routes(Aarch64Linux, "", &table);
    assert_routes(Aarch64Apple, "", &table);
}

#[test]
fn linux() {
    let table = [
        ("Ii I7 Ii (Il Il)@16->Nldz", "x0, x2 x3, x4, x5 x6 -> v0 v1"),
        ("Ii (Il@16 Il) Nld->", "x0, x2 x3, v0 -> none"),
        ("S ... Nf Ii->", "x0, v0, x1 -> none"),
        ("<Is;2> <Nf;1> Ii-><Nf;1>", "x0, stack+0, stack+8 -> x0"),
    ];
    assert_routes(Aarch64Linux, "", &table);
    assert_routes(Aarch64Linux, FULL, &[("Ic Nf Is Nld->", "stack+0, stack+8, stack+16, stack+32 -> none")]);
}

#[test]
fn apple() {
    let table = [
        ("Ii I7 Nld->", "x0, x1 x2, v0 -> none"),
        ("S ... Nf Ic (Nf Nf Nf) (Il Il Il) I7->", "x0, stack+0, stack+8, stack+16, &stack+32, stack+48 -> none"),
    ];
    assert_routes(Aarch64Apple, "", &table);
    let packed =
        [("Ic Ic Is Nf Ic (Nf Nf) (Ic)->", "stack+0, stack+1, stack+2, stack+4, stack+8, stack+12, stack+24 -> none")];
    assert_routes(Aarch64Apple, FULL, &packed);
}
