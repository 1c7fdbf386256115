//! Types and signatures as C declarations.
//!
//! A declaration wraps around its name, so each type writes one part before it and one after.

use std::fmt::Write;

use foldhash::HashSet;

use super::naming::{Naming, PRINTED_TEXT, Repeats, own_alignment};
use crate::target::{Convention, Target};
use crate::types::{
    ByteOrder, Enum, Int, Kind, Length, Member, Precision, Qualifiers, Rank, Record, Role, Signature, Storage, TagKind,
    Text, Type, Unit, Variadic,
};

impl Type {
    /// A C declaration of `name` with this type, without the semicolon. An empty name gives the
    /// type's name as in a cast. Named structs are not spelled out.
    ///
    /// ```
    /// let table: sigcall::Type = "[*(S->Ii);4]".parse()?;
    /// assert_eq!(table.to_c("table"), "int (*table[4])(const char *)");
    /// # Ok::<(), sigcall::Error>(())
    /// ```
    pub fn to_c(&self, name: &str) -> String {
        let mut writer = CWriter::new(Naming::default());
        writer.declare(self, name);
        writer.out
    }
}

impl Signature {
    /// The C prototype of a function called `name`, without the semicolon.
    ///
    /// ```
    /// let strtol: sigcall::Signature = "S end:So Ii->Il".parse()?;
    /// assert_eq!(strtol.to_c("strtol"), "long strtol(const char *, const char **end, int)");
    /// # Ok::<(), sigcall::Error>(())
    /// ```
    pub fn to_c(&self, name: &str) -> String {
        Type::function(self.clone()).to_c(name)
    }
}

pub(crate) struct CWriter<'a> {
    pub out: String,
    /// Whether reading the text back would lose nothing, such as who frees a string.
    pub is_exact: bool,
    /// The `#pragma pack` that the text will stand under.
    pub pack: Option<usize>,
    /// The enums that have been spelled out. C lets their constants be declared only once.
    pub enums: HashSet<*const Enum>,
    naming: Naming<'a>,
    /// The `scalar_storage_order` of the record being written.
    order: ByteOrder,
    /// How many names have been made up for members.
    invented: usize,
    repeats: Repeats,
}

impl<'a> CWriter<'a> {
    pub fn new(naming: Naming<'a>) -> Self {
        let (out, enums, order) = (String::new(), HashSet::default(), ByteOrder::Native);
        Self { out, is_exact: true, pack: None, enums, naming, order, invented: 0, repeats: Repeats::default() }
    }

    pub fn declare(&mut self, ty: &Type, name: &str) {
        if self.out.len() > PRINTED_TEXT {
            self.is_exact = false;
            return;
        }
        self.before(ty);
        self.word(name);
        if name.is_empty() && matches!(ty.kind(), Kind::Function(_)) && !self.out.ends_with('*') {
            self.out.push(' ');
        }
        self.after(ty);
    }

    /// Declares `name` as a typedef, on which alone an alignment is exact.
    pub fn typedef(&mut self, ty: &Type, name: &str) {
        self.word("typedef");
        match own_alignment(ty).filter(|_| self.naming.typedef(ty).is_none()) {
            Some(align) => {
                self.unaligned_before(ty);
                self.word(name);
                self.unaligned_after(ty);
                self.attribute(&format!("aligned({align})"));
            }
            None => self.declare(ty, name),
        }
    }

    /// Declares a function or global. `label` is the string literal of its symbol's name.
    pub fn symbol(&mut self, ty: &Type, name: &str, label: Option<String>) {
        match ty.kind() {
            // gcc takes attributes only after the label.
            Kind::Function(signature) => {
                self.word(convention_attribute(signature));
                self.before(signature.result());
                self.word(name);
                self.parameters(signature);
            }
            _ => {
                self.word("extern");
                self.declare(ty, name);
            }
        }
        if let Some(label) = label {
            self.word(&format!("__asm__({label})"));
        }
    }

    /// Writes `word`, with a space before it where C's style has one.
    fn word(&mut self, word: &str) {
        if !word.is_empty() && !self.out.is_empty() && !self.out.ends_with([' ', '(', '*']) {
            self.out.push(' ');
        }
        self.out.push_str(word);
    }

    fn attribute(&mut self, attribute: &str) {
        self.word(&format!("__attribute__(({attribute}))"));
    }

    fn before(&mut self, ty: &Type) {
        match (self.naming.typedef(ty), own_alignment(ty)) {
            (Some(name), _) => self.word(name),
            (None, Some(align)) => {
                self.word("__typeof__(__typeof__(");
                self.unaligned_before(ty);
                self.unaligned_after(ty);
                self.out.push(')');
                self.attribute(&format!("aligned({align})"));
                self.out.push(')');
            }
            (None, None) => self.unaligned_before(ty),
        }
    }

    fn after(&mut self, ty: &Type) {
        if self.is_spelled_out(ty) {
            self.unaligned_after(ty);
        }
    }

    fn is_spelled_out(&self, ty: &Type) -> bool {
        self.naming.typedef(ty).is_none() && own_alignment(ty).is_none()
    }

    fn unaligned_before(&mut self, ty: &Type) {
        if !ty.is_pointer() {
            self.qualifiers(ty.qualifiers());
        }
        match ty.kind() {
            Kind::Void => self.word("void"),
            Kind::Int(int) => self.int(*int),
            Kind::BitGroup { base, .. } => {
                self.is_exact = false;
                self.int(*base);
            }
            Kind::Float(float) | Kind::Complex(float) => {
                self.word(float_name(float.precision));
                self.word(if matches!(ty.kind(), Kind::Complex(_)) { "_Complex" } else { "" });
                self.byte_order(float.order);
            }
            Kind::Address(address) => {
                self.is_exact &= address.role == Role::Data;
                self.word(if address.role == Role::Code { "void (*" } else { "void *" });
                self.byte_order(if address.order == ByteOrder::Native { self.order } else { address.order });
            }
            Kind::Text(text) => self.text(text, ty.target()),
            Kind::Pointer(to) | Kind::Reference { to, .. } => {
                let is_reference = matches!(ty.kind(), Kind::Reference { output_only: false, .. });
                let is_reference = is_reference && self.naming.is_read_back();
                self.is_exact &= is_reference || matches!(ty.kind(), Kind::Pointer(_));
                let order = std::mem::take(&mut self.order);
                self.before(to);
                self.order = order;
                self.word(if self.binds_tighter(to) { "(" } else { "" });
                self.word(self.pointed_convention(to));
                self.word(if is_reference { "&" } else { "*" });
            }
            Kind::Array(array) => self.before(&array.element),
            Kind::Vector(vector) => {
                self.before(&vector.element);
                self.attribute(&format!("vector_size({})", ty.size()));
            }
            Kind::Function(signature) => {
                self.before(signature.result());
            }
            Kind::Record(record) => self.record(record, ty),
            Kind::Enum(enumeration) => self.enumeration(enumeration, ty),
            Kind::Tag(tag) => self.word(&format!("{} {}", keyword(tag.kind()), tag.name())),
        }
        if ty.is_pointer() {
            self.qualifiers(ty.qualifiers());
        }
    }

    fn unaligned_after(&mut self, ty: &Type) {
        match ty.kind() {
            Kind::Address(address) if address.role == Role::Code => self.out.push_str(")(void)"),
            Kind::Text(Text { storage: Storage::Inline { capacity, .. }, count: None, .. }) => {
                _ = write!(self.out, "[{capacity}]");
            }
            Kind::Pointer(to) | Kind::Reference { to, .. } => {
                self.out.push_str(if self.binds_tighter(to) { ")" } else { "" });
                match to.kind() {
                    Kind::Function(signature) if self.is_spelled_out(to) => self.parameters(signature),
                    _ => self.after(to),
                }
            }
            Kind::Array(array) => {
                self.is_exact &= array.length != Length::Variable;
                match array.length {
                    Length::Fixed(length) => _ = write!(self.out, "[{length}]"),
                    Length::Flexible | Length::Variable => self.out.push_str("[]"),
                }
                self.after(&array.element);
            }
            Kind::Function(signature) => {
                self.parameters(signature);
                self.word(convention_attribute(signature));
            }
            _ => {}
        }
    }

    /// Whether a `*` to it needs parentheses.
    fn binds_tighter(&self, ty: &Type) -> bool {
        self.is_spelled_out(ty) && (matches!(ty.kind(), Kind::Function(_)) || is_c_array(ty))
    }

    fn pointed_convention(&self, to: &Type) -> &'static str {
        match to.kind() {
            Kind::Function(signature) if self.is_spelled_out(to) => convention_attribute(signature),
            _ => "",
        }
    }

    fn qualifiers(&mut self, qualifiers: Qualifiers) {
        let Qualifiers { is_const, is_volatile, is_atomic } = qualifiers;
        for (is_set, word) in [(is_const, "const"), (is_volatile, "volatile"), (is_atomic, "_Atomic")] {
            self.word(if is_set { word } else { "" });
        }
    }

    fn int(&mut self, int: Int) {
        self.word(int_name(int));
        self.byte_order(int.order);
    }

    /// C gives a byte order only to a whole struct.
    fn byte_order(&mut self, order: ByteOrder) {
        if order != self.order {
            self.is_exact = false;
            self.word(&format!("/* {} */", order_name(order)));
        }
    }

    fn text(&mut self, text: &Text, target: Target) {
        self.is_exact &= text.storage == Storage::Lent && text.count.is_none();
        self.word(if text.storage == Storage::Lent { "const" } else { "" });
        let unit = match (&text.storage, text.unit) {
            (Storage::Buffer, _) => "void",
            (_, Unit::Byte) => "char",
            (_, unit) => int_name(unit.int(target)),
        };
        let capacity = if let Storage::Inline { capacity, .. } = text.storage { Some(capacity) } else { None };
        match text.count {
            Some(count) => {
                self.word("struct {");
                self.int(count);
                let length = capacity.map(|capacity| capacity.to_string()).unwrap_or_default();
                self.word(&format!("count; {unit} units[{length}]; }}"));
            }
            None => self.word(unit),
        }
        self.word(if capacity.is_none() { "*" } else { "" });
    }

    /// A function's parameters, and then what follows the name in its result.
    fn parameters(&mut self, signature: &Signature) {
        if !self.repeats.admit(signature, &self.out) {
            self.is_exact = false;
            return self.out.push_str("(/* too long to print */)");
        }
        let order = std::mem::take(&mut self.order);
        self.is_exact &= !matches!(signature.variadic(), Variadic::Listed { .. });
        self.out.push('(');
        let fixed = &signature.params()[..signature.fixed_params().unwrap_or(signature.params().len())];
        for (index, param) in fixed.iter().enumerate() {
            self.out.push_str(if index > 0 { ", " } else { "" });
            let name = param.name().map_or("", |name| name);
            let ty = match param.ty().kind() {
                Kind::Reference { to, .. } if to.decays() => to,
                _ => param.ty(),
            };
            self.is_exact &= ty.is(param.ty());
            match ty.clone().pointer() {
                Ok(pointer) if ty.decays() && !is_c_array(ty) => self.declare(&pointer, name),
                _ => self.declare(ty, name),
            }
        }
        self.out.push_str(match (signature.variadic(), fixed.is_empty()) {
            (Variadic::No, true) => "void)",
            (Variadic::No, false) => ")",
            (_, true) => "...)",
            (_, false) => ", ...)",
        });
        self.after(signature.result());
        self.order = order;
    }

    fn enumeration(&mut self, enumeration: &Enum, ty: &Type) {
        if let Some(name) = enumeration.name.as_ref().filter(|_| !self.naming.spells_out(ty)) {
            return self.word(&format!("enum {name}"));
        }
        if !self.enums.insert(enumeration) {
            return self.int(enumeration.base);
        }
        self.word("enum");
        self.word(enumeration.name.as_deref().unwrap_or(""));
        let is_signed = ty.target().model().microsoft_records || enumeration.values.iter().any(|(_, value)| *value < 0);
        if enumeration.base != Int::with_sign(Rank::Int, is_signed, ty.target()) {
            self.word(":");
            self.word(int_name(enumeration.base));
        }
        self.word("{");
        for (index, (name, value)) in enumeration.values.iter().enumerate() {
            self.out.push_str(if index > 0 { "," } else { "" });
            self.word(&match i64::try_from(*value) {
                Ok(i64::MIN) => format!("{name} = {} - 1", value + 1),
                Ok(_) => format!("{name} = {value}"),
                Err(_) => format!("{name} = {value}u"),
            });
        }
        self.word("}");
    }

    fn record(&mut self, record: &Record, ty: &Type) {
        let keyword = keyword(record.kind().into());
        match (record.tag(), record.name()) {
            _ if self.naming.spells_out(ty) => {}
            (Some(tag), _) => return self.word(&format!("{keyword} {tag}")),
            (None, Some(alias)) => return self.word(alias),
            (None, None) => {}
        }
        self.word(keyword);
        // A pragma cannot stand inside a declaration, so attributes on the members do its work.
        let pack = record.pack().filter(|pack| Some(*pack) != self.pack);
        self.is_exact &= record.pack() == self.pack || (self.pack.is_none() && !record.is_microsoft());
        let order = storage_order(record);
        let is_microsoft = record.is_microsoft();
        let attributes = [
            (record.is_packed() || pack.is_some()).then(|| "packed".into()),
            pack.map(|_| ty.align_before_typedef().unwrap_or(ty.align()))
                .or(record.requested_align())
                .map(|align| format!("aligned({align})")),
            (is_microsoft != ty.target().model().microsoft_records)
                .then(|| if is_microsoft { "ms_struct" } else { "gcc_struct" }.into()),
            record.is_transparent_union().then(|| "transparent_union".into()),
            (order != ByteOrder::Native).then(|| format!("scalar_storage_order(\"{}\")", order_name(order))),
        ];
        let attributes: Vec<String> = attributes.into_iter().flatten().collect();
        if !attributes.is_empty() {
            self.attribute(&attributes.join(", "));
        }
        self.word(record.tag().map_or("", |tag| tag));
        self.word("{");
        let outer_order = std::mem::replace(&mut self.order, order);
        for member in record.declared() {
            self.member(member, record, pack);
        }
        self.order = outer_order;
        self.word("}");
    }

    fn member(&mut self, member: &Member, record: &Record, pack: Option<usize>) {
        let name = match member.name() {
            Some(name) => name.to_string(),
            None if member.is_padding() || member.transparent().is_some() => String::new(),
            None => self.invent_name(record),
        };
        let mut attributes = Vec::from_iter(member.is_packed().then(|| "packed".into()));
        let own = if record.is_packed() || member.is_packed() || member.bits().is_some() {
            None
        } else {
            Some(member.ty().align())
        };
        let align = match pack {
            Some(pack) => member.requested_align().max(own).map(|align| align.min(pack)),
            None => member.requested_align(),
        };
        match align {
            // An attribute after the braces would belong to the type.
            Some(align) if name.is_empty() && member.bits().is_none() => {
                self.word(&format!("_Alignas({})", align.max(member.ty().align())));
            }
            Some(align) => attributes.push(format!("aligned({align})")),
            None => {}
        }
        self.declare(member.ty(), &name);
        if let Some(bits) = member.bits() {
            self.word(&format!(": {}", bits.width));
        }
        if !attributes.is_empty() {
            self.attribute(&attributes.join(", "));
        }
        self.out.push(';');
    }

    fn invent_name(&mut self, record: &Record) -> String {
        self.is_exact = false;
        loop {
            let name = format!("_{}", self.invented);
            self.invented += 1;
            if record.position(&name).is_none() {
                return name;
            }
        }
    }
}

fn is_c_array(ty: &Type) -> bool {
    ty.decays() && !matches!(ty.kind(), Kind::Text(Text { count: Some(_), .. }))
}

/// The byte order that all of a record's own scalars share.
fn storage_order(record: &Record) -> ByteOrder {
    fn order(ty: &Type) -> Option<ByteOrder> {
        match ty.kind() {
            Kind::Int(int) => Some(int.order),
            Kind::Float(float) | Kind::Complex(float) => Some(float.order),
            Kind::Array(array) => order(&array.element),
            _ => None,
        }
    }
    let mut orders = record.declared().filter_map(|member| order(member.ty()));
    orders.next().filter(|first| orders.all(|order| order == *first)).unwrap_or_default()
}

pub(crate) fn keyword(kind: TagKind) -> &'static str {
    match kind {
        TagKind::Struct => "struct",
        TagKind::Union => "union",
        TagKind::Enum => "enum",
    }
}

fn convention_attribute(signature: &Signature) -> &'static str {
    match signature.convention().filter(|_| !signature.has_default_convention()) {
        Some(Convention::Win64) => "__attribute__((ms_abi))",
        Some(Convention::Sysv64) => "__attribute__((sysv_abi))",
        _ => "",
    }
}

fn order_name(order: ByteOrder) -> &'static str {
    match order {
        ByteOrder::Native => "native-endian",
        ByteOrder::Big => "big-endian",
        ByteOrder::Little => "little-endian",
    }
}

fn float_name(precision: Precision) -> &'static str {
    match precision {
        Precision::Half => "_Float16",
        Precision::Single => "float",
        Precision::Double => "double",
        Precision::LongDouble => "long double",
        Precision::Quad => "_Float128",
    }
}

fn int_name(int: Int) -> &'static str {
    let (signed, unsigned) = match int.rank {
        Rank::Bool => return "_Bool",
        Rank::Char => return "char",
        Rank::WChar => return "wchar_t",
        Rank::Short => ("short", "unsigned short"),
        Rank::Int => ("int", "unsigned int"),
        Rank::Long => ("long", "unsigned long"),
        Rank::LongLong => ("long long", "unsigned long long"),
        Rank::Size => ("intptr_t", "size_t"),
        Rank::Bits8 => ("signed char", "unsigned char"),
        Rank::Bits16 => ("int16_t", "uint16_t"),
        Rank::Bits32 => ("int32_t", "uint32_t"),
        Rank::Bits64 => ("int64_t", "uint64_t"),
        Rank::Bits128 => ("__int128", "unsigned __int128"),
    };
    if int.signed { signed } else { unsigned }
}
