//! The C of a case: its values as constants, a function that records what it gets, and callers.
//!
//! The code only copies bytes into the rows of `seen`, so it compiles quickly. Comparing is left to Rust.

use std::fmt::Write;

use sigcall::types::FloatFormat;
use sigcall::{Convention, Target};

use super::case::{Case, Element, MOST_PARAMETERS, Passing};
use crate::common::model::{CType, Class, Datum, Leaf, Scalar};

/// A callee records argument `n` in row `n`. A caller records what came back through it in this row plus `n`.
pub const OUTPUT_ROWS: usize = MOST_PARAMETERS;
pub const RESULT_ROW: usize = 2 * MOST_PARAMETERS;
pub const ROW_SIZE: usize = 4096;

/// The C of `cases`, which share a convention, and a `table` that [`Batch`](super::batch::Batch) reads.
pub fn program(cases: &[Case]) -> String {
    let foreign = cases[0].convention == Convention::Win64 && cases[0].target != Target::X86_64Windows;
    let (abi, va) = if foreign { ("__attribute__((ms_abi))", "__builtin_ms_va") } else { ("", "__builtin_va") };
    // Under `ms_abi` and on AArch64, gcc does not align its own copies any further.
    let kept_align = if foreign || cases[0].target == Target::Aarch64Linux { 16 } else { ROW_SIZE };
    let mut text = format!(
        "#define ABI {abi}
#define VA_LIST {va}_list
#define VA_START {va}_start
#define SAW(row, x) saw(row, &(x), sizeof(x), __alignof__(x))
#define FITS_SLOT(T) (sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8)
#ifdef __clang__
#define COMPLEX_HALF(re, im) {{ re, im }}
#else
#define COMPLEX_HALF __builtin_complex
#endif
#define WORD(n) (const void *)(__SIZE_TYPE__)(n)
void free(void *);
static unsigned char seen[{}][{ROW_SIZE}];
/* 1: a misaligned value. 2: a misaligned stack. 4: a narrow integer that was not extended. */
static int flaws;
static ABI __attribute__((noinline, noipa)) void copy(void *to, const void *from, int size) {{
  while (size--) ((volatile unsigned char *)to)[size] = ((const unsigned char *)from)[size];
}}
static ABI __attribute__((noinline, noipa)) void saw(int row, const void *from, int size, int align) {{
  if ((__SIZE_TYPE__)from % (align < {kept_align} ? align : {kept_align})) flaws |= 1;
  if ((__SIZE_TYPE__)__builtin_frame_address(0) % 16) flaws |= 2;
  copy(seen[row], from, size);
}}
typedef ABI void caller(void *);
/* If it is set, a variadic function hands its list to this, and does not read it. */
static caller *hook;
static void run(caller *call, void *callee) {{ call(callee); }}
",
        RESULT_ROW + 1
    );
    let mut table = String::from("const void *const table[] = { seen, &flaws, run, &hook,\n");
    for (number, case) in cases.iter().enumerate() {
        let writer = Writer { case, number, foreign };
        text += &writer.definitions();
        table += &writer.table();
    }
    text + &table + "};\n"
}

struct Writer<'a> {
    case: &'a Case,
    number: usize,
    /// Whether it is gcc's or clang's `ms_abi`.
    foreign: bool,
}

impl Writer<'_> {
    fn definitions(&self) -> String {
        let mut text = format!("\n/* seed {} */\n", self.case.seed);
        for (index, element) in self.case.elements().enumerate() {
            if !self.case.elements().take(index).any(|earlier| earlier.ty == element.ty) {
                text += &element.ty.definitions();
            }
            text += &constant(&format!("a_{index}"), element);
            if let Some(written) = element.written() {
                writeln!(
                    text,
                    "static const {} = {};",
                    declare(&element.ty, &format!("w_{index}")),
                    initializer(&element.ty, written)
                )
                .unwrap();
            }
        }
        text += &self.callee();
        text += &self.caller("g_0", &vec![true; self.case.parameters.len()], self.case.fixed);
        if let Some(placeholders) = &self.case.placeholders {
            text += &self.caller("g_1", placeholders, None);
        }
        self.localized(&text)
    }

    fn table(&self) -> String {
        let bound_caller = if self.case.placeholders.is_some() { "g_1" } else { "0" };
        let list_reader = if self.case.fixed.is_some() { "f_1" } else { "0" };
        let mut text = format!("f_0, g_0, {bound_caller}, {list_reader},");
        for (index, element) in self.case.elements().enumerate() {
            let written = if element.written().is_some() { format!("&w_{index}") } else { "0".into() };
            write!(text, " &a_{index}, WORD(sizeof a_{index}), {written},").unwrap();
        }
        self.localized(&text) + "\n"
    }

    /// Gives the names of types (`a1`, `t1`, `v1`) and of objects (`a_1`) the case's number.
    fn localized(&self, text: &str) -> String {
        let mut localized = String::with_capacity(text.len() * 5 / 4);
        for word in text.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            if matches!(word.as_bytes(), [b'a' | b't' | b'v', b'0'..=b'9', ..] | [b'a' | b'w' | b'f' | b'g', b'_', ..])
            {
                write!(localized, "c{}", self.number).unwrap();
            }
            localized += word;
        }
        localized
    }

    fn result_type(&self) -> String {
        self.case.result.as_ref().map_or("void".into(), passed_type)
    }

    fn callee(&self) -> String {
        let parameters = &self.case.parameters;
        let named = self.case.fixed.unwrap_or(parameters.len());
        let mut list: Vec<_> =
            (0..named).map(|index| format!("{} p{index}", passed_type(&parameters[index]))).collect();
        let mut body: String = (0..named).map(|index| format!("  {}\n", self.receive(index))).collect();
        let mut list_reader = String::new();
        if self.case.fixed.is_some() {
            list.push("...".into());
            writeln!(body, "  VA_LIST list; VA_START(list, p{});", named - 1).unwrap();
            body += "  (hook ? (void (ABI *)(VA_LIST))hook : f_1)(list);\n";
            list_reader += "static ABI void f_1(VA_LIST list) {\n";
            for (index, element) in parameters.iter().enumerate().skip(named) {
                let (ty, next) = (passed_type(element), self.next_extra(element));
                writeln!(list_reader, "  {ty} p{index} = {next}; {}", self.receive(index)).unwrap();
            }
            list_reader += "}\n";
        }
        if let Some(result) = &self.case.result {
            writeln!(body, "  return {};", passed_value(parameters.len(), result)).unwrap();
        }
        format!("{list_reader}static ABI {} f_0({}) {{\n{body}}}\n", self.result_type(), parameter_list(&list))
    }

    /// What the callee does with one parameter.
    fn receive(&self, index: usize) -> String {
        let element = &self.case.parameters[index];
        let mut text = record(index, &format!("p{index}"), index, element);
        if element.written().is_some() {
            write!(text, " copy(p{index}, &w_{index}, sizeof w_{index});").unwrap();
        }
        if is_narrow(element) {
            write!(text, " flaws |= (p{index} != a_{index}) * 4;").unwrap();
        }
        text
    }

    /// gcc's `va_arg` does not know that `ms_abi` passes some types by address.
    fn next_extra(&self, element: &Element) -> String {
        let ty = passed_type(element);
        if !self.foreign {
            return format!("__builtin_va_arg(list, {ty})");
        }
        let lone_float =
            matches!(element.ty, CType::Vector { lane: Scalar { class: Class::Float(_), .. }, lanes: 1, .. });
        let in_place = if lone_float { "0".into() } else { format!("FITS_SLOT({ty})") };
        format!("__builtin_choose_expr({in_place}, __builtin_va_arg(list, {ty}), *__builtin_va_arg(list, {ty} *))")
    }

    /// A function that calls a pointer with the parameters that are `given`.
    fn caller(&self, name: &str, given: &[bool], fixed: Option<usize>) -> String {
        let parameters = self.case.parameters.iter().enumerate().filter(|(index, _)| given[*index]);
        let (mut types, mut values, mut before, mut after) = (Vec::new(), Vec::new(), String::new(), String::new());
        for (index, element) in parameters {
            // A bound function is not variadic, and takes its extra arguments as they were written.
            let unpromoted = fixed.is_none() && matches!(element.passing, Passing::Promoted(_));
            types.push(if unpromoted { element.ty.c_name() } else { passed_type(element) });
            values.push(passed_value(index, element));
            if element.written().is_some() {
                write!(before, "{} l{index} = a_{index}; ", element.ty.c_name()).unwrap();
                write!(after, " SAW({}, l{index});", OUTPUT_ROWS + index).unwrap();
            }
        }
        if let Some(fixed) = fixed {
            types.splice(fixed.., ["...".into()]);
        }
        if let Some(result) = &self.case.result {
            let index = self.case.parameters.len();
            write!(before, "{} r = ", self.result_type()).unwrap();
            write!(after, " {}", record(RESULT_ROW, "r", index, result)).unwrap();
            if result.is_pointer() {
                write!(after, " if (r != a_{index}) free((void *)r);").unwrap();
            }
        }
        let call = format!("(({} (ABI *)({}))f)({})", self.result_type(), parameter_list(&types), values.join(", "));
        format!("static ABI void {name}(void *f) {{\n  {before}{call};\n {after}\n}}\n")
    }
}

fn parameter_list(items: &[String]) -> String {
    if items.is_empty() { "void".into() } else { items.join(", ") }
}

/// A statement that copies the value of element `index`, which arrived as `variable`, into `row`.
fn record(row: usize, variable: &str, index: usize, element: &Element) -> String {
    if element.is_pointer() {
        format!("saw({row}, {variable}, sizeof a_{index}, __alignof__(*{variable}));")
    } else if matches!(element.ty, CType::Realigned { .. }) {
        // Not even gcc's own call keeps a typedef's alignment.
        format!("saw({row}, &{variable}, sizeof {variable}, 1);")
    } else {
        format!("SAW({row}, {variable});")
    }
}

/// clang compares these in 32 bits, trusting the caller to have extended them.
fn is_narrow(element: &Element) -> bool {
    let narrow = |it: &Scalar| it.size < 4 && matches!(it.class, Class::Signed | Class::Unsigned | Class::Bool);
    element.passing == Passing::Value && matches!(&element.ty, CType::Scalar(scalar) if narrow(scalar))
}

/// The type of an element in the prototype, after promotion.
fn passed_type(element: &Element) -> String {
    match &element.passing {
        Passing::Value | Passing::Swapped => element.ty.c_name(),
        Passing::Promoted(ty) => (*ty).into(),
        Passing::Group(base) => base.c_name.into(),
        Passing::Text(_) => "const unsigned char *".into(),
        Passing::Reference { .. } => format!("{} *", element.ty.c_name()),
    }
}

fn passed_value(index: usize, element: &Element) -> String {
    match element.passing {
        Passing::Swapped | Passing::Group(_) => format!("a_{index}.passed"),
        Passing::Reference { .. } => format!("&l{index}"),
        _ => format!("a_{index}"),
    }
}

/// A declaration that `const` can stand before, even if it is a pointer's.
fn declare(ty: &CType, name: &str) -> String {
    format!("__typeof__({}) {name}", ty.c_name())
}

fn constant(name: &str, element: &Element) -> String {
    let (ty, value) = (&element.ty, initializer(&element.ty, &element.datum));
    let punned = |written: String, value| {
        format!(
            "static const union {{ {written} written; {} passed; }} {name} = {{ {value} }};\n",
            passed_type(element)
        )
    };
    match (&element.passing, ty, &element.datum) {
        (Passing::Promoted(promoted), ..) => format!("static const {promoted} {name} = {value};\n"),
        (Passing::Group(_), ..) => punned(ty.c_name(), value),
        (Passing::Swapped, CType::Scalar(scalar), datum) => {
            let (width, bits) =
                (scalar.size * 8, if let Datum::Float(real) = datum { format!("{:#x}", real.bits()) } else { value });
            punned(format!("__UINT{width}_TYPE__"), format!("__builtin_bswap{width}({bits})"))
        }
        _ if element.is_output_only() => format!("static const {};\n", declare(ty, name)),
        _ => format!("static const {} = {value};\n", declare(ty, name)),
    }
}

fn initializer(ty: &CType, datum: &Datum) -> String {
    match (ty.bare(), datum) {
        (CType::Scalar(scalar), _) => literal(*scalar, datum),
        (CType::Vector { lane, .. }, Datum::List(lanes)) => {
            format!("{{ {} }}", lanes.iter().map(|datum| literal(*lane, datum)).collect::<Vec<_>>().join(", "))
        }
        _ => {
            let mut parts = String::new();
            designate(ty, datum, "", &mut parts);
            format!("{{{parts} }}")
        }
    }
}

fn designate(ty: &CType, datum: &Datum, path: &str, parts: &mut String) {
    match (ty.bare(), datum) {
        (CType::Record(record), _) => {
            for (member, datum) in super::values::held(record, datum) {
                let path = member.name.as_ref().map_or(path.into(), |name| format!("{path}.{name}"));
                designate(&member.ty, datum, &path, parts);
            }
        }
        (CType::Array(element, _), Datum::List(items)) => {
            for (index, item) in items.iter().enumerate() {
                designate(element, item, &format!("{path}[{index}]"), parts);
            }
        }
        _ => write!(parts, " {path} = {},", initializer(ty, datum)).unwrap(),
    }
}

fn literal(scalar: Scalar, datum: &Datum) -> String {
    match (datum, scalar.class) {
        (Datum::Complex(re, im), Class::Complex(format)) => {
            let real = scalar.c_name.trim_start_matches("_Complex ");
            // clang has no `__builtin_complex` for `_Float16`.
            let form = if format == FloatFormat::Binary16 { "COMPLEX_HALF" } else { "__builtin_complex" };
            format!("{form}(({real}){}, ({real}){})", re.literal(), im.literal())
        }
        _ => Leaf { path: String::new(), scalar, width: None, datum: datum.clone() }.parts("").remove(0).1,
    }
}
