//! `Value` itself.

use sigcall::Value;

#[test]
fn from_gives_the_narrowest_variant() {
    assert!(matches!(Value::from(5u128), Value::Int(5)));
    assert!(matches!(Value::from(i64::MAX as u64), Value::Int(i64::MAX)));
    assert!(matches!(Value::from(1i128 << 63), Value::UInt(0x8000_0000_0000_0000)));
    assert!(matches!(Value::from(1u128 << 64), Value::Int128(_)));
    assert!(matches!(Value::from(1u128 << 127), Value::UInt128(_)));
    assert!(matches!(Value::from(std::ptr::null::<u8>()), Value::Null));
    assert!(matches!(Value::from(None::<&str>), Value::Null));
}

#[test]
fn equality_is_by_value() {
    assert_eq!(Value::UInt128(7), Value::Int(7));
    assert_eq!(Value::Pointer(0), Value::Null);
    assert_eq!(Value::from(c"abc"), Value::from(String::from("abc")));
    assert_eq!(Value::from(&[1.into(), 2.into()] as &[Value]), Value::from([1, 2]));
    assert_eq!(Value::record([("a", 1), ("b", 2)]), Value::record([("b", 2), ("a", 1)]));
    let distinct: [Value; 10] = [
        ().into(),
        Value::Null,
        0.into(),
        0.0.into(),
        (-1).into(),
        u128::MAX.into(),
        "".into(),
        Value::Pointer(1),
        Value::list([0; 0]),
        Value::record([("a", 1)]),
    ];
    for (i, a) in distinct.iter().enumerate() {
        for (j, b) in distinct.iter().enumerate() {
            assert_eq!(a == b, i == j, "{a:?} and {b:?}");
        }
    }
}

#[test]
fn an_owned_value_outlives_what_it_borrowed() {
    let owned = {
        let (name, text) = (String::from("name"), String::from("text"));
        Value::record([(name.as_str(), Value::list([text.as_str()]))]).into_owned()
    };
    assert_eq!(
        std::thread::spawn(move || owned["name"][0].as_str().map(str::to_owned)).join().unwrap().unwrap(),
        "text"
    );
}

#[test]
fn a_borrow_ends_at_the_last_use_of_its_value() {
    let mut bytes = [1, 2];
    let values = [Value::list([&mut bytes])];
    assert_eq!(values[0][0].as_bytes(), Some(&[1, 2][..]));
    bytes[0] = 3;
    assert_eq!(bytes, [3, 2]);
}
