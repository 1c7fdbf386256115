//! A type compiled into flat steps that print one record as JSON.
//!
//! The common scalars have steps of their own. Anything else is read and printed as a `Value`.

use std::io::Write;

use sigcall::types::{Bits, ByteOrder, FloatFormat, Kind, Length, Rank, Record, RecordKind, Storage, Text, Unit};
use sigcall::value::{self, Names};
use sigcall::{Error, ErrorKind, Result, Type, Value};

use crate::failure::{Failure, Outcome};
use crate::json;

/// Each number is loaded as a word, so this many bytes must follow a record.
pub const OVERREAD: usize = 8;

/// Named types can nest each other into more members than any text could list.
const MOST_STEPS: usize = 1 << 21;

/// A line is held back until it is whole, unless it grows longer than this.
const LONGEST_HELD: usize = 4 << 20;

/// Text that is copied as a block of this size, whatever its own.
const SHORT: usize = 16;

pub struct Program {
    ty: Type,
    length: usize,
    steps: Steps,
}

#[derive(Default)]
struct Steps {
    steps: Vec<Step>,
    /// The text that follows the last step.
    after: Vec<u8>,
}

struct Step {
    /// The punctuation and names that come before the value, padded to at least [`SHORT`].
    before: Box<[u8]>,
    before_length: usize,
    offset: usize,
    action: Action,
}

enum Action {
    Signed(Word),
    Unsigned(Word),
    Bool(Word),
    Address(Word),
    Single(Word),
    Double(Word),
    /// `S{N}`.
    Text(usize),
    Elements {
        count: usize,
        stride: usize,
        each: Steps,
    },
    /// A type and the length of its open array.
    Other(Type, usize),
}

/// Where a number lies in the word at its offset.
#[derive(Clone, Copy)]
struct Word {
    big: bool,
    /// The bits above it.
    above: u32,
    width: u32,
}

impl Word {
    fn new(ty: &Type, order: ByteOrder, bits: Option<Bits>) -> Option<Self> {
        let (skip, width) = bits.map_or((0, 8 * ty.size() as u32), |bits| (bits.skip.into(), bits.width.into()));
        let (big, spare) = (order.is_big(ty.target()), 64u32.checked_sub(skip + width)?);
        Some(Self { big, above: if big { skip } else { spare }, width })
    }

    /// The number, in the top bits of the result.
    #[inline(always)]
    fn at_top(self, bytes: &[u8]) -> u64 {
        let word = *bytes.first_chunk().expect("a word follows each record");
        (if self.big { u64::from_be_bytes(word) } else { u64::from_le_bytes(word) }) << self.above
    }

    #[inline(always)]
    fn unsigned(self, bytes: &[u8]) -> u64 {
        self.at_top(bytes) >> (64 - self.width)
    }
}

impl Program {
    pub fn compile(ty: &Type, length: usize) -> Result<Self> {
        let mut steps = Steps::default();
        Compiler { left: MOST_STEPS }.value(&mut steps, ty, 0, length)?;
        steps.after.push(b'\n');
        Ok(Self { ty: ty.clone(), length, steps })
    }

    /// Appends the line for the record at the start of `bytes` to `text`, which may spill into `out`.
    #[inline]
    pub fn print(&self, bytes: &[u8], text: &mut Vec<u8>, out: &mut impl Write) -> Outcome {
        if text.len() > LONGEST_HELD / 2 {
            spill(text, out)?;
        }
        self.steps.print(bytes, text, out).map_err(|failure| {
            text.truncate(memchr::memrchr(b'\n', text).map_or(0, |end| end + 1));
            // Reading the whole record finds the same fault, and knows its path.
            match failure {
                Failure::Wrong(error) => {
                    value::read::<Value>(&self.ty, bytes, self.length).err().unwrap_or(error).into()
                }
                other => other,
            }
        })
    }
}

fn spill(text: &mut Vec<u8>, out: &mut impl Write) -> Outcome {
    out.write_all(text)?;
    text.clear();
    Ok(())
}

impl Steps {
    fn print(&self, record: &[u8], text: &mut Vec<u8>, out: &mut impl Write) -> Outcome {
        for step in &self.steps {
            let end = text.len() + step.before_length;
            match <&[u8; SHORT]>::try_from(&*step.before) {
                Ok(block) => text.extend_from_slice(block),
                Err(_) => text.extend_from_slice(&step.before),
            }
            text.truncate(end);
            let bytes = &record[step.offset..];
            match &step.action {
                Action::Signed(word) => json::write_int(text, word.at_top(bytes).cast_signed() >> (64 - word.width)),
                Action::Unsigned(word) => json::write_int(text, word.unsigned(bytes)),
                Action::Bool(word) => json::write_value(text, &(word.unsigned(bytes) == 1).into(), None),
                Action::Address(word) => json::write_address(text, word.unsigned(bytes)),
                Action::Double(word) => json::write_float(text, f64::from_bits(word.at_top(bytes))),
                Action::Single(word) => {
                    let widened = Value::from(f32::from_bits(word.unsigned(bytes) as u32));
                    json::write_float(text, widened.as_f64().unwrap_or_default());
                }
                Action::Text(room) => {
                    json::write_text(text, &bytes[..memchr::memchr(0, &bytes[..*room]).unwrap_or(*room)])
                }
                Action::Elements { count, stride, each } => {
                    for index in 0..*count {
                        if index > 0 {
                            text.push(b',');
                        }
                        each.print(&bytes[index * stride..], text, out)?;
                        if text.len() > LONGEST_HELD {
                            spill(text, out)?;
                        }
                    }
                }
                Action::Other(ty, length) => json::write_value(text, &value::read(ty, bytes, *length)?, Some(ty)),
            }
        }
        self.after.iter().for_each(|byte| text.push(*byte));
        Ok(())
    }

    /// Goes back to when there were `count` steps, and `pending` bytes of text after them.
    fn rewind(&mut self, count: usize, pending: usize) {
        if let Some(first) = self.steps.drain(count..).next() {
            self.after = first.before.into();
        }
        self.after.truncate(pending);
    }

    fn push(&mut self, offset: usize, action: Action) {
        let (before_length, mut before) = (self.after.len(), std::mem::take(&mut self.after));
        before.resize(before_length.max(SHORT), 0);
        self.steps.push(Step { before: before.into(), before_length, offset, action });
    }
}

struct Compiler {
    left: usize,
}

/// Whether the steps that were added cannot stand on their own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Needs {
    Nothing,
    /// They read a string, which within a union has rules that only a read of the whole union applies.
    WholeUnion,
    /// A bitfield fits in no word, so that only a read of its record can get it.
    WholeRecord,
}

impl Compiler {
    fn value(&mut self, steps: &mut Steps, ty: &Type, offset: usize, length: usize) -> Result<Needs> {
        let too_many = || Error::new(ErrorKind::Limit, format!("a record has at most {MOST_STEPS} members"));
        self.left = self.left.checked_sub(1).ok_or_else(too_many)?;
        let word = |order| Word::new(ty, order, None);
        let action = match ty.kind() {
            Kind::Int(_) | Kind::Enum(_) => integer(ty, None),
            Kind::Float(float) if float.format == FloatFormat::Binary32 => word(float.order).map(Action::Single),
            Kind::Float(float) if float.format == FloatFormat::Binary64 => word(float.order).map(Action::Double),
            Kind::Address(address) => word(address.order).map(Action::Address),
            _ if ty.is_pointer() => word(ByteOrder::Native).map(Action::Address),
            Kind::Text(Text {
                storage: Storage::Inline { capacity, spaces: false },
                unit: Unit::Byte,
                count: None,
            }) => Some(Action::Text(*capacity)),
            Kind::Array(array) | Kind::Vector(array) => {
                let (mut each, count) =
                    (Steps::default(), if let Length::Fixed(count) = array.length { count } else { length });
                let needs = self.value(&mut each, &array.element, 0, 0)?;
                steps.after.push(b'[');
                steps.push(offset, Action::Elements { count, stride: array.element.size(), each });
                steps.after.push(b']');
                return Ok(needs);
            }
            Kind::Record(record) => {
                let (count, pending, named) = (steps.steps.len(), steps.after.len(), Names::of(record).is_some());
                steps.after.push(if named { b'{' } else { b'[' });
                let needs = self.members(steps, record, offset, length, named)?;
                steps.after.push(if named { b'}' } else { b']' });
                if needs == Needs::WholeRecord {
                    steps.rewind(count, pending);
                    steps.push(offset, Action::Other(ty.clone(), length));
                }
                return Ok(needs.min(Needs::WholeUnion));
            }
            _ => None,
        };
        let is_unusual_text = action.is_none() && matches!(ty.kind(), Kind::Text(_));
        steps.push(offset, action.unwrap_or_else(|| Action::Other(ty.clone(), 0)));
        Ok(if is_unusual_text { Needs::WholeUnion } else { Needs::Nothing })
    }

    fn members(
        &mut self,
        steps: &mut Steps,
        record: &Record,
        offset: usize,
        length: usize,
        named: bool,
    ) -> Result<Needs> {
        let (mut needs, is_union) = (Needs::Nothing, record.kind() == RecordKind::Union);
        for (index, member) in record.members().iter().enumerate() {
            let offset = offset + member.offset();
            let length = if index + 1 == record.members().len() && !is_union { length } else { 0 };
            if index > 0 {
                steps.after.push(b',');
            }
            if let Some(name) = member.name().filter(|_| named) {
                json::write_text(&mut steps.after, name.as_bytes());
                steps.after.push(b':');
            }
            needs = needs.max(match (member.bits(), member.transparent()) {
                (_, Some(inner)) if named => self.members(steps, inner, offset, length, true)?,
                (None, _) => self.value(steps, member.ty(), offset, length)?,
                (bits, _) => integer(member.ty(), bits).map_or(Needs::WholeRecord, |action| {
                    steps.push(offset, action);
                    Needs::Nothing
                }),
            });
        }
        Ok(if is_union && needs == Needs::WholeUnion { Needs::WholeRecord } else { needs })
    }
}

fn integer(ty: &Type, bits: Option<Bits>) -> Option<Action> {
    let int = ty.as_int()?;
    let word = Word::new(ty, int.order, bits)?;
    match int.rank {
        // A whole byte may hold more than 0 or 1.
        Rank::Bool => bits.map(|_| Action::Bool(word)),
        _ => Some(if int.signed { Action::Signed(word) } else { Action::Unsigned(word) }),
    }
}
