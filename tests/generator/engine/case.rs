//! One random function: its signature and the values of one call.

use sigcall::types::FloatFormat::{Binary16, Binary32, Binary64};
use sigcall::{Convention, Scope, Target};

use super::recipe::Recipe;
use crate::common::model::{CType, Class, Datum, Generator, Member, Record, Scalar};

pub const MOST_PARAMETERS: usize = 28;

const BYTE: Scalar = Scalar { signature: "I3u", c_name: "unsigned char", class: Class::Unsigned, size: 1 };
const LONG: Scalar = Scalar { signature: "Ill", c_name: "long long", class: Class::Signed, size: 8 };
const DOUBLE: Scalar = Scalar { signature: "Nd", c_name: "double", class: Class::Float(Binary64), size: 8 };

/// How an element's value reaches C.
#[derive(Clone, Debug, PartialEq)]
pub enum Passing {
    Value,
    /// An extra argument, promoted to this C type.
    Promoted(&'static str),
    /// With `n`.
    Swapped,
    /// The type is a struct of bitfields, which travels as this integer.
    Group(Scalar),
    /// The type is an array of bytes that ends in a NUL. It is spelled like this.
    Text(String),
    /// `r` or `o`, and what the callee stores there.
    Reference {
        output_only: bool,
        written: Datum,
    },
}

/// An argument or the result.
#[derive(Clone, Debug)]
pub struct Element {
    pub ty: CType,
    pub datum: Datum,
    pub passing: Passing,
}

impl Element {
    pub fn is_pointer(&self) -> bool {
        matches!(self.passing, Passing::Text(_) | Passing::Reference { .. })
    }

    pub fn is_output_only(&self) -> bool {
        matches!(self.passing, Passing::Reference { output_only: true, .. })
    }

    pub fn written(&self) -> Option<&Datum> {
        if let Passing::Reference { written, .. } = &self.passing { Some(written) } else { None }
    }

    /// `alias` is the name that C declares its type under, if it does.
    fn signature(&self, alias: Option<String>) -> String {
        let spelled = || alias.map_or_else(|| self.ty.signature(), |alias| format!("${alias}"));
        match (&self.passing, &self.ty) {
            (Passing::Text(spelling), _) => spelling.clone(),
            (Passing::Swapped, ty) => format!("{}n", ty.signature()),
            (Passing::Reference { output_only, .. }, _) => {
                format!("{}.{}", spelled(), if *output_only { "o" } else { "r" })
            }
            (Passing::Group(base), CType::Record(fields)) => {
                let widths: Vec<_> = fields.members.iter().map(|field| field.width.unwrap().to_string()).collect();
                let sign = if base.class == Class::Signed { "+" } else { "" };
                format!("{}{sign}{{{}}}", base.signature, widths.join(","))
            }
            _ => spelled(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pub seed: u64,
    pub target: Target,
    pub convention: Convention,
    pub parameters: Vec<Element>,
    pub result: Option<Element>,
    /// How many parameters come before the `...`.
    pub fixed: Option<usize>,
    /// Whether the extra arguments can be typed by their values.
    pub open: bool,
    /// Whether its types reach us as C declarations, which can say more than signatures can.
    pub declared: bool,
    /// For a bound function, which parameters stay placeholders.
    pub placeholders: Option<Vec<bool>>,
}

/// What most of one case's parameters are, so that each kind of register runs out in some.
#[derive(Clone, Copy)]
enum Leaning {
    Scalars,
    Words,
    Doubles,
    Anything,
}

impl Case {
    /// The case of `seed`, which depends on nothing else.
    pub fn draw(seed: u64, recipe: &Recipe) -> Self {
        let recipe = &recipe.of_seed(seed);
        let mut source = Source { types: Generator::new(seed, recipe.features.clone()), recipe };
        let rng = &mut source.types.rng;
        let leaning = [Leaning::Scalars, Leaning::Words, Leaning::Doubles, Leaning::Anything, Leaning::Anything];
        let leaning = leaning[rng.usize(..leaning.len())];
        let count = match (leaning, rng.u8(..10)) {
            (_, 0) => rng.usize(14..=MOST_PARAMETERS),
            (Leaning::Anything, _) => rng.usize(..=7),
            _ => rng.usize(..=13),
        };
        let fixed = (count > 0 && rng.u8(..6) == 0).then(|| rng.usize(1..=count));
        let open = fixed == Some(count) || (fixed.is_some() && rng.u8(..3) == 0);
        let parameters = (0..count).map(|index| match fixed {
            Some(fixed) if index >= fixed => source.extra(leaning, open),
            _ => source.parameter(leaning),
        });
        let parameters: Vec<_> = parameters.collect();
        let result = source.result(leaning);
        let rng = &mut source.types.rng;
        let binds = recipe.modifiers && !open && rng.u8(..3) == 0;
        let placeholders = binds.then(|| parameters.iter().map(|it| it.written().is_some() || rng.bool()).collect());
        let (target, convention) = (recipe.features.target, recipe.convention);
        Self {
            seed,
            target,
            convention,
            parameters,
            result,
            fixed,
            open,
            declared: recipe.features.c_only,
            placeholders,
        }
    }

    /// A case of these scalars, with random values.
    pub fn of_types(seed: u64, parameters: &[CType], result: Option<&CType>) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut element = |ty: &CType| Element { ty: ty.clone(), datum: ty.sample(&mut rng), passing: Passing::Value };
        let (parameters, result) = (parameters.iter().map(&mut element).collect(), result.map(element));
        let (target, convention) = (Target::HOST, Target::HOST.conventions()[0]);
        Self {
            seed,
            target,
            convention,
            parameters,
            result,
            fixed: None,
            open: false,
            declared: false,
            placeholders: None,
        }
    }

    /// The signature, with every extra argument listed.
    pub fn signature(&self) -> String {
        self.spell(&self.parameters)
    }

    /// The signature with an open `...`, if the values alone can type the extra arguments.
    pub fn open_signature(&self) -> Option<String> {
        self.fixed.filter(|_| self.open).map(|fixed| self.spell(&self.parameters[..fixed]))
    }

    fn spell(&self, parameters: &[Element]) -> String {
        let spell = |element: &Element, index| element.signature(self.declared.then(|| format!("e{index}")));
        let mut words: Vec<_> = parameters.iter().zip(0..).map(|(element, index)| spell(element, index)).collect();
        if let Some(fixed) = self.fixed {
            words.insert(fixed, "...".into());
        }
        let result = self.result.as_ref().map_or(String::new(), |result| spell(result, self.parameters.len()));
        format!("%{} {}->{result}", self.convention, words.join(" "))
    }

    /// The C that declares the names in its signatures.
    pub fn declarations(&self) -> String {
        let declare = |(index, Element { ty, .. }): (usize, &Element)| {
            format!("{}typedef {};\n", ty.definitions(), ty.declare(&format!("e{index}")))
        };
        let text: String = self.elements().enumerate().filter(|_| self.declared).map(declare).collect();
        text.replace("__WCHAR_TYPE__", "wchar_t").replace("__SIZE_TYPE__", "size_t")
    }

    /// The scope that its signatures are read in.
    pub fn scope(&self) -> Scope {
        let (mut scope, text) = (Scope::for_target(self.target), self.declarations());
        scope.declare(&text).unwrap_or_else(|error| panic!("{text}\n{error}"));
        scope
    }

    /// The parameters, then the result.
    pub fn elements(&self) -> impl Iterator<Item = &Element> {
        self.parameters.iter().chain(&self.result)
    }
}

struct Source<'a> {
    types: Generator,
    recipe: &'a Recipe,
}

impl Source<'_> {
    fn element(&mut self, mut ty: CType, passing: Passing) -> Element {
        adjust(&mut ty);
        Element { datum: ty.sample(&mut self.types.rng), ty, passing }
    }

    fn scalar_that(&mut self, suits: impl Fn(&Scalar) -> bool) -> Scalar {
        loop {
            match self.types.scalar() {
                CType::Scalar(scalar) if suits(&scalar) => return scalar,
                _ => {}
            }
        }
    }

    fn ty(&mut self, leaning: Leaning) -> CType {
        loop {
            let ty = self.any_type(leaning);
            if !ty.contains(&self.recipe.avoids) {
                return ty;
            }
        }
    }

    fn any_type(&mut self, leaning: Leaning) -> CType {
        let is_double = |scalar: &Scalar| matches!(scalar.class, Class::Float(Binary32 | Binary64));
        match (leaning, self.types.rng.u8(..4)) {
            (Leaning::Scalars, _) => self.types.scalar(),
            (Leaning::Words, 1..) => CType::Scalar(self.scalar_that(|it| is_word(it) || it.class == Class::Pointer)),
            (Leaning::Doubles, 1..) => CType::Scalar(self.scalar_that(is_double)),
            (Leaning::Anything, 0) => self.types.scalar(),
            _ => self.types.aggregate(),
        }
    }

    fn parameter(&mut self, leaning: Leaning) -> Element {
        match self.types.rng.u8(..100) {
            0..=3 if self.recipe.modifiers => self.text(&["S", "S", "Scm", "S{40}"]),
            4..=8 if self.recipe.modifiers => {
                let output_only = self.types.rng.u8(..3) == 0;
                self.reference(output_only)
            }
            _ => self.by_value(leaning),
        }
    }

    fn result(&mut self, leaning: Leaning) -> Option<Element> {
        match (self.types.rng.u8(..100), leaning) {
            (0..=7, _) => None,
            (8..=10, _) if self.recipe.modifiers => Some(self.text(&["Scu"])),
            (_, Leaning::Scalars) => Some(self.by_value(leaning)),
            _ => Some(self.by_value(Leaning::Anything)),
        }
    }

    fn extra(&mut self, leaning: Leaning, open: bool) -> Element {
        if self.recipe.modifiers && self.types.rng.u8(..12) == 0 {
            return self.text(&["S"]);
        }
        let ty = if open { CType::Scalar(if self.types.rng.bool() { LONG } else { DOUBLE }) } else { self.ty(leaning) };
        let passing = match ty {
            CType::Scalar(Scalar { class: Class::Float(Binary32), .. }) => Passing::Promoted("double"),
            CType::Scalar(scalar) if scalar.size < 4 && scalar.class != Class::Float(Binary16) => {
                Passing::Promoted("int")
            }
            _ => Passing::Value,
        };
        self.element(ty, passing)
    }

    fn by_value(&mut self, leaning: Leaning) -> Element {
        match self.types.rng.u8(..100) {
            0..=2 if self.recipe.modifiers => {
                let swaps = |it: &Scalar| is_word(it) || matches!(it.class, Class::Float(Binary32 | Binary64));
                let scalar = self.scalar_that(|it| it.size > 1 && swaps(it));
                self.element(CType::Scalar(scalar), Passing::Swapped)
            }
            3..=4 if self.recipe.modifiers => self.group(),
            _ => {
                let mut ty = self.ty(leaning);
                // A typedef's alignment plays no part in a call.
                if self.recipe.features.c_only && self.types.rng.u8(..8) == 0 {
                    let (name, align) = (format!("a{}", self.types.rng.u32(1 << 20..)), 1 << self.types.rng.u8(..6));
                    ty = CType::Realigned { name, ty: Box::new(ty), align };
                }
                self.element(ty, Passing::Value)
            }
        }
    }

    fn group(&mut self) -> Element {
        let base = self.scalar_that(|it| is_word(it) && !matches!(it.signature, "Ic" | "Iw"));
        let mut fields = Record { tag: format!("t{}", self.types.rng.u32(1 << 20..)), ..Record::default() };
        let mut room = base.size * 8;
        while room > 0 && (fields.members.len() < 2 || self.types.rng.bool()) {
            let width = self.types.rng.usize(1..=room);
            let name = Some(format!("b{}", fields.members.len()));
            fields.members.push(Member {
                name,
                ty: CType::Scalar(base),
                width: Some(width),
                align: None,
                packed: false,
            });
            room -= width;
        }
        self.element(CType::Record(fields), Passing::Group(base))
    }

    fn text(&mut self, spellings: &[&str]) -> Element {
        let rng = &mut self.types.rng;
        let bytes: Vec<_> = (0..rng.usize(..20)).map(|_| rng.u128(1..256)).chain([0]).map(Datum::Unsigned).collect();
        let ty = CType::Array(Box::new(CType::Scalar(BYTE)), Some(bytes.len()));
        Element {
            ty,
            datum: Datum::List(bytes),
            passing: Passing::Text(spellings[rng.usize(..spellings.len())].into()),
        }
    }

    fn reference(&mut self, output_only: bool) -> Element {
        let ty = loop {
            let ty = self.ty(Leaning::Anything);
            if !ty.contains(&|part| matches!(part, CType::Array(_, None))) {
                break ty;
            }
        };
        let written = ty.sample(&mut self.types.rng);
        self.element(ty, Passing::Reference { output_only, written })
    }
}

/// Members of these types, called `m0`, `m1` and so on.
pub fn plain_members(types: impl IntoIterator<Item = CType>) -> Vec<Member> {
    let member = |(index, ty)| Member { name: Some(format!("m{index}")), ty, width: None, align: None, packed: false };
    types.into_iter().enumerate().map(member).collect()
}

fn is_word(scalar: &Scalar) -> bool {
    matches!(scalar.class, Class::Signed | Class::Unsigned) && scalar.size <= 8
}

/// Avoids what cannot be given a value.
fn adjust(ty: &mut CType) {
    let is_half = |ty: &CType| matches!(ty, CType::Scalar(it) if matches!(it.class, Class::Float(Binary16) | Class::Complex(Binary16)));
    match ty {
        CType::Array(inner, _) | CType::Realigned { ty: inner, .. } => adjust(inner),
        CType::Record(record) => {
            // gcc 12 initializes a constant's big-endian `_Float16` to 0.
            record.big_endian &= !record.members.iter().any(|member| member.ty.contains(&is_half));
            for member in &mut record.members {
                adjust(&mut member.ty);
                // A union's value names the member that it holds.
                if let (CType::Record(inner), None, true) =
                    (&member.ty, &member.name, record.is_union && member.ty.weight() == 0)
                {
                    member.name = Some(format!("m{}", inner.tag));
                }
            }
        }
        _ => {}
    }
}
