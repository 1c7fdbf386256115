//! `sigcall shell`: several calls that share values, from a prompt, a script or a pipe.

mod call;
mod evaluate;
mod help;
mod prompt;
mod session;
mod syntax;
mod thing;

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use sigcall::{Error, Target};

use self::session::Session;
use crate::declarations::Declarations;
use crate::failure::{Outcome, unreadable, wrong_value};

/// Make several calls that share values, from a prompt or a script
#[derive(Args)]
#[command(after_help = help::SUMMARY)]
pub struct Shell {
    #[command(flatten)]
    declarations: Declarations,
    /// The script to run [default: the prompt, or what is piped in]
    script: Option<PathBuf>,
}

impl Shell {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let mut session = Session::new(self.declarations.scope(Target::HOST)?)?;
        match self.script.filter(|path| path != Path::new("-")) {
            Some(path) => {
                let name = path.display().to_string();
                let file = File::open(&path).map_err(|error| unreadable(&name, error))?;
                run_lines(&mut session, BufReader::new(file), Some(&name), out)
            }
            None if io::stdin().is_terminal() => prompt::run(session, out),
            None => run_lines(&mut session, io::stdin().lock(), Some("<stdin>"), out),
        }
    }
}

/// Runs each statement up to the first that fails. Errors give their line if the input has a `name`.
fn run_lines(session: &mut Session, input: impl BufRead, name: Option<&str>, out: &mut impl Write) -> Outcome {
    let mut lines = input.split(b'\n').zip(1..);
    while !session.has_quit {
        let (mut text, mut first, mut open) = (String::new(), None, 0);
        for (line, number) in lines.by_ref() {
            let line = line.map_err(|error| unreadable(name.unwrap_or_default(), error))?;
            let not_text = |_| wrong_value("the script is not UTF-8").in_file(name.unwrap_or_default(), Some(number));
            let line = str::from_utf8(&line).map_err(not_text)?.trim_start_matches('\u{feff}');
            let line = line.trim_end_matches('\r');
            if line.contains('\r') {
                let error = wrong_value("a line ends in a lone carriage return").with_hint("end lines with LF or CRLF");
                return Err(error.in_file(name.unwrap_or_default(), Some(number)).into());
            }
            first.get_or_insert(number);
            text.extend([line, "\n"]);
            open += syntax::open_brackets(line);
            if open <= 0 {
                break;
            }
        }
        let Some(first) = first else { break };
        let place = name.map(|name| format!("{name}:{first}: ")).unwrap_or_default();
        session.run(text.trim_end(), &place, out).map_err(|failure| match name {
            Some(name) => failure.map(|error| in_script(error, name, first)),
            None => failure,
        })?;
    }
    Ok(())
}

fn in_script(error: Error, name: &str, first: usize) -> Error {
    match error.excerpt().map(|excerpt| (excerpt.file.is_some(), excerpt.line)) {
        Some((false, line)) => error.in_file(name, Some(first + line - 1)),
        _ => error.within(format_args!("{name}:{first}")),
    }
}
