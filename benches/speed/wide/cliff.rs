//! Whether one argument that needs converting slows down the twelve scalars beside it.

use sigcall::Value;

use super::DynamicCall;
use crate::calls::library;
use crate::harness::{Table, time};

const SCALARS: &str = "Ii Nd Il Nd Ii Nd Il Nd Il Ii Il Il";

const SOURCE: &str = "
#define SCALARS int a, double b, long c, double d, int e, double f, long g, double h, long i, int j, long k, long l
#define BOTH(name, param, value) \\
  int name##_alone(param) { return value; } \\
  int name(SCALARS, param) { return l + (value); }
typedef struct { int n; double x; } Pair;
int scalars(SCALARS) { return l; }
BOTH(string, const char *text, *text)
BOTH(output, int *out, *out = 7)
BOTH(record, Pair pair, pair.n)
";

pub fn run() {
    let library = library(SOURCE);
    let columns = ["12 scalars", "it alone", "their sum", "together", "libffi"];
    let ratios = [("together", "their sum"), ("libffi", "together")];
    let mut table = Table::new("One more argument", &columns, &ratios);
    let scalars = Vec::from_iter(SCALARS.split(' ').map(|ty| if ty == "Nd" { Value::from(1.5) } else { 3.into() }));
    let kinds: [(_, _, &[Value]); 3] =
        [("string", "S", &["8 bytes.".into()]), ("output", "Iio", &[]), ("record", "(Ii Nd)", &[(1, 0.5).into()])];
    for way in ["checked", "invoke"] {
        for (name, element, extra) in kinds {
            let function = |name: &str, params: &str| library.function(name, format!("{params}->Ii")).unwrap();
            let (plain, alone) = (function("scalars", SCALARS), function(&format!("{name}_alone"), element));
            let (both, all) = (function(name, &format!("{SCALARS} {element}")), [&scalars, extra].concat());
            let calls =
                [DynamicCall::new(&plain, &scalars), DynamicCall::new(&alone, extra), DynamicCall::new(&both, &all)];
            let [plain, alone, both] =
                calls.each_ref().map(|call| if way == "checked" { call.checked() } else { call.invoke() });
            let [plain, alone, both, libffi] = time([plain, alone, both, calls[2].libffi()]);
            table.measured(&format!("{way}: `{element}`"), &[plain, alone, plain + alone, both, libffi]);
        }
    }
    table.print();
}
