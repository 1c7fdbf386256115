use sigcall::types::{Member, RecordBuilder, limits};
use sigcall::{ErrorKind, Signature, Target, Type};

fn refusal<T>(outcome: sigcall::Result<T>) -> Option<ErrorKind> {
    outcome.err().map(|error| error.kind())
}

#[test]
fn nesting_stops_at_the_limit() {
    for (open, close) in [("(", ")"), ("[", ";1]"), ("*", ""), ("*(", "->)"), ("*(->", ")")] {
        let nested = |levels| format!("{}Ii{}", open.repeat(levels), close.repeat(levels));
        let deepest: Type = nested(limits::NESTING).parse().unwrap();
        assert_eq!(deepest.to_string(), nested(limits::NESTING));
        assert!(deepest.to_c("x").contains("int"));
        for levels in [limits::NESTING + 1, 100_000] {
            assert_eq!(refusal(nested(levels).parse::<Type>()), Some(ErrorKind::Limit), "{open}");
        }
    }
}

#[test]
fn arguments_stop_at_the_limit() {
    let call = |count| format!("{}->", "I".repeat(count)).parse::<Signature>();
    assert_eq!(call(limits::ARGUMENTS).unwrap().params().len(), limits::ARGUMENTS);
    assert_eq!(refusal(call(limits::ARGUMENTS + 1)), Some(ErrorKind::Limit));
}

#[test]
fn the_longest_text_is_read_in_one_pass() {
    let text = "I3".repeat(limits::SIGNATURE_TEXT / 2);
    assert_eq!(text.parse::<Type>().unwrap().size(), limits::SIGNATURE_TEXT / 2);
    assert_eq!(refusal((text + " ").parse::<Type>()), Some(ErrorKind::Limit));
}

#[test]
fn sizes_stop_at_the_limit() {
    assert_eq!("[Ii;1000000000]".parse::<Type>().unwrap().size(), 4_000_000_000);
    for text in ["[Ii;9223372036854775807]", "[Ii;99999999999999999999999]", "Sw{9223372036854775807}", "Ii@536870912"]
    {
        assert_eq!(refusal(text.parse::<Type>()), Some(ErrorKind::Limit), "{text}");
    }
}

#[test]
fn printing_a_type_that_shares_its_parts_ends() {
    let mut ty: Type = "()".parse().unwrap();
    for _ in 0..100 {
        let members = ["a", "b"].map(|name| Member::new(Some(name.repeat(1000).into()), ty.clone()).unwrap());
        ty = RecordBuilder::new(sigcall::types::RecordKind::Union, Target::HOST).members(members).build().unwrap();
    }
    assert!(ty.to_string().len() < 32 << 20);
}
