//! One table of calls and callbacks on inputs of every kind, sorted by the gap to libffi.

mod callbacks;
mod calls;
mod capi;
mod chart;
mod cliff;
mod drawn;
mod lua;
mod runtime;

pub use cliff::run as cliff;

use std::hint::black_box;

use sigcall::{Function, Library, Value};

use self::lua::Lua;
use self::runtime::{Dynamic, Foreign};
use crate::common::{SharedObject, cc};
use crate::harness::{Case, Table, each, geometric_mean, time};

const CALLEES: &str = include_str!("callees.c");

/// One input through one interface, in nanoseconds.
struct Row {
    input: String,
    way: &'static str,
    direct: f64,
    libffi: f64,
    ours: f64,
}

impl Row {
    fn lead(&self) -> f64 {
        self.libffi / self.ours
    }
}

/// The rows so far, and the Lua that does the same jobs.
#[derive(Default)]
struct Sheet {
    rows: Vec<Row>,
    lua: Lua,
}

impl Sheet {
    fn add(&mut self, input: &str, way: &'static str, [direct, libffi, ours]: [f64; 3]) {
        self.rows.push(Row { input: input.to_owned(), way, direct, libffi, ours });
    }

    /// Adds the rows of a call with `Value`s and with the runtime's own values.
    fn dynamic(&mut self, input: &str, function: &Function, values: &[Value], direct: Case) {
        let call = DynamicCall::new(function, values);
        let [direct, libffi, checked, invoke] = time([direct, call.libffi(), call.checked(), call.invoke()]);
        self.add(input, "checked", [direct, libffi, checked]);
        self.add(input, "invoke", [direct, libffi, invoke]);
    }

    /// Compiles C that Lua knows as the library `name`.
    fn compile(&mut self, name: &str, source: &str) -> Library {
        let object = SharedObject::compile_with(cc().arg("-O2"), source);
        let library = unsafe { Library::open(object.path()) }.unwrap();
        self.lua.load(name, object);
        library
    }
}

/// One call with dynamic values, whose ways all give the same answer.
struct DynamicCall<'a> {
    function: &'a Function,
    values: &'a [Value<'a>],
    own_values: Vec<Dynamic<'a>>,
    foreign: Foreign,
    output_count: usize,
}

impl<'a> DynamicCall<'a> {
    fn new(function: &'a Function, values: &'a [Value<'a>]) -> Self {
        let own_values = Vec::from_iter(values.iter().map(|value| Dynamic::of(value, true)));
        let (foreign, mut expected, mut own, mut outputs) =
            (Foreign::new(function.signature()), vec![], vec![], vec![]);
        unsafe {
            let result = foreign.call(function, &own_values, &mut expected).expect("the runtime takes the values");
            assert_eq!(function.invoke::<_, Dynamic>(&own_values, &mut own).unwrap(), result);
            assert_eq!(Dynamic::of(&function.invoke(values, &mut outputs).unwrap(), false), result);
        }
        assert_eq!(own, expected);
        assert_eq!(Vec::from_iter(outputs.iter().map(|value| Dynamic::of(value, false))), expected);
        Self { function, values, own_values, foreign, output_count: outputs.len() }
    }

    fn libffi(&self) -> Case<'_> {
        let mut outputs = Vec::new();
        each(move || {
            outputs.clear();
            consume(&unsafe { self.foreign.call(self.function, black_box(&self.own_values), &mut outputs) });
        })
    }

    fn invoke(&self) -> Case<'_> {
        let mut outputs = Vec::<Dynamic>::new();
        each(move || {
            outputs.clear();
            consume(&unsafe { self.function.invoke(black_box(&self.own_values), &mut outputs) });
        })
    }

    fn checked(&self) -> Case<'_> {
        let Self { function, values, .. } = *self;
        match self.output_count {
            0 => each(move || consume(&unsafe { function.call(black_box(values)) })),
            1 => each(move || consume(&unsafe { function.call_with_outputs::<1>(black_box(values)) })),
            _ => each(move || consume(&unsafe { function.call_with_outputs::<2>(black_box(values)) })),
        }
    }
}

/// Makes the compiler produce a result, wherever it likes to have it.
#[inline(always)]
fn consume<T>(result: &T) {
    black_box(result);
}

pub fn run() {
    let mut sheet = Sheet::default();
    let callees = sheet.compile("own", CALLEES);
    calls::from_headers(&mut sheet);
    calls::with_conversions(&mut sheet, &callees);
    calls::from_two_threads(&mut sheet, &callees);
    drawn::add(&mut sheet);
    callbacks::add(&mut sheet, &callees);

    let Sheet { mut rows, lua } = sheet;
    let luajit = lua.run();
    rows.sort_by(|a, b| a.lead().total_cmp(&b.lead()));
    let times = |row: &Row| [row.direct, row.libffi, luajit.get(&row.input).copied().unwrap_or(f64::NAN), row.ours];
    let new_table = |title| {
        let ratios = [("libffi", "sigcall"), ("LuaJIT", "sigcall"), ("sigcall", "direct")];
        Table::new(title, &["direct", "libffi", "LuaJIT", "sigcall"], &ratios)
    };
    let (mut by_way, mut all) = (new_table("Geometric mean of the rows below"), new_table("Smallest lead first"));
    let mut ways = Vec::from_iter(rows.iter().map(|row| row.way));
    ways.sort_unstable();
    for way in ways.chunk_by(|a, b| a == b) {
        let column =
            |nth: usize| geometric_mean(rows.iter().filter(|row| row.way == way[0]).map(|row| times(row)[nth]));
        // LuaJIT lacks some rows, so its mean is scaled to the ratio over those that it has.
        let ratios = rows.iter().filter(|row| row.way == way[0]).map(|row| times(row)[2] / row.ours);
        let means = [column(0), column(1), geometric_mean(ratios) * column(3), column(3)];
        by_way.measured(&format!("{}, {} rows", way[0], way.len()), &means);
    }
    rows.iter().for_each(|row| all.measured(&format!("{}: {}", row.way, row.input), &times(row)));
    by_way.print_rows();
    all.print();
    if crate::has_flag("--chart") {
        std::fs::write(crate::publish::in_docs("speed.svg"), chart::draw(&rows)).unwrap();
    }
}
