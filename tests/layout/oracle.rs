//! Compares our layouts of random records with a compiler's, which only compiles: the answers are
//! read from its object file, so any target will do.

use std::collections::HashMap;
use std::fmt::Write;
use std::process::Command;

use object::{Object, ObjectSection, ObjectSymbol};
use sigcall::types::{ByteOrder, Kind, Length, Member, RecordBuilder, RecordKind};
use sigcall::{Result, Scope, Target, Type};

use crate::common::model::{self, CType, Features, Generator};
use crate::common::run;

/// The globals of compiled C, by name. Each runs on to the end of its section.
pub struct Globals {
    file: Vec<u8>,
    starts: HashMap<String, usize>,
}

impl Globals {
    /// Only those in the section that `PROBE` names are found.
    pub fn compile(compiler: &mut Command, source: &str) -> Self {
        let folder = tempfile::TempDir::new().unwrap();
        let (input, output) = (folder.path().join("probe.c"), folder.path().join("probe.o"));
        let section = "#ifdef __APPLE__\n#define PROBE __attribute__((section(\"__DATA,probe\")))\n\
            #else\n#define PROBE __attribute__((section(\"probe\")))\n#endif\n";
        std::fs::write(&input, format!("{section}{source}")).unwrap();
        run(compiler.args(["-w", "-c", "-o"]).args([&output, &input]));
        let file = std::fs::read(output).unwrap();
        let object = object::File::parse(&*file).unwrap();
        let section = object.section_by_name("probe").unwrap();
        let base = section.file_range().unwrap().0;
        let ours = object.symbols().filter(|symbol| symbol.section_index() == Some(section.index()));
        let starts = ours.map(|symbol| {
            let name = symbol.name().unwrap().trim_start_matches('_');
            (name.to_owned(), (base + symbol.address() - section.address()) as usize)
        });
        Self { starts: starts.collect(), file }
    }

    pub fn bytes(&self, name: &str, size: usize) -> &[u8] {
        &self.file[self.starts[name]..][..size]
    }

    pub fn number(&self, name: &str) -> usize {
        u64::from_le_bytes(self.bytes(name, 8).try_into().unwrap()) as usize
    }
}

fn parse(text: &str, target: Target) -> Result<Type> {
    Scope::for_target(target).parse_type(text)
}

/// Our type for `ty`: from its signature if it has one, and else through the builder.
fn ours(ty: &CType, features: &Features) -> Result<Type> {
    if features.c_only || features.ms_struct {
        build(ty, false, features.target)
    } else {
        parse(&ty.signature(), features.target)
    }
}

fn build(ty: &CType, big_endian: bool, target: Target) -> Result<Type> {
    match ty {
        CType::Scalar(_) | CType::Vector { .. } => {
            let native = parse(&ty.signature(), target)?;
            Ok(native
                .as_int()
                .filter(|_| big_endian)
                .map_or(native, |int| Type::int(int.ordered(ByteOrder::Big), target)))
        }
        CType::Array(element, length) => {
            build(element, false, target)?.array(length.map_or(Length::Flexible, Length::Fixed))
        }
        CType::Realigned { ty, align, .. } => build(ty, big_endian, target)?.aligned(*align),
        CType::Record(record) => {
            let members = record.members.iter().map(|member| build_member(member, record.big_endian, target));
            let kind = if record.is_union { RecordKind::Union } else { RecordKind::Struct };
            let mut builder = RecordBuilder::new(kind, target).members(members.collect::<Result<Vec<_>>>()?);
            builder = if record.packed { builder.packed() } else { builder };
            builder = if record.microsoft { builder.microsoft(true) } else { builder };
            builder = record.pack.into_iter().fold(builder, RecordBuilder::pack);
            record.align.into_iter().fold(builder, RecordBuilder::aligned).build()
        }
    }
}

fn build_member(model: &model::Member, big_endian: bool, target: Target) -> Result<Member> {
    let (name, ty) = (model.name.as_deref().map(Into::into), build(&model.ty, big_endian, target)?);
    let member = match model.width {
        Some(width) if model.is_padding() => Member::padding(ty, width),
        Some(width) => Member::bitfield(name, ty, width),
        None => Member::new(name, ty),
    }?;
    model.align.into_iter().try_fold(if model.packed { member.packed() } else { member }, Member::aligned)
}

/// Every record within `ty` that has a tag in C, innermost first.
fn tagged_records<'a>(ty: &'a CType, has_tag: bool, found: &mut Vec<&'a CType>) {
    match ty {
        CType::Array(inner, _) | CType::Realigned { ty: inner, .. } => tagged_records(inner, true, found),
        CType::Record(record) => {
            record.members.iter().for_each(|member| tagged_records(&member.ty, member.name.is_some(), found));
            found.extend(has_tag.then_some(ty));
        }
        _ => {}
    }
}

/// The names that reach members of `ty`, each with whether it is a bitfield.
fn names(ty: &CType) -> Vec<(&str, bool)> {
    let CType::Record(record) = ty else { return Vec::new() };
    let each = record.elements().flat_map(|member| match &member.name {
        Some(name) => vec![(name.as_str(), member.width.is_some())],
        None => names(&member.ty),
    });
    each.collect()
}

fn probes(index: usize, ty: &CType) -> String {
    let c_name = ty.c_name();
    let mut source = format!(
        "PROBE long long size{index} = sizeof({c_name}), \
         align{index} = __builtin_offsetof(struct {{ char c; {c_name} t; }}, t);\n"
    );
    for (name, is_bitfield) in names(ty) {
        match is_bitfield {
            true => writeln!(source, "PROBE {c_name} {name} = {{ .{name} = -1 }};"),
            false => writeln!(source, "PROBE long long {name} = __builtin_offsetof({c_name}, {name});"),
        }
        .unwrap();
    }
    source
}

/// The bytes of a record of `size` with only this bitfield set.
fn image(member: &Member, offset: usize, size: usize) -> Vec<u8> {
    let (bits, mut image) = (member.bits().unwrap(), vec![0; size]);
    let is_big = member.ty().as_int().unwrap().order == ByteOrder::Big;
    for bit in (0..bits.width).map(|bit| usize::from(bit) + usize::from(bits.skip)) {
        image[offset + bit / 8] |= if is_big { 0x80 >> (bit % 8) } else { 1 << (bit % 8) };
    }
    image
}

fn difference(index: usize, model: &CType, ty: &Type, globals: &Globals) -> Option<String> {
    let theirs = (globals.number(&format!("size{index}")), globals.number(&format!("align{index}")));
    if (ty.size(), ty.align()) != theirs {
        return Some(format!("size and alignment are {:?}, not {theirs:?}", (ty.size(), ty.align())));
    }
    let Kind::Record(record) = ty.kind() else { return Some(format!("{ty:?} is no record")) };
    names(model).into_iter().find_map(|(name, is_bitfield)| {
        let (member, offset) = record.find(name).unwrap();
        if is_bitfield {
            let (ours, theirs) = (image(member, offset, ty.size()), globals.bytes(name, ty.size()));
            (ours != theirs).then(|| format!("{name} is {ours:02x?}, not {theirs:02x?}"))
        } else {
            (offset != globals.number(name)).then(|| format!("{name} is at {offset}, not {}", globals.number(name)))
        }
    })
}

/// Checks `count` random records, and every record inside them.
pub fn check_random_layouts(compiler: &mut Command, features: Features, seed: u64, count: usize) {
    let mut generator = Generator::new(seed, features.clone());
    let types: Vec<_> = (0..count).map(|_| generator.record()).collect();
    let (mut source, mut records) = (String::new(), Vec::new());
    for ty in &types {
        match ours(ty, &features) {
            // Microsoft's empty struct has 4 bytes whatever its alignment, and later clangs refuse such arrays too.
            Err(error)
                if error.message().contains("elements of 4 bytes") && features.target == Target::X86_64Windows => {}
            _ => {
                source += &ty.definitions();
                tagged_records(ty, true, &mut records);
            }
        }
    }
    source.extend(records.iter().enumerate().map(|(index, ty)| probes(index, ty)));
    let globals = Globals::compile(compiler, &source);
    let mut faults: Vec<_> = (records.iter().enumerate())
        .filter_map(|(index, model)| {
            let fault = match ours(model, &features) {
                Ok(ty) => difference(index, model, &ty, &globals)?,
                Err(error) => error.to_string(),
            };
            Some(format!("{}=> {fault}\n", model.definitions()))
        })
        .collect();
    faults.sort_by_key(String::len);
    let shortest = faults[..faults.len().min(4)].join("\n");
    assert!(faults.is_empty(), "{} of {} records differ with seed {seed}:\n\n{shortest}", faults.len(), records.len());
}

/// `features` with all that only C can spell, and vectors too large for any register.
pub fn with_c_extensions(features: Features) -> Features {
    Features { c_only: true, vector_sizes: &[2, 8, 16, 32, 64, 128], ..features }
}
