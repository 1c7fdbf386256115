//! Every way of reading and writing a random record, against the bytes that C stores.

use std::fmt::Write;

use sigcall::value::WideFloat;
use sigcall::view::FieldType;
use sigcall::{Layout, Target, Value};

use crate::common::model::{Class, Datum, Features, Generator, Leaf, Real};
use crate::common::{SharedObject, cc};
use crate::layout;

fn value_of(leaf: &Leaf) -> Value<'static> {
    let real = |real: &Real| Value::from(WideFloat::from_bits(real.format, real.bits()));
    match &leaf.datum {
        Datum::Bool(b) => (*b).into(),
        Datum::Signed(n) => (*n).into(),
        Datum::Unsigned(n) => (*n).into(),
        Datum::Pointer(address) => Value::Pointer(*address as usize),
        Datum::Float(x) => real(x),
        Datum::Complex(re, im) => match re.as_f64().zip(im.as_f64()) {
            Some(parts) => Value::Complex(parts.0, parts.1),
            None => Value::list([real(re), real(im)]),
        },
        aggregate => panic!("{aggregate:?} is no leaf"),
    }
}

/// Reads `leaf` from `theirs` and writes it to `ours` through a handle, or by its path where Rust has no such type.
fn through_handle(layout: &Layout, leaf: &Leaf, theirs: &[u8], ours: &mut [u8]) {
    fn copy<T: FieldType + Into<Value<'static>>>(layout: &Layout, leaf: &Leaf, theirs: &[u8], ours: &mut [u8]) {
        let field = layout.field::<T>(&leaf.path).unwrap();
        let found = layout.view(theirs).unwrap().read(&field);
        assert_eq!(found.into(), value_of(leaf), "{} of {layout}", leaf.path);
        layout.view_mut(ours).unwrap().write(&field, found).unwrap();
    }
    let size = leaf.width.map_or(leaf.scalar.size, |width| width.div_ceil(8).next_power_of_two());
    let copy = match (leaf.scalar.class, size) {
        (Class::Bool, _) => copy::<bool>,
        (Class::Signed, 1) => copy::<i8>,
        (Class::Signed, 2) => copy::<i16>,
        (Class::Signed, 4) => copy::<i32>,
        (Class::Signed, 8) => copy::<i64>,
        (Class::Signed, _) => copy::<i128>,
        (Class::Unsigned, 1) => copy::<u8>,
        (Class::Unsigned, 2) => copy::<u16>,
        (Class::Unsigned, 4) => copy::<u32>,
        (Class::Unsigned, 8) => copy::<u64>,
        (Class::Unsigned, _) => copy::<u128>,
        (Class::Float(_), 4) => copy::<f32>,
        (Class::Float(_), 8) => copy::<f64>,
        (Class::Pointer, _) => copy::<*mut u8>,
        _ => return layout.view_mut(ours).unwrap().set(&leaf.path, value_of(leaf)).unwrap(),
    };
    copy(layout, leaf, theirs, ours);
}

#[test]
fn leaves_are_read_and_written_as_c_does() {
    // C leaves the padding of an x87 number alone, and we clear it.
    let mut generator = Generator::new(7, Features { long_double: false, ..Features::gcc(Target::HOST) });
    let (mut source, mut cases) = (String::new(), Vec::new());
    for index in 0..600 {
        let ty = generator.record();
        let leaves = ty.leaves(&ty.sample(&mut generator.rng));
        let stores: String = leaves.iter().map(|leaf| leaf.assign("*p")).collect();
        writeln!(source, "{}void fill{index}({}) {{ {stores} }}", ty.definitions(), ty.declare("*p")).unwrap();
        cases.push((layout(&ty.signature()), leaves));
    }
    let object = SharedObject::compile_with(&mut cc(), &source);
    // SAFETY: the library has no constructors.
    let library = unsafe { libloading::Library::new(object.path()) }.unwrap();
    for (index, (layout, leaves)) in cases.iter().enumerate() {
        // Noise shows a write that strays from its own bits.
        let mut theirs = layout.buffer().unwrap();
        generator.rng.fill(theirs.bytes_mut());
        let (mut by_path, mut by_handle) = (theirs.bytes().to_vec(), [&[0], theirs.bytes()].concat());
        // SAFETY: the function takes a pointer to this type.
        unsafe { library.get::<extern "C" fn(*mut u8)>(format!("fill{index}")).unwrap()(theirs.as_mut_ptr().cast()) };
        for leaf in leaves {
            assert_eq!(theirs.get(&leaf.path).unwrap(), value_of(leaf), "{} of {layout}", leaf.path);
            layout.view_mut(&mut by_path).unwrap().set(&leaf.path, value_of(leaf)).unwrap();
            through_handle(layout, leaf, theirs.bytes(), &mut by_handle[1..]);
        }
        assert_eq!(by_path, theirs.bytes(), "{layout}");
        assert_eq!(&by_handle[1..], theirs.bytes(), "{layout}");

        let mut copy = layout.buffer().unwrap();
        copy.set("", theirs.view().value().unwrap()).unwrap();
        assert!(leaves.iter().all(|leaf| copy.get(&leaf.path).unwrap() == value_of(leaf)), "{layout}");
    }
}
