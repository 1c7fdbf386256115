use sigcall::{Signature, Target};

#[test]
fn every_letter_and_form() {
    for (classic, ours) in [
        ("v", "->"),
        ("v v", "->"),
        ("ipp", "Ip Ip->Ii"),
        (" i  pp # two pointers\r\n", "Ip Ip->Ii"),
        ("d csilfd", "Ic Is Ii Il Nf Nd->Nd"),
        ("P JOINPS", "Pj Pi I Nd P P->P"),
        ("t t234bBV0U", "S Isr Iir Ilr Sb Sr Ipr Pz Pu->S"),
        ("ptr (ptr, int&)", "Ip Iir->Ip"),
        ("void()", "->"),
        ("INTVAL ( void ) # (", "->I"),
        ("cstr (PMC,STRING , uint16 &)", "P P I4ur->S"),
    ] {
        assert_eq!(Signature::from_parrot(classic, Target::HOST).unwrap().to_string(), ours);
    }
}

#[test]
fn errors_name_the_cause() {
    for (classic, column, cause) in [
        ("v J@", 4, "no meaning in C"),
        ("i px", 4, "Parrot's letters"),
        ("i pv", 4, "only be the result"),
        ("b i", 1, "`Ip`"),
        ("int (pointer)", 6, "Parrot's types"),
        ("int (int int)", 10, "`,` or `)`"),
        ("int (int", 9, "the text ends"),
        ("", 1, "the text ends"),
    ] {
        let error = Signature::from_parrot(classic, Target::HOST).unwrap_err();
        assert!(error.to_string().contains(cause), "{classic}: {error}");
        assert_eq!(error.excerpt().unwrap().column, column, "{classic}");
    }
}

#[test]
fn a_list_has_one_signature_a_line() {
    let list =
        Signature::list_from_nci("\u{feff}# core\r\n\r\ni\tpp\r\n  ptr (int&) # new\r\nv", Target::HOST).unwrap();
    assert_eq!(list.iter().map(Signature::to_string).collect::<Vec<_>>(), ["Ip Ip->Ii", "Iir->Ip", "->"]);
    assert_eq!(Signature::list_from_nci("i p\n\ni q\n", Target::HOST).unwrap_err().excerpt().unwrap().line, 3);
}
