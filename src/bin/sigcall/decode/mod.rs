//! `sigcall decode`: bytes to JSON values.

mod program;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use sigcall::{Error, ErrorKind, value};

use self::program::{OVERREAD, Program};
use crate::declarations::{Targeted, parse_type};
use crate::failure::{Failure, Outcome, unreadable, wrong_value};
use crate::json::parse_size;

/// How many bytes are read at a time.
const CHUNK: usize = 64 << 10;

/// Print the records in a file, one JSON value a line
#[derive(Args)]
#[command(after_help = "Examples:
  sigcall decode 'id:I5un x:Nd y:Nd' points.bin
  sigcall decode --offset 16 --count 1 'type:I4u machine:I4u' /bin/sh
  head -c 16 /dev/urandom | sigcall decode I7u -")]
pub struct Decode {
    #[command(flatten)]
    declarations: Targeted,
    /// Skip this many bytes first
    #[arg(long, value_name = "N", default_value = "0", value_parser = parse_size)]
    offset: u64,
    /// Stop after this many records
    #[arg(long, value_name = "N", value_parser = parse_size)]
    count: Option<u64>,
    /// The elements in each record's flexible or `?` array
    #[arg(long, value_name = "N", default_value = "0", value_parser = parse_size)]
    length: u64,
    /// The layout of one record
    #[arg(value_name = "TYPE")]
    ty: String,
    /// The file to read, or `-` for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
}

impl Decode {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let ty = parse_type(&self.declarations.scope()?, &self.ty)?;
        let length = usize::try_from(self.length).unwrap_or(usize::MAX);
        let size = value::extent(&ty, length)?;
        if size == 0 {
            let error = wrong_value("a record of this type takes no bytes");
            return Err(error.with_hint("for an array with no length, give --length or decode its element").into());
        }
        let program = Program::compile(&ty, length)?;
        let mut input = self.open()?;
        let (mut bytes, mut filled, mut text) = (Vec::new(), 0, Vec::new());
        let (mut offset, mut records) = (self.offset, 0);
        while Some(records) != self.count {
            // The buffer grows with what has been read, not with what the type promises.
            let wanted = self.count.map_or(u64::MAX, |count| (count - records).saturating_mul(size as u64));
            let end = wanted.min((filled + CHUNK) as u64) as usize;
            bytes.resize(bytes.len().max(end + OVERREAD), 0);
            match input.read(&mut bytes[filled..end]).map_err(|error| self.unreadable(error))? {
                0 if filled == 0 => break,
                0 => {
                    let message = format!("the last record is truncated: it has {filled} of its {size} bytes");
                    return Err(in_record(Error::new(ErrorKind::Bounds, message), records, offset));
                }
                count => filled += count,
            }
            let whole = filled - filled % size;
            for start in (0..whole).step_by(size) {
                match program.print(&bytes[start..], &mut text, out) {
                    Err(Failure::Wrong(error)) => {
                        out.write_all(&text)?;
                        return Err(in_record(error, records, offset));
                    }
                    printed => printed?,
                }
                (records, offset) = (records + 1, offset + size as u64);
            }
            out.write_all(&text)?;
            out.flush()?;
            text.clear();
            if whole > 0 {
                bytes.copy_within(whole..filled, 0);
                filled -= whole;
            }
        }
        Ok(())
    }

    /// The input, from the offset on.
    fn open(&self) -> Outcome<Box<dyn Read>> {
        let mut left = self.offset;
        let mut input: Box<dyn Read> = if self.file == Path::new("-") {
            Box::new(io::stdin().lock())
        } else {
            let mut file = File::open(&self.file).map_err(|error| self.unreadable(error))?;
            // The last byte to skip is read, which shows that the file is long enough. A pipe cannot seek.
            if left > 1 && file.seek(SeekFrom::Start(left - 1)).is_ok() {
                left = 1;
            }
            Box::new(file)
        };
        if io::copy(&mut input.by_ref().take(left), &mut io::sink()).map_err(|error| self.unreadable(error))? < left {
            let message = format!("the offset {} is past the end of the input", self.offset);
            return Err(Failure::Other(Error::new(ErrorKind::Bounds, message)));
        }
        Ok(input)
    }

    fn unreadable(&self, error: io::Error) -> Error {
        unreadable(self.file.display(), error)
    }
}

fn in_record(error: Error, before: u64, offset: u64) -> Failure {
    Failure::Other(error.within(format_args!("record {} at byte offset {offset}", before + 1)))
}
