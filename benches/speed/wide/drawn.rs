//! The rows of signatures that the tests' model draws, from the types that libffi can describe.

use sigcall::types::{Kind, Rank};
use sigcall::{Signature, Target, Type, Value};

use super::Sheet;
use crate::callbacks::from_c;
use crate::common::model::{CType, Features, Generator};

const SEED: u64 = 9;
const SIGNATURES: usize = 8;

fn describable() -> Features {
    Features {
        int128: false,
        float16: false,
        float128: false,
        long_double: false,
        complex: false,
        vector_sizes: &[],
        unions: false,
        bitfields: false,
        padding: false,
        packing: false,
        max_align: 0,
        empty: false,
        flexible: false,
        transparent: false,
        big_endian: false,
        ..Features::gcc(Target::HOST)
    }
}

/// A value of `ty`, and the same in Lua.
fn sample(ty: &Type) -> (Value<'static>, String) {
    let parts: Vec<&Type> = match ty.kind() {
        Kind::Int(int) if int.rank == Rank::Bool => return (true.into(), "true".into()),
        Kind::Int(_) => return (7.into(), "7".into()),
        Kind::Float(_) => return (1.5.into(), "1.5".into()),
        Kind::Record(record) => record.members().iter().map(|member| member.ty()).collect(),
        Kind::Array(array) => vec![&array.element; ty.size() / array.element.size()],
        _ => return (Value::Pointer(64), "address".into()),
    };
    let (values, lua): (Vec<_>, Vec<_>) = parts.into_iter().map(sample).unzip();
    (values.into(), format!("{{ {} }}", lua.join(", ")))
}

/// Names a signature briefly: each struct by its size.
fn label(signature: &Signature) -> String {
    let brief = |ty: &Type| if let Kind::Record(_) = ty.kind() { format!("({} B)", ty.size()) } else { ty.to_string() };
    let params = Vec::from_iter(signature.params().iter().map(|param| brief(param.ty())));
    format!("drawn `{}->{}`", params.join(" "), brief(signature.result()))
}

pub fn add(sheet: &mut Sheet) {
    let mut generator = Generator::new(SEED, describable());
    let (mut source, mut declarations, mut signatures) = (String::new(), String::new(), Vec::new());
    for nth in 0..SIGNATURES {
        // As in real headers, most elements are scalars.
        let count = generator.rng.usize(2..=8);
        let draw = |_| if generator.rng.u8(..5) == 0 { generator.record() } else { generator.scalar() };
        let types = Vec::from_iter((0..count).map(draw));
        let (result, params) = (types[0].c_name(), &types[1..]);
        let list = |spell: &dyn Fn(&CType, String) -> String, separator| {
            Vec::from_iter(params.iter().zip(0..).map(|(ty, index)| spell(ty, format!("a{index}")))).join(separator)
        };
        let definitions = String::from_iter(types.iter().map(CType::definitions));
        let prototype = list(&|ty, name| ty.declare(&name), ", ");
        let (variables, names) =
            (list(&|ty, name| format!("static {};", ty.declare(&name)), " "), list(&|_, name| name, ", "));
        declarations += &format!("{definitions}{result} drawn{nth}({prototype});\n");
        source += &format!(
            "{definitions}{result} drawn{nth}({prototype}) {{ static {result} zero; return zero; }}
             void drawn{nth}_loop({result} (*f)({prototype}), long n) {{ {variables} while (n--) f({names}); }}\n"
        );
        signatures.push(format!("{}->{}", list(&|ty, _| ty.signature(), " "), types[0].signature()));
    }
    let library = sheet.compile("drawn", &source);
    sheet.lua.declare(&declarations.replace("__WCHAR_TYPE__", "wchar_t").replace("__SIZE_TYPE__", "size_t"));
    sheet.lua.prepare("local address = ffi.cast('void *', 64)");
    for (nth, text) in signatures.iter().enumerate() {
        let name = format!("drawn{nth}");
        let function = library.function(&name, text).unwrap();
        let (input, params) = (label(function.signature()), function.signature().params());
        let (values, lua): (Vec<_>, Vec<_>) = params.iter().map(|param| sample(param.ty())).unzip();
        sheet.dynamic(&input, &function, &values, from_c(&library, &name, function.address()));
        let names = Vec::from_iter((0..lua.len()).map(|index| format!("a{index}"))).join(", ");
        let job = format!("local {names} = {} for _ = 1, count do drawn.{name}({names}) end", lua.join(", "));
        sheet.lua.batch(&input, &job);
    }
}
