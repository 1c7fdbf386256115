//! `sigcall layout`: where each member of a type lies.

use std::collections::HashSet;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use clap::Args;
use serde_json::json;
use sigcall::types::{Kind, Length, Member, Record, RecordKind};
use sigcall::value::Names;
use sigcall::{Layout, Type};

use crate::declarations::{Targeted, parse_type};
use crate::failure::Outcome;

/// A longer type is cut short, and a longer name pushes its row out of line.
const WIDEST_CELL: usize = 48;

/// Show where each member of a type lies, with its holes and bits
#[derive(Args)]
#[command(after_help = "\
Offsets are in bytes, or bytes:bits. Bits are drawn a byte at a time in the order of
memory, with each byte's most significant bit first.

Examples:
  sigcall layout 'tag:I3u Ii{on:1,hue:9} pos:(x:Nd y:Nd)'
  sigcall layout --json --target x86_64-windows 'Ii{dims:5} Ib{dense:1} n:Il'")]
pub struct ShowLayout {
    /// Print the size, the alignment and the top-level members as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    targeted: Targeted,
    /// The type
    #[arg(value_name = "TYPE", allow_hyphen_values = true)]
    ty: String,
}

impl ShowLayout {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let layout = Layout::new(parse_type(&self.targeted.scope()?, &self.ty)?)?;
        if !self.json {
            return Ok(Table::of(layout.ty()).print(layout.ty(), out)?);
        }
        let mut fields = Vec::new();
        record_of(layout.ty()).inspect(|record| list_fields(record, 0, &mut fields));
        Ok(writeln!(out, "{}", json!({"size": layout.size(), "align": layout.align(), "fields": fields}))?)
    }
}

fn record_of(ty: &Type) -> Option<&Arc<Record>> {
    match ty.kind() {
        Kind::Record(record) | Kind::BitGroup { fields: record, .. } => Some(record),
        _ => None,
    }
}

fn in_bits(bytes: usize) -> u128 {
    bytes as u128 * 8
}

/// The bits of a member whose record starts at bit `base`.
fn span(member: &Member, base: u128) -> Range<u128> {
    let start = base + in_bits(member.offset()) + member.bits().map_or(0, |bits| bits.skip.into());
    start..start + member.bits().map_or(in_bits(member.ty().size()), |bits| bits.width.into())
}

/// The members of a transparent member count as its parent's, as they do in `decode`.
fn list_fields(record: &Record, base: u128, fields: &mut Vec<serde_json::Value>) {
    for member in record.members() {
        let bits = span(member, base);
        let has_names = |inner| Names::of(inner).is_some_and(|mut names| names.next().is_some());
        match member.transparent().and(record_of(member.ty())) {
            Some(inner) if has_names(inner) => list_fields(inner, bits.start, fields),
            _ => {
                let name = member.name().map(|name| &**name);
                fields.push(json!({"name": name, "bit_offset": bits.start, "bit_size": bits.end - bits.start}));
            }
        }
    }
}

struct Table {
    rows: Vec<[String; 5]>,
    /// Each record is opened once, since named ones can nest into far more rows than they have text.
    opened: HashSet<*const Record>,
}

impl Table {
    fn of(ty: &Type) -> Self {
        let heading = ["offset", "size", "member", "type", "bits"].map(String::from);
        let mut table = Self { rows: vec![heading], opened: HashSet::new() };
        match record_of(ty) {
            Some(record) => table.members(record, 0..in_bits(ty.size()), 0),
            None => table.part(String::new(), ty, 0, 0),
        }
        table
    }

    /// `drawn` is the byte order, if the row's bits are to be drawn.
    fn row(&mut self, bits: Range<u128>, depth: usize, name: &str, mut ty: String, drawn: Option<bool>) {
        if let Some((cut, _)) = ty.char_indices().nth(WIDEST_CELL) {
            ty.replace_range(cut.., "...");
        }
        let drawing = drawn.map_or(String::new(), |is_big| draw(&bits, is_big));
        self.rows.push([amount(bits.start), amount(bits.end - bits.start), "  ".repeat(depth) + name, ty, drawing]);
    }

    fn part(&mut self, name: String, ty: &Type, start: u128, depth: usize) {
        let bits = start..start + in_bits(ty.size());
        let (mut element, mut indexes) = (ty, String::new());
        while let Kind::Array(array) = element.kind() {
            (element, indexes) = (&array.element, indexes + "[0]");
        }
        let unopened = record_of(element).filter(|record| !self.opened.contains(&Arc::as_ptr(record)));
        self.row(bits.clone(), depth, &name, summary(ty), None);
        match unopened {
            Some(record) if indexes.is_empty() => self.members(record, bits, depth + 1),
            Some(_) => self.part(indexes, element, start, depth + 1),
            None => {}
        }
    }

    fn members(&mut self, record: &Arc<Record>, whole: Range<u128>, depth: usize) {
        self.opened.insert(Arc::as_ptr(record));
        let (mut end, mut last_is_big) = (whole.start, false);
        for (index, member) in record.members().iter().enumerate() {
            let (bits, ty) = (span(member, whole.start), member.ty());
            let is_big = ty.as_int().is_some_and(|int| int.order.is_big(ty.target()));
            self.hole(end..bits.start, depth, "(hole)", [last_is_big, is_big]);
            if bits.end > end {
                (end, last_is_big) = (bits.end, is_big);
            }
            let name = member.name().map_or_else(|| format!("[{index}]"), |name| name.to_string());
            match member.bits() {
                Some(_) => self.row(bits, depth, &name, ty.to_string(), Some(is_big)),
                None => self.part(name, ty, bits.start, depth),
            }
        }
        self.hole(end..whole.end, depth, "(padding)", [last_is_big; 2]);
    }

    /// Part of a byte is drawn in the order of the bitfield that has the rest of it.
    fn hole(&mut self, bits: Range<u128>, depth: usize, name: &str, [before, after]: [bool; 2]) {
        let first_byte = bits.start.next_multiple_of(8).min(bits.end);
        let last_byte = (bits.end / 8 * 8).max(first_byte);
        let pieces =
            [(bits.start..first_byte, Some(before)), (first_byte..last_byte, None), (last_byte..bits.end, Some(after))];
        for (piece, drawn) in pieces.into_iter().filter(|(piece, _)| !piece.is_empty()) {
            self.row(piece, depth, name, String::new(), drawn);
        }
    }

    fn print(mut self, ty: &Type, out: &mut impl Write) -> io::Result<()> {
        if self.rows[1..].iter().all(|row| row[4].is_empty()) {
            self.rows[0][4].clear();
        }
        // Bytes line up on the right, and any bits hang out past them.
        let width = |column: usize, side: fn(&str) -> &str| {
            self.rows.iter().map(|row| side(&row[column]).chars().count()).max().unwrap_or(0).min(WIDEST_CELL + 3)
        };
        let numbers = [0, 1].map(|column| (width(column, |cell| split(cell).0), width(column, |cell| split(cell).1)));
        let [names, types] = [2, 3].map(|column| width(column, |cell| cell));
        for [offset, size, name, ty, drawing] in &self.rows {
            let mut line = String::new();
            for ((bytes, bits), (left, right)) in [split(offset), split(size)].into_iter().zip(numbers) {
                line += &format!("{bytes:>left$}{bits:right$}  ");
            }
            writeln!(out, "{}", format!("{line}{name:names$}  {ty:types$}  {drawing}").trim_end())?;
        }
        writeln!(out, "size {}, alignment {}, on {}", ty.size(), ty.align(), ty.target())
    }
}

/// Bits as `bytes` or `bytes:bits`.
fn amount(bits: u128) -> String {
    if bits.is_multiple_of(8) { (bits / 8).to_string() } else { format!("{}:{}", bits / 8, bits % 8) }
}

fn split(amount: &str) -> (&str, &str) {
    amount.split_at(amount.find(':').unwrap_or(amount.len()))
}

/// A type without the members that rows of their own will show.
fn summary(ty: &Type) -> String {
    match ty.kind() {
        Kind::Record(record) if record.name().is_none() => {
            if record.kind() == RecordKind::Union { "union" } else { "struct" }.into()
        }
        Kind::Array(array) => match (summary(&array.element), array.length) {
            (element, Length::Fixed(length)) => format!("[{element};{length}]"),
            (element, Length::Flexible) => format!("[{element}]"),
            (element, Length::Variable) => format!("[{element};?]"),
        },
        _ => ty.to_string(),
    }
}

/// Each byte that `bits` touch, with its most significant bit first.
fn draw(bits: &Range<u128>, is_big: bool) -> String {
    let byte = |byte: u128| {
        let position = move |column: u128| byte * 8 + if is_big { column } else { 7 - column };
        (0..8).map(|column| if bits.contains(&position(column)) { '#' } else { '.' }).collect::<String>()
    };
    (bits.start / 8..bits.end.div_ceil(8)).map(byte).collect::<Vec<_>>().join(" ")
}
