//! Has a C compiler check all that a scope believes about C text, in one run with `-S`.
//!
//! Sizes, alignments, offsets, constants and the types of functions become static assertions.
//! C cannot ask where a bitfield is, so each is set in an object whose bytes are read back from
//! the assembly.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;
use std::process::Command;

use sigcall::types::{Constant, Item, Kind, Length, Member, Precision, Rank, Role, TagKind, Variadic};
use sigcall::{Convention, Scope, Signature, Type};

/// Goes before the C library's headers. gcc tells these from the types that they are stored and
/// passed as, and the IR does not.
pub const FLOAT_NAMES: &str = "#ifndef __clang__\n#define _Float32 float\n#define _Float64 double\n\
                               #define _Float32x double\n#define _Float64x long double\n#endif\n";

const WIDE_LITERALS: &str =
    "\n#ifdef __clang__\n#define JUDGED_WIDE(x) x##L\n#else\n#define JUDGED_WIDE(x) x##f128\n#endif\n";

/// Checks scopes. What one text has shown is not asked again of the next.
#[derive(Default)]
pub struct Judge {
    asked: HashSet<String>,
}

/// A bitfield, and the bits of its outermost type that we say it has.
struct Probe {
    path: String,
    bits: BTreeSet<usize>,
}

#[derive(Default)]
struct Questions {
    /// These come first, while the text's macros still stand.
    about_names: String,
    about_members: String,
    member_names: BTreeSet<String>,
    probes: Vec<Probe>,
    types: usize,
}

impl Judge {
    /// How many different facts have been checked.
    pub fn facts(&self) -> usize {
        self.asked.len()
    }

    /// Where `compiler`, after reading `text`, disagrees with `scope`.
    pub fn disagreements(&mut self, compiler: &mut Command, text: &str, scope: &Scope) -> Vec<String> {
        let mut questions = Questions::default();
        for (name, item) in scope.items() {
            match item {
                Item::Type(ty) => self.ask_about_type(name, ty, &mut questions),
                Item::Constant(constant) => self.assert(name, constant_is(name, constant), &mut questions.about_names),
                Item::Function(function) => {
                    self.ask_type_of(name, name, &Type::function(function.ty.clone()), &mut questions.about_names);
                }
                Item::Global(global) => self.ask_type_of(name, name, &global.ty, &mut questions.about_names),
                _ => {}
            }
        }
        for (name, tag) in scope.tags() {
            writeln!(questions.about_names, "#undef {name}").unwrap();
            self.ask_about_type(&spell(tag).unwrap(), tag, &mut questions);
        }
        let undefined: String = questions.member_names.iter().map(|name| format!("#undef {name}\n")).collect();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("questions.c");
        std::fs::write(
            &path,
            [text, WIDE_LITERALS, &questions.about_names, &undefined, &questions.about_members].concat(),
        )
        .unwrap();
        let output = compiler
            .args(["-w", "-fno-trapping-math", "-S", "-o", "-"])
            .arg(path)
            .output()
            .expect("cannot run the C compiler");
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            let errors: Vec<String> = complaint.lines().filter(|line| line.contains("error")).map(Into::into).collect();
            return if errors.is_empty() { vec![complaint.into()] } else { errors };
        }
        let assembly = String::from_utf8_lossy(&output.stdout);
        let wrong = |(index, probe): (usize, &Probe)| {
            let theirs = bits_set(&assembly, &format!("probe_{index}:"));
            (theirs != probe.bits).then(|| format!("{} has bits {theirs:?}, not {:?}", probe.path, probe.bits))
        };
        questions.probes.iter().enumerate().filter_map(wrong).collect()
    }

    fn assert(&mut self, about: &str, condition: String, into: &mut String) {
        if self.asked.insert(condition.clone()) {
            // This form makes clang fold what C does not call an integer constant expression.
            writeln!(
                into,
                "_Static_assert(__builtin_constant_p({condition}) ? {condition} : 0, {:?});",
                format!("{about}: {condition:.200}")
            )
            .unwrap();
        }
    }

    fn ask_type_of(&mut self, about: &str, expression: &str, ty: &Type, into: &mut String) {
        if let Some(spelled) = spell(ty) {
            self.assert(about, format!("__builtin_types_compatible_p(__typeof__({expression}), {spelled})"), into);
        }
    }

    fn ask_about_type(&mut self, name: &str, ty: &Type, questions: &mut Questions) {
        self.ask_type_of(name, name, ty, &mut questions.about_names);
        let Ok(ty) = ty.clone().complete() else { return };
        if !has_size(&ty) {
            return;
        }
        let outline = format!("sizeof({name}) == {} && __alignof__({name}) == {}", ty.size(), ty.align());
        self.assert(name, outline, &mut questions.about_names);
        if let Some(int) = ty.as_int().filter(|_| !ty.qualifiers().is_atomic) {
            self.assert(name, format!("(({name})-1 < 0) == {}", u8::from(int.signed)), &mut questions.about_names);
        }
        if matches!(ty.kind(), Kind::Record(_)) {
            questions.types += 1;
            let alias = format!("judged_{}", questions.types);
            writeln!(questions.about_names, "typedef {name} {alias};").unwrap();
            self.ask_about_members((name, &alias), "", 0, &ty, questions);
        }
    }

    /// Asks about the members of `ty`, which lies at `path` and `offset` in the outermost type.
    fn ask_about_members(
        &mut self,
        outer: (&str, &str),
        path: &str,
        offset: usize,
        ty: &Type,
        questions: &mut Questions,
    ) {
        let (name, alias) = outer;
        let record = match ty.kind() {
            Kind::Array(array) if ty.size() > 0 => {
                return self.ask_about_members(outer, &format!("{path}[0]"), offset, &array.element, questions);
            }
            // One with a name is asked about under that name.
            _ if ty.qualifiers().is_atomic => return,
            Kind::Record(record) if path.is_empty() || record.name().is_none() => record,
            _ => return,
        };
        for member in record.members() {
            let offset = offset + member.offset();
            let Some(member_name) = member.name() else {
                self.ask_about_members(outer, path, offset, member.ty(), questions);
                continue;
            };
            let path = format!("{path}.{member_name}");
            if self.asked.insert(format!("{name}{path} {offset} {:?} {}", member.bits(), member.ty().size())) {
                questions.member_names.insert(member_name.to_string());
                let into = &mut questions.about_members;
                if member.bits().is_some() {
                    writeln!(into, "{alias} probe_{} = {{ {path} = -1 }};", questions.probes.len()).unwrap();
                    questions.probes.push(Probe { path: format!("{name}{path}"), bits: bits_of(member, offset) });
                    continue;
                }
                let mut condition = format!("__builtin_offsetof({alias}, {}) == {offset}", &path[1..]);
                if has_size(member.ty()) {
                    write!(condition, " && sizeof((*({alias} *)0){path}) == {}", member.ty().size()).unwrap();
                }
                writeln!(into, "_Static_assert({condition}, \"{name}{path} at {offset}\");").unwrap();
            }
            self.ask_about_members(outer, &path, offset, member.ty(), questions);
        }
    }
}

fn has_size(ty: &Type) -> bool {
    match ty.kind() {
        Kind::Array(array) => matches!(array.length, Length::Fixed(_)),
        kind => !matches!(kind, Kind::Void | Kind::Function(_) | Kind::Tag(_)),
    }
}

fn bits_of(member: &Member, offset: usize) -> BTreeSet<usize> {
    let (bits, ty) = (member.bits().unwrap(), member.ty());
    let flip = if ty.as_int().unwrap().order.is_big(ty.target()) { 7 } else { 0 };
    (0..usize::from(bits.width)).map(|bit| (8 * offset + usize::from(bits.skip) + bit) ^ flip).collect()
}

/// The bits that are set in the data after `label`.
fn bits_set(assembly: &str, label: &str) -> BTreeSet<usize> {
    let (mut bits, mut at) = (BTreeSet::new(), 0);
    let data = assembly.split_once(label).map_or("", |(_, data)| data);
    for line in data.lines().skip(1) {
        let mut words = line.split_whitespace();
        let (Some(directive), Some(Ok(value))) = (words.next(), words.next().map(str::parse::<i128>)) else { break };
        let size = match directive {
            ".zero" | ".space" => {
                at += value as usize;
                continue;
            }
            ".byte" => 1,
            ".value" | ".short" | ".hword" => 2,
            ".long" | ".word" => 4,
            ".quad" | ".xword" => 8,
            _ => break,
        };
        bits.extend((0..8 * size).filter(|bit| value >> bit & 1 == 1).map(|bit| 8 * at + bit));
        at += size;
    }
    bits
}

fn constant_is(name: &str, constant: &Constant) -> String {
    match *constant {
        Constant::Int(value) => {
            let (high, low) = ((value >> 64) as u64, value as u64);
            let bits = format!("(unsigned __int128)({name}) == ((unsigned __int128){high}u << 64 | {low}u)");
            format!("{bits} && (({name}) < 0) == {} && __builtin_classify_type({name}) < 5", u8::from(value < 0))
        }
        Constant::Address(address) => {
            format!("(__UINTPTR_TYPE__)({name}) == {address}u && __builtin_classify_type({name}) == 5")
        }
        Constant::Float(value) if value.is_nan() => format!("__builtin_isnan({name})"),
        Constant::Float(value) if value.is_infinite() => format!("({name}) == {} * __builtin_inf()", value.signum()),
        Constant::Float(value) => format!("({name}) == {value:e}"),
        Constant::WideFloat(bits) => {
            let (sign, exponent) = (if bits >> 127 == 1 { "-" } else { "" }, (bits >> 112) as i32 & 0x7fff);
            let fraction = bits & ((1 << 112) - 1);
            format!("({name}) == {sign}JUDGED_WIDE(0x{}.{fraction:028x}p{})", exponent.min(1), exponent.max(1) - 16383)
        }
        Constant::Text(ref bytes) => {
            let escaped: String = bytes.iter().map(|byte| format!("\\{byte:03o}")).collect();
            format!("__builtin_memcmp({name}, \"{escaped}\", {}) == 0", bytes.len() + 1)
        }
        _ => panic!("{name} is a constant of a new kind"),
    }
}

/// `ty` as a C type specifier, if C can name it a second time.
fn spell(ty: &Type) -> Option<String> {
    let int = |rank, signed| {
        let word = match rank {
            Rank::Bool => return "_Bool".to_owned(),
            Rank::Char => return "char".to_owned(),
            Rank::WChar => return "__WCHAR_TYPE__".to_owned(),
            Rank::Size => return if signed { "__PTRDIFF_TYPE__" } else { "__SIZE_TYPE__" }.to_owned(),
            Rank::Bits64 => return if signed { "__INT64_TYPE__" } else { "__UINT64_TYPE__" }.to_owned(),
            Rank::Bits8 => "char",
            Rank::Short | Rank::Bits16 => "short",
            Rank::Int | Rank::Bits32 => "int",
            Rank::Long => "long",
            Rank::LongLong => "long long",
            Rank::Bits128 => "__int128",
        };
        format!("{} {word}", if signed { "signed" } else { "unsigned" })
    };
    let float = |precision| match precision {
        Precision::Half => "_Float16",
        Precision::Single => "float",
        Precision::Double => "double",
        Precision::LongDouble => "long double",
        Precision::Quad => "_Float128",
    };
    let bare = match ty.kind() {
        Kind::Void => "void".to_owned(),
        Kind::Int(base) => int(base.rank, base.signed),
        Kind::Enum(of) => {
            of.name.as_ref().map_or_else(|| int(of.base.rank, of.base.signed), |name| format!("enum {name}"))
        }
        Kind::Float(of) => float(of.precision).to_owned(),
        Kind::Complex(of) => format!("_Complex {}", float(of.precision)),
        Kind::Address(address) if address.role == Role::Data => "void *".to_owned(),
        Kind::Text(text) => format!("const {} *", int(text.unit.int(ty.target()).rank, true)),
        Kind::Pointer(to) => format!("{} *", spell(to)?),
        Kind::Array(array) => match array.length {
            Length::Fixed(length) => format!("{}[{length}]", spell(&array.element)?),
            _ => format!("{}[]", spell(&array.element)?),
        },
        Kind::Vector(of) => format!("{} __attribute__((vector_size({})))", spell(&of.element)?, ty.size()),
        Kind::Function(signature) => spell_function(signature)?,
        Kind::Tag(tag) => match tag.kind() {
            TagKind::Struct => format!("struct {}", tag.name()),
            TagKind::Union => format!("union {}", tag.name()),
            TagKind::Enum => format!("enum {}", tag.name()),
        },
        Kind::Record(record) => match (record.tag(), &**record.name()?) {
            (_, "__va_list_tag") => "**(__builtin_va_list *)0".to_owned(),
            (_, "va_list") => "__builtin_va_list".to_owned(),
            _ if record.is_transparent_union() => return None,
            (Some(_), name) => format!("{} {name}", format!("{:?}", record.kind()).to_lowercase()),
            (None, name) => name.to_owned(),
        },
        _ => return None,
    };
    let qualifiers = ty.qualifiers();
    let words =
        [(qualifiers.is_const, "const "), (qualifiers.is_volatile, "volatile "), (qualifiers.is_atomic, "_Atomic ")];
    let words: String = words.iter().filter(|(present, _)| *present).map(|(_, word)| *word).collect();
    Some(format!("{words}__typeof__({bare})"))
}

fn spell_function(signature: &Signature) -> Option<String> {
    let mut params = signature.params().iter().map(|param| spell(param.ty())).collect::<Option<Vec<_>>>()?;
    match signature.variadic() {
        Variadic::No if params.is_empty() => params.push("void".into()),
        Variadic::No => {}
        _ => params.push("...".into()),
    }
    let convention = match signature.convention() {
        _ if signature.has_default_convention() => "",
        Some(Convention::Win64) => "__attribute__((ms_abi))",
        _ => "__attribute__((sysv_abi))",
    };
    Some(format!("{convention} {} ({})", spell(signature.result())?, params.join(", ")))
}
