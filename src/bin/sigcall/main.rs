//! The `sigcall` command. Each subcommand has a file of its own, and uses only the public API.

mod call;
mod calling;
mod declarations;
mod decode;
mod encode;
mod explain;
mod failure;
mod import;
mod json;
mod layout;
mod reflect;
mod shell;
mod symbols;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::Outcome;

/// Call any C function and read any C struct from one signature string
#[derive(Parser)]
#[command(name = "sigcall", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  sigcall call m pow 'Nd Nd->Nd' 2 10
  sigcall explain 'S ... Ii Nd->Ii'
  sigcall decode 'id:I5un x:Nd y:Nd' points.bin

Exit status: 2 for a wrong command, signature or value, 3 when the builder named
with --builder cannot do the signature, and 1 for any other failure.";

#[derive(Subcommand)]
enum Command {
    Call(call::Call),
    Shell(shell::Shell),
    Explain(explain::Explain),
    Layout(layout::ShowLayout),
    Decode(decode::Decode),
    Encode(encode::Encode),
    Reflect(reflect::Reflect),
    Import(import::Import),
    Symbols(symbols::Symbols),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(sigcall completions bash)")]
    Completions {
        /// The shell that will run the script
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// Everything is printed through `out`, since `println!` panics on a closed pipe.
    fn run(self, out: &mut impl Write) -> Outcome {
        match self {
            Self::Call(command) => command.run(out),
            Self::Shell(command) => command.run(out),
            Self::Explain(command) => command.run(out),
            Self::Layout(command) => command.run(out),
            Self::Decode(command) => command.run(out),
            Self::Encode(command) => command.run(out),
            Self::Reflect(command) => command.run(out),
            Self::Import(command) => command.run(out),
            Self::Symbols(command) => command.run(out),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "sigcall", &mut script);
                Ok(out.write_all(&script)?)
            }
        }
    }
}

/// The command line. Where the one operand may start with a dash, as `->Ii` does, clap would take
/// `-DNAME` or `-Idir` for it, so those become `-D NAME` and `-I dir`.
fn words() -> Vec<OsString> {
    let words: Vec<OsString> = std::env::args_os().collect();
    if !words.get(1).is_some_and(|command| command == "explain" || command == "layout" || command == "reflect") {
        return words;
    }
    let split = |word: OsString| match word.to_str().and_then(|word| word.split_at_checked(2)) {
        Some((option @ ("-D" | "-I"), value)) if !value.is_empty() => vec![option.into(), value.into()],
        _ => vec![word],
    };
    words.into_iter().flat_map(split).collect()
}

fn main() -> ExitCode {
    let mut out = BufWriter::new(io::stdout());
    let outcome = Arguments::parse_from(words()).command.run(&mut out);
    let flushed = out.flush();
    outcome.and(flushed.map_err(Into::into)).map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}
