//! A type as signature text and as C.

use std::fmt::Write;

use super::{CType, Class, Member, Record, Scalar};

impl CType {
    /// The type as one element of a signature.
    pub fn signature(&self) -> String {
        self.ordered_signature(false)
    }

    fn ordered_signature(&self, big_endian: bool) -> String {
        match self {
            Self::Scalar(scalar) if big_endian && scalar.size > 1 && scalar.class != Class::Pointer => {
                format!("{}n", scalar.signature)
            }
            Self::Scalar(scalar) => scalar.signature.into(),
            Self::Array(element, Some(length)) => format!("[{};{length}]", element.ordered_signature(big_endian)),
            Self::Array(element, None) => format!("[{}]", element.ordered_signature(big_endian)),
            Self::Vector { lane, lanes, .. } => format!("<{};{lanes}>", lane.signature),
            Self::Record(record) => record.signature(),
            Self::Realigned { .. } => panic!("only C can spell an aligned typedef"),
        }
    }

    /// What stands before a variable's name in its declaration.
    pub fn c_name(&self) -> String {
        match self {
            Self::Scalar(scalar) => scalar.c_name.into(),
            Self::Vector { name, .. } | Self::Realigned { name, .. } => name.clone(),
            Self::Record(record) => format!("{} {}", record.keyword(), record.tag),
            Self::Array(..) => format!("__typeof__({})", self.declare("")),
        }
    }

    /// The declaration of `name` with this type, with no semicolon.
    pub fn declare(&self, name: &str) -> String {
        match self {
            Self::Array(element, Some(length)) => element.declare(&format!("{name}[{length}]")),
            Self::Array(element, None) => element.declare(&format!("{name}[]")),
            _ => format!("{} {name}", self.c_name()),
        }
    }

    /// The C that must come before any use of the type. It needs no header, and the types of one
    /// generator share no names.
    pub fn definitions(&self) -> String {
        match self {
            Self::Scalar(_) => String::new(),
            Self::Array(element, _) => element.definitions(),
            Self::Vector { name, lane, lanes } => {
                format!("typedef {} {name} __attribute__((vector_size({})));\n", lane.c_name, lane.size * lanes)
            }
            Self::Realigned { name, ty, align } => {
                format!("{}typedef {} __attribute__((aligned({align})));\n", ty.definitions(), ty.declare(name))
            }
            Self::Record(record) => {
                let (inner, body) = (record.inner_definitions(), record.body(&record.tag));
                match record.pack {
                    Some(pack) => format!("{inner}#pragma pack(push, {pack})\n{body};\n#pragma pack(pop)\n"),
                    None => format!("{inner}{body};\n"),
                }
            }
        }
    }
}

impl Record {
    fn keyword(&self) -> &'static str {
        if self.is_union { "union" } else { "struct" }
    }

    fn signature(&self) -> String {
        assert!(!self.microsoft, "only C can spell `ms_struct`");
        let members: Vec<_> = self.members.iter().map(|member| member.signature(self.big_endian)).collect();
        let mut text = match (self.is_union, &members[..]) {
            (true, [only]) => format!("({only} |)"),
            (true, _) => format!("({})", members.join(" | ")),
            (false, _) => format!("({})", members.join(" ")),
        };
        match (self.packed, self.pack) {
            (true, Some(_)) => panic!("only C can spell both kinds of packing at once"),
            (true, None) => text.push('!'),
            (false, Some(pack)) => write!(text, "!{pack}").unwrap(),
            (false, None) => {}
        }
        text + &at(self.align)
    }

    fn inner_definitions(&self) -> String {
        let of_member = |member: &Member| match member.transparent() {
            Some(record) => record.inner_definitions(),
            None => member.ty.definitions(),
        };
        self.members.iter().map(of_member).collect()
    }

    fn body(&self, tag: &str) -> String {
        let mut attributes = attributes(self.packed, self.align);
        if self.big_endian {
            attributes += " __attribute__((scalar_storage_order(\"big-endian\")))";
        }
        if self.microsoft {
            attributes += " __attribute__((ms_struct))";
        }
        let members: String = self.members.iter().map(Member::declaration).collect();
        format!("{}{attributes} {tag} {{{members} }}", self.keyword())
    }
}

impl Member {
    fn transparent(&self) -> Option<&Record> {
        match &self.ty {
            CType::Record(record) if self.name.is_none() => Some(record),
            _ => None,
        }
    }

    fn signature(&self, big_endian: bool) -> String {
        assert!(!self.packed, "only C can spell a packed member");
        match (self.width, &self.ty, &self.name) {
            (Some(width), CType::Scalar(base), name) => {
                let order = if big_endian { "n" } else { "" };
                let name = name.as_deref().unwrap_or("_");
                format!("{}{order}{{{name}:{width}}}{}", bitfield_base(base), at(self.align))
            }
            (_, CType::Scalar(pointer), Some(name)) if pointer.signature.starts_with('*') && self.align.is_some() => {
                format!("{name}:{}.{}", pointer.signature, at(self.align))
            }
            (_, ty, Some(name)) => format!("{name}:{}{}", ty.ordered_signature(big_endian), at(self.align)),
            (_, ty, None) => ty.signature(),
        }
    }

    fn declaration(&self) -> String {
        if let Some(record) = self.transparent() {
            return format!(" {};", record.body(""));
        }
        let width = self.width.map_or(String::new(), |width| format!(" : {width}"));
        let declared = self.ty.declare(self.name.as_deref().unwrap_or(""));
        format!(" {declared}{width}{};", attributes(self.packed, self.align))
    }
}

/// A bitfield is unsigned unless it says `+`.
fn bitfield_base(base: &Scalar) -> String {
    format!("{}{}", base.signature, if base.class == Class::Signed { "+" } else { "" })
}

fn at(align: Option<usize>) -> String {
    align.map_or(String::new(), |align| format!("@{align}"))
}

fn attributes(packed: bool, align: Option<usize>) -> String {
    let packed = if packed { " __attribute__((packed))" } else { "" };
    align.map_or(packed.into(), |align| format!("{packed} __attribute__((aligned({align})))"))
}
