//! `sigcall encode`: JSON values to bytes.

use std::io::{self, Read, Write};

use clap::Args;
use sigcall::{Error, ErrorKind, Scope, Type, value};

use crate::declarations::{Targeted, parse_type};
use crate::failure::{Outcome, unreadable, wrong_value};
use crate::json::{Document, Malformed, skip_blanks};

/// How many bytes are read, and written, at a time.
const CHUNK: usize = 64 << 10;

/// Write the bytes of the JSON values on standard input
#[derive(Args)]
#[command(after_help = r#"Examples:
  echo '{"id": 7, "x": 0.5, "y": 2}' | sigcall encode 'id:I5un x:Nd y:Nd' > point.bin
  sigcall decode 'Ii' little.bin | sigcall encode 'Iin' > big.bin"#)]
pub struct Encode {
    #[command(flatten)]
    declarations: Targeted,
    /// The layout of one record
    #[arg(value_name = "TYPE")]
    ty: String,
}

impl Encode {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let scope = self.declarations.scope()?;
        let ty = parse_type(&scope, &self.ty)?;
        let mut encoder = Encoder { scope, ty, document: Document::default(), bytes: Vec::new(), line: 1, records: 0 };
        let (mut input, mut pending, mut is_first) = (io::stdin().lock(), Vec::new(), true);
        loop {
            let ended = read_more(&mut input, &mut pending).map_err(|error| unreadable("standard input", error))?;
            let (valid, is_malformed) = match str::from_utf8(&pending) {
                Ok(text) => (text, false),
                Err(fault) => {
                    let valid = pending.utf8_chunks().next().map_or("", |chunk| chunk.valid());
                    (valid, ended || fault.error_len().is_some())
                }
            };
            let text = if is_first { valid.trim_start_matches('\u{feff}') } else { valid };
            is_first &= valid.is_empty();
            let used = valid.len() - text.len() + encoder.encode_all(text, ended && !is_malformed, out)?;
            if is_malformed {
                let line = encoder.line + valid[used..].matches('\n').count();
                let error =
                    wrong_value("the input is not UTF-8").with_hint("convert it first, as with `iconv -t UTF-8`");
                return Err(error.within(format_args!("line {line}")).into());
            }
            if ended {
                return Ok(());
            }
            pending.drain(..used);
        }
    }
}

/// Adds to `pending`, and says whether the input has ended. An unfinished value is parsed again from
/// its start, so a long one is at least doubled first.
fn read_more(input: &mut impl Read, pending: &mut Vec<u8>) -> io::Result<bool> {
    let had = pending.len();
    if had >= CHUNK {
        return Ok(input.take(had as u64).read_to_end(pending)? == 0);
    }
    pending.resize(had + CHUNK, 0);
    let count = input.read(&mut pending[had..])?;
    pending.truncate(had + count);
    Ok(count == 0)
}

struct Encoder {
    scope: Scope,
    ty: Type,
    document: Document,
    /// Whole records that have not been written yet.
    bytes: Vec<u8>,
    /// The line at which the next text starts.
    line: usize,
    records: u64,
}

impl Encoder {
    /// Encodes the whole values in `text`, and gives the length of the text that they take.
    fn encode_all(&mut self, text: &str, ended: bool, out: &mut impl Write) -> Outcome<usize> {
        let mut at = skip_blanks(text, 0);
        let outcome = loop {
            match self.document.parse_at(text, at) {
                _ if at == text.len() => break Ok(()),
                // Even a number may go on in the next chunk.
                Ok(end) if end == text.len() && !ended => break Ok(()),
                Err(Malformed { at, .. }) if at == text.len() && !ended => break Ok(()),
                Err(Malformed { error, at }) => break Err(error.at(text, at..at + 1)),
                Ok(end) => match self.encode(text) {
                    Ok(()) => (at, self.records) = (skip_blanks(text, end), self.records + 1),
                    Err(error) if self.is_list_of_records(&text[at..end]) => {
                        break Err(
                            error.with_hint("records stand one after another, as `jq '.[]'` gives those of a list")
                        );
                    }
                    Err(error) => break Err(error),
                },
            }
            if self.bytes.len() >= CHUNK {
                out.write_all(&self.bytes)?;
                self.bytes.clear();
            }
        };
        out.write_all(&self.bytes)?;
        out.flush()?;
        self.bytes.clear();
        outcome.map_err(|error| {
            let line = error.excerpt().map(|excerpt| self.line + excerpt.line - 1);
            error.in_file("<stdin>", line).within(format_args!("record {}", self.records + 1))
        })?;
        self.line += memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count();
        Ok(at)
    }

    /// Whether `value` is a list that starts with a good record.
    fn is_list_of_records(&mut self, value: &str) -> bool {
        let written = self.bytes.len();
        let found = value.starts_with('[')
            && value[1..].trim_start().starts_with(['[', '{'])
            && self.document.parse_at(value, 1).is_ok()
            && self.encode(value).is_ok();
        self.bytes.truncate(written);
        found
    }

    fn encode(&mut self, text: &str) -> sigcall::Result<()> {
        let record = self.document.root(text, &self.scope);
        let length = value::open_length(&self.ty, &record);
        let (start, size) = (self.bytes.len(), value::extent(&self.ty, length)?);
        let no_memory = |_| Error::new(ErrorKind::Limit, format!("there is no memory for a record of {size} bytes"));
        self.bytes.try_reserve(size).map_err(no_memory)?;
        self.bytes.resize(start + size, 0);
        value::write(&self.ty, &mut self.bytes[start..], length, &record)
            .inspect_err(|_| self.bytes.truncate(start))?;
        Ok(())
    }
}
