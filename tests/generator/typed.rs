//! Calls and callbacks with Rust types, for a fixed family of signatures with random values.

use std::cell::RefCell;
use std::ffi::c_void;

use sigcall::typed::{ByValue, CType as RustType};
use sigcall::types::FloatFormat::{Binary32, Binary64};
use sigcall::{Builder, Callback, Function, Result, Target, Type};

use crate::common::model::{CType, Class, Record, Scalar};
use crate::engine::batch::{Batch, Subject};
use crate::engine::case::{Case, plain_members};
use crate::engine::oracle::{Constant, Verdict};
use crate::engine::trial::Trial;

/// A Rust type, and the C type that it stands for.
trait Twin: Copy {
    fn twin() -> CType;

    fn given(constant: &Constant) -> Self {
        assert_eq!(constant.bytes.len(), size_of::<Self>());
        // SAFETY: they are the bytes of its twin.
        unsafe { constant.bytes.as_ptr().cast::<Self>().read_unaligned() }
    }

    fn compare(&self, constant: &Constant, what: &str) -> Verdict {
        // SAFETY: none of these types has padding.
        constant
            .compare(unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), size_of::<Self>()) }, what)
    }
}

macro_rules! scalars {
    ($($rust:ty: $signature:literal, $c_name:literal, $class:expr;)*) => {$(
        impl Twin for $rust {
            fn twin() -> CType {
                CType::Scalar(Scalar { signature: $signature, c_name: $c_name, class: $class, size: size_of::<Self>() })
            }
        }
    )*};
}

type Address = *const c_void;

scalars! {
    bool: "Ib", "_Bool", Class::Bool;
    i8: "I3", "signed char", Class::Signed;
    u8: "I3u", "unsigned char", Class::Unsigned;
    i16: "Is", "short", Class::Signed;
    u16: "Isu", "unsigned short", Class::Unsigned;
    i32: "Ii", "int", Class::Signed;
    u32: "Iiu", "unsigned", Class::Unsigned;
    i64: "Ill", "long long", Class::Signed;
    u64: "I6u", "unsigned long long", Class::Unsigned;
    i128: "I7", "__int128", Class::Signed;
    f32: "Nf", "float", Class::Float(Binary32);
    f64: "Nd", "double", Class::Float(Binary64);
    Address: "Ip", "void *", Class::Pointer;
}

macro_rules! structs {
    ($($alias:ident = $name:ident($($member:ty),*);)*) => {$(
        #[derive(Clone, Copy)]
        #[repr(C)]
        struct $name($($member),*);

        type $alias = ByValue<$name>;

        // SAFETY: it is `repr(C)`, and any bytes are valid numbers.
        unsafe impl RustType for $name {
            fn c_type() -> Result<Type> {
                $alias::twin().signature().parse()
            }
        }

        impl Twin for $alias {
            fn twin() -> CType {
                let members = plain_members([$(<$member>::twin()),*]);
                CType::Record(Record { tag: concat!("t0", stringify!($name)).into(), members, ..Record::default() })
            }
        }
    )*};
}

structs! {
    Mixed = MixedFields(i32, f32, f64);
    Floats = FloatFields(f32, f32, f32);
    Odd = OddFields(u8, i8, u8);
    Large = LargeFields(i64, f64, u64, i64);
}

/// One signature of the family.
struct Kin {
    parameters: Vec<CType>,
    result: CType,
    call: fn(&Subject, &Function) -> Verdict,
    callback: fn(&Subject, Builder) -> Verdict,
}

macro_rules! family {
    ($(($($name:ident: $ty:ty),*) -> $result:ty;)*) => { [$(Kin {
        parameters: vec![$(<$ty>::twin()),*],
        result: <$result>::twin(),
        call: |subject, function| {
            let [$($name),*] = &subject.oracle.arguments[..] else { unreachable!() };
            let typed = function.typed::<($($ty,)*), $result>().map_err(|error| error.to_string())?;
            subject.forget();
            // SAFETY: the C and the signature come from one case.
            let result = unsafe { typed.call(($(<$ty>::given($name),)*)) }.map_err(|error| error.to_string())?;
            subject.callee_was_right().and(result.compare(subject.oracle.result.as_ref().unwrap(), "the result"))
        },
        callback: |subject, builder| {
            let verdict = RefCell::new(Err("the closure did not run".to_owned()));
            let closure = |$($name: $ty),*| {
                let verdicts: &[&dyn Fn(&Constant) -> Verdict] = &[$(&|it| $name.compare(it, stringify!($name))),*];
                *verdict.borrow_mut() = verdicts.iter().zip(&subject.oracle.arguments).try_for_each(|(verdict, it)| verdict(it));
                <$result>::given(subject.oracle.result.as_ref().unwrap())
            };
            let returned = Callback::scope(|scope| {
                let callback = scope.options().builder(builder).typed(&subject.oracle.signature, closure);
                // SAFETY: the C and the signature come from one case.
                unsafe { subject.call_from_c(callback.map_err(|error| error.to_string())?.address(), false) }
            });
            returned.and(verdict.into_inner())
        },
    }),*] };
}

#[test]
fn rust_types() {
    let family = family! {
        () -> i32;
        (a: i32, b: i32) -> i32;
        (a: f64, b: f32) -> f32;
        (a: bool, b: i8, c: u8, d: i16, e: u16) -> i8;
        (a: Address, b: f64, c: u32, d: f32, e: u64) -> Address;
        (a: u8, b: i64, c: i8, d: u64, e: Address, f: i16) -> bool;
        (a: i64, b: i32, c: u16, d: i8, e: u64, f: u32, g: i8, h: Address, i: u16, j: i16, k: bool, l: i32) -> u16;
        (a: f64, b: f32, c: f64, d: f64, e: f32, f: f64, g: f64, h: f32, i: f32, j: f64, k: i8) -> f64;
        (a: f32, b: i8, c: f64, d: u16, e: f64, f: i32, g: f32, h: i64, i: f64, j: u8, k: f64, l: Address, m: f32, n: i16, o: f64, p: u64) -> u64;
        (a: i32, b: i128, c: i64, d: i64, e: i128, f: i8) -> i64;
        (a: Mixed, b: i32, c: Floats) -> Odd;
        (a: i64, b: Large, c: f64, d: Odd) -> Floats;
        (a: i64, b: i64, c: i64, d: i64, e: i64, f: f64, g: Mixed, h: i8) -> Large;
        (a: Large, b: Floats, c: f32) -> Mixed;
    };
    let builders = Builder::available().filter(|builder| builder.to_string() != "static").chain([Builder::default()]);
    let (builders, mut trial): (Vec<_>, _) = (builders.collect(), Trial::default());
    for &convention in Target::HOST.conventions() {
        let kin = || family.iter().cycle().zip(0..5 * family.len() as u64);
        let cases =
            kin().map(|(kin, seed)| Case { convention, ..Case::of_types(seed, &kin.parameters, Some(&kin.result)) });
        let cases: Vec<_> = cases.collect();
        let batch = Batch::compile(&cases, &mut crate::compiler());
        for (subject, (kin, _)) in batch.subjects().zip(kin()) {
            for builder in &builders {
                let function = Function::from_address_with(subject.callee, &subject.oracle.signature, builder).unwrap();
                trial.attempt(&subject, builder, "typed call", || (kin.call)(&subject, &function));
                trial.attempt(&subject, builder, "typed callback", || (kin.callback)(&subject, builder.clone()));
            }
        }
    }
    trial.conclude();
}
