//! Every shape that the static builder lists, spelled with random types that travel the same way.

use sigcall::types::{FloatFormat, Kind, Role};
use sigcall::{Callback, Signature, Target, Type};

use crate::common::model::{CType, Class, Datum, Features, Generator, Record, Scalar};
use crate::engine::batch::Batch;
use crate::engine::case::{Case, plain_members};
use crate::engine::trial::Trial;

const USERDATA: Scalar = Scalar { signature: "Pu", c_name: "void *", class: Class::Pointer, size: 8 };

fn respelled(ty: &Type, types: &mut Generator) -> CType {
    let suits = |scalar: &Scalar| match (ty.kind(), scalar.class) {
        _ if scalar.size != ty.size() => false,
        (Kind::Float(_), class) => matches!(class, Class::Float(FloatFormat::Binary32 | FloatFormat::Binary64)),
        _ if ty.size() < 4 => scalar.signature == ty.to_string(),
        (_, class) => matches!(class, Class::Signed | Class::Unsigned | Class::Pointer),
    };
    match ty.kind() {
        Kind::Address(address) if address.role == Role::Userdata => CType::Scalar(USERDATA),
        Kind::Record(record) => {
            let members = plain_members(record.members().iter().map(|member| respelled(member.ty(), types)));
            CType::Record(Record { tag: format!("t{}", types.rng.u32(..)), members, ..Record::default() })
        }
        _ => std::iter::repeat_with(|| types.scalar()).find(|ty| matches!(ty, CType::Scalar(it) if suits(it))).unwrap(),
    }
}

#[test]
fn listed_shapes() {
    let owner = Callback::typed("Ip->", |_: *const u8| ()).unwrap();
    let lines = include_str!("../../sigs/shapes.sig").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let draw = |(line, seed): (&str, u64)| {
        let (shape, mut types) =
            (line.parse::<Signature>().unwrap(), Generator::new(seed, Features::gcc(Target::HOST)));
        let parameters: Vec<_> = shape.params().iter().map(|param| respelled(param.ty(), &mut types)).collect();
        let result = (shape.result().size() > 0).then(|| respelled(shape.result(), &mut types));
        let mut case = Case { fixed: shape.fixed_params(), ..Case::of_types(seed, &parameters, result.as_ref()) };
        let userdata = owner.userdata(());
        for element in case.parameters.iter_mut().filter(|element| element.ty == CType::Scalar(USERDATA)) {
            element.datum = Datum::Pointer(userdata.as_ptr().expose_provenance() as u64);
        }
        (case, userdata)
    };
    let (cases, userdata): (Vec<_>, Vec<_>) = lines.flat_map(|line| [line; 2]).zip(0..).map(draw).unzip();
    let (mut trial, batch) = (Trial::default(), Batch::compile(&cases, &mut crate::compiler()));
    for (subject, userdata) in batch.subjects().zip(userdata) {
        trial.userdata = Some(userdata);
        trial.every_way(&subject);
    }
    let taken = ["raw call", "raw callback", "callback of values"].map(|way| trial.count(&format!("static: {way}")));
    trial.conclude();
    let callbacks = cases.iter().filter(|case| case.signature().contains("Pu")).count();
    assert_eq!(taken, [cases.len(), callbacks / 2, callbacks / 2]);
}
