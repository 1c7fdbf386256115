//! Writes a table as one Rust expression. What it names is in `builtins::table`.

use std::fmt::Write;

use super::resolve::{Fast, Resolved};
use super::types::Steps;
use crate::types::Constant;

pub fn write(table: &Resolved<'_>) -> String {
    let (mut steps, mut entries, mut constants) = (Steps::default(), String::new(), String::new());
    for (name, entry) in &table.entries {
        let fast = match &entry.fast {
            Fast::None => "None".into(),
            Fast::C(declared, function) => {
                let (library, symbol) = (function.library.as_deref(), function.link_name.as_ref().unwrap_or(declared));
                format!(
                    "C {{ library: {library:?}, symbol: {symbol:?}, signature: {} }}",
                    steps.signature(&function.ty)
                )
            }
            Fast::Rust(glue, signature) => {
                format!("Rust {{ glue: {glue}, signature: {} }}", steps.signature(signature))
            }
        };
        let fallback = entry.fallback.map_or("None".into(), |path| format!("Some({path})"));
        let captures = entry.captures;
        _ = writeln!(
            entries,
            "__table::Entry {{ name: {name:?}, fast: __table::Fast::{fast}, fallback: {fallback}, captures: &{captures:?} }},"
        );
    }
    for (name, constant) in &table.constants {
        let literal = match constant {
            Constant::Int(integer) => format!("Int({integer})"),
            Constant::Float(float) => format!("Float({:#x})", float.to_bits()),
            Constant::WideFloat(bits) => format!("WideFloat({bits:#x})"),
            Constant::Text(bytes) => format!("Text(b\"{}\")", bytes.escape_ascii()),
            Constant::Address(address) => format!("Address({address:#x})"),
        };
        _ = writeln!(constants, "({name:?}, __table::Literal::{literal}),");
    }
    let steps = steps.finish();
    format!(
        "{{
#[allow(unsafe_code, unused_unsafe, clippy::all, clippy::undocumented_unsafe_blocks)]
const TABLE: sigcall::builtins::Table = {{
use sigcall::builtins::table as __table;
__table::Table::new(&[\n{entries}], &[\n{constants}], {{
#[allow(unused_imports)]
use {{sigcall::Convention, sigcall::types::*, __table::{{HOST, Step}}}};
&[\n{steps}] }})
}};
TABLE
}}\n"
    )
}
