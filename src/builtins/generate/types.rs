//! Writes types as the steps that make them again. Each step refers to earlier ones by position.

use foldhash::HashMap;

use crate::types::{Definition, Int, Kind, Member, Qualifiers, Rank, Record, Signature, Storage, Text, Type};

#[derive(Default)]
pub struct Steps {
    sources: Vec<String>,
    by_source: HashMap<String, usize>,
    /// Each type is kept, so that its address stays its own.
    by_type: HashMap<*const Kind, (usize, Type)>,
    /// The steps of records and tags, which are not the same for looking the same.
    by_identity: HashMap<*const (), usize>,
    /// The tags whose definitions have no step yet.
    undefined: Vec<(usize, Type)>,
}

fn int(int: Int) -> String {
    let Int { rank, signed, order } = int;
    match rank {
        Rank::Char | Rank::WChar => format!("Int::plain(Rank::{rank:?}, HOST).ordered(ByteOrder::{order:?})"),
        _ => format!("Int::with_sign(Rank::{rank:?}, {signed}, HOST).ordered(ByteOrder::{order:?})"),
    }
}

fn text(text: &Text) -> String {
    let storage = match &text.storage {
        Storage::Managed { free: Some(free) } => format!("Managed {{ free: Some({free:?}.into()) }}"),
        other => format!("{other:?}"),
    };
    let count = text.count.map_or("None".into(), |count| format!("Some({})", int(count)));
    format!("Text(|| Text {{ storage: Storage::{storage}, unit: Unit::{:?}, count: {count} }})", text.unit)
}

impl Steps {
    pub fn finish(mut self) -> String {
        while let Some((tag, definition)) = self.undefined.pop() {
            let definition = self.ty(&definition);
            self.add(format!("Define({tag}, {definition})"));
        }
        self.sources.iter().map(|source| format!("Step::{source},\n")).collect()
    }

    fn add(&mut self, source: String) -> usize {
        match self.by_source.get(&source) {
            Some(position) => *position,
            None => {
                self.by_source.insert(source.clone(), self.sources.len());
                self.add_distinct(source)
            }
        }
    }

    fn add_distinct(&mut self, source: String) -> usize {
        self.sources.push(source);
        self.sources.len() - 1
    }

    pub fn signature(&mut self, signature: &Signature) -> usize {
        let params: Vec<_> = signature.params().iter().map(|param| (param.name(), self.ty(param.ty()))).collect();
        let (result, fixed) = (self.ty(signature.result()), signature.fixed_params());
        let convention = signature.convention().filter(|_| !signature.has_default_convention());
        let convention = convention.map_or("None".into(), |convention| format!("Some(Convention::{convention:?})"));
        self.add(format!(
            "Function {{ params: &{params:?}, fixed: {fixed:?}, result: {result}, convention: {convention} }}"
        ))
    }

    fn ty(&mut self, ty: &Type) -> usize {
        if let Some((position, _)) = self.by_type.get(&std::ptr::from_ref(ty.kind())) {
            return *position;
        }
        let mut position = self.plain(ty);
        if ty.qualifiers() != Qualifiers::default() {
            position = self.add(format!("Qualified({position}, {:?})", ty.qualifiers()));
        }
        if ty.align_before_typedef().is_some() {
            position = self.add(format!("Aligned({position}, {})", ty.align()));
        }
        self.by_type.insert(ty.kind(), (position, ty.clone()));
        position
    }

    /// Without its qualifiers and its alignment.
    fn plain(&mut self, ty: &Type) -> usize {
        let source = match ty.kind() {
            Kind::Void => "Void".into(),
            Kind::Int(base) => format!("Int({})", int(*base)),
            Kind::Enum(it) => format!("Enum({:?}, {}, &{:?})", it.name, int(it.base), it.values),
            Kind::Float(float) => format!("Float(Precision::{:?}, ByteOrder::{:?})", float.precision, float.order),
            Kind::Complex(float) => format!("Complex(Precision::{:?}, ByteOrder::{:?})", float.precision, float.order),
            Kind::Address(address) => format!("Address(Role::{:?}, ByteOrder::{:?})", address.role, address.order),
            Kind::Text(string) => text(string),
            Kind::Pointer(to) => format!("Pointer({})", self.ty(to)),
            Kind::Reference { to, output_only } => format!("Reference({}, {output_only})", self.ty(to)),
            Kind::Array(array) => format!("Array({}, Length::{:?})", self.ty(&array.element), array.length),
            Kind::Vector(vector) => {
                format!("Vector({}, {})", self.ty(&vector.element), ty.size() / vector.element.size())
            }
            Kind::BitGroup { base, fields } => format!("BitGroup({}, {})", int(*base), self.members(fields)),
            Kind::Function(signature) => return self.signature(signature),
            Kind::Record(record) => return self.once(&**record, |steps| steps.record(record, ty)),
            Kind::Tag(tag) => {
                return self.once(&**tag, |steps| {
                    if let Definition::Known(definition) = ty.definition() {
                        steps.undefined.push((steps.sources.len(), definition));
                    }
                    format!("Tag(TagKind::{:?}, {:?})", tag.kind(), tag.name())
                });
            }
        };
        self.add(source)
    }

    fn once<T>(&mut self, identity: &T, source: impl FnOnce(&mut Self) -> String) -> usize {
        let identity = std::ptr::from_ref(identity).cast();
        if let Some(position) = self.by_identity.get(&identity) {
            return *position;
        }
        let source = source(self);
        self.by_identity.insert(identity, self.sources.len());
        self.add_distinct(source)
    }

    fn record(&mut self, record: &Record, ty: &Type) -> String {
        let is_other_family = record.is_microsoft() != ty.target().model().microsoft_records;
        let calls = [
            record.tag().map(|tag| format!(".tag({tag:?}.into())")),
            record.name().filter(|_| record.tag().is_none()).map(|alias| format!(".alias({alias:?}.into())")),
            record.is_packed().then(|| ".packed()".into()),
            record.pack().map(|pack| format!(".pack({pack})")),
            record.requested_align().map(|align| format!(".aligned({align})")),
            is_other_family.then(|| format!(".microsoft({})", record.is_microsoft())),
            record.is_transparent_union().then(|| ".transparent_union()".into()),
        ];
        let calls: String = calls.into_iter().flatten().collect();
        format!("Record(|| RecordBuilder::new(RecordKind::{:?}, HOST){calls}, {})", record.kind(), self.members(record))
    }

    fn members(&mut self, record: &Record) -> String {
        let field = |member: &Member| {
            format!(
                "__table::Field {{ name: {:?}, ty: {}, width: {:?}, is_padding: {}, align: {:?}, packed: {} }}",
                member.name(),
                self.ty(member.ty()),
                member.bits().map(|bits| bits.width),
                member.is_padding(),
                member.requested_align(),
                member.is_packed()
            )
        };
        format!("&[{}]", record.declared().map(field).collect::<Vec<_>>().join(", "))
    }
}
