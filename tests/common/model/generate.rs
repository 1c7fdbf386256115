//! Draws types at random, most often the small ones that travel in registers.

use fastrand::Rng;
use sigcall::Target;
use sigcall::types::FloatFormat::{self, Binary16, Binary32, Binary64, Binary128, X87};

use super::{CType, Class, Member, Record, Scalar};

/// What may be drawn. Start from [`gcc`](Self::gcc) or [`clang`](Self::clang) and turn things off.
#[derive(Clone, Debug)]
pub struct Features {
    pub target: Target,
    pub int128: bool,
    pub float16: bool,
    pub float128: bool,
    pub long_double: bool,
    pub complex: bool,
    /// The sizes of vectors, in bytes. None are drawn if it is empty.
    pub vector_sizes: &'static [usize],
    pub unions: bool,
    pub bitfields: bool,
    /// Unnamed bitfields, of width 0 too.
    pub padding: bool,
    /// The `packed` attribute and `#pragma pack`.
    pub packing: bool,
    /// The most that `aligned` asks for. It is never used if this is 0.
    pub max_align: usize,
    /// Empty structs and arrays of length 0.
    pub empty: bool,
    /// A flexible array at the end of the outermost struct.
    pub flexible: bool,
    /// Unnamed struct and union members.
    pub transparent: bool,
    /// Big-endian structs, which only gcc has.
    pub big_endian: bool,
    /// What has no signature: aligned typedefs, packed members, and both kinds of packing at once.
    pub c_only: bool,
    /// `ms_struct`, which has no signature either.
    pub ms_struct: bool,
}

impl Features {
    /// All that gcc has on `target`, a signature can spell, and a call can pass.
    pub fn gcc(target: Target) -> Self {
        Self {
            target,
            int128: true,
            float16: true,
            float128: true,
            long_double: true,
            complex: true,
            vector_sizes: &[2, 4, 8, 8, 8, 16, 16, 16],
            unions: true,
            bitfields: true,
            padding: true,
            packing: true,
            max_align: 64,
            empty: true,
            flexible: true,
            transparent: true,
            big_endian: true,
            c_only: false,
            ms_struct: false,
        }
    }

    /// The same for clang 14.
    pub fn clang(target: Target) -> Self {
        let float16 = matches!(target, Target::Aarch64Linux | Target::Aarch64Apple);
        Self { float16, float128: false, big_endian: false, ..Self::gcc(target) }
    }

    fn integers(&self) -> Vec<Scalar> {
        let long = if self.target == Target::X86_64Windows { 4 } else { 8 };
        let pairs = [
            ("I3", "signed char", "I3u", "unsigned char", 1),
            ("Is", "short", "Isu", "unsigned short", 2),
            ("I4", "short", "I4u", "unsigned short", 2),
            ("Ii", "int", "Iiu", "unsigned", 4),
            ("I5", "int", "I5u", "unsigned", 4),
            ("Il", "long", "Ilu", "unsigned long", long),
            ("Ill", "long long", "I6u", "unsigned long long", 8),
            ("I7", "__int128", "I7u", "unsigned __int128", 16),
        ];
        let both = |(signed, signed_c, unsigned, unsigned_c, size)| {
            [scalar(signed, signed_c, Class::Signed, size), scalar(unsigned, unsigned_c, Class::Unsigned, size)]
        };
        let all = pairs.into_iter().flat_map(both).chain([scalar("Ib", "_Bool", Class::Bool, 1)]);
        all.filter(|integer| self.int128 || integer.size < 16).collect()
    }

    /// Integers and pointers that cannot be bitfields or lanes.
    fn other_words(&self) -> Vec<Scalar> {
        let sign = |signed| if signed { Class::Signed } else { Class::Unsigned };
        let windows = self.target == Target::X86_64Windows;
        let signed_char = self.target != Target::Aarch64Linux;
        vec![
            scalar("Ic", "char", sign(signed_char), 1),
            scalar("Iw", "__WCHAR_TYPE__", sign(signed_char && !windows), if windows { 2 } else { 4 }),
            scalar("Iu", "__SIZE_TYPE__", Class::Unsigned, 8),
            scalar("Ip", "void *", Class::Pointer, 8),
            scalar("*Nd", "double *", Class::Pointer, 8),
        ]
    }

    fn floats(&self) -> Vec<Scalar> {
        let long_double = match self.target {
            Target::X86_64Linux => X87,
            Target::Aarch64Linux => Binary128,
            _ => Binary64,
        };
        let kinds = [
            (true, "Nf", "float", "Nfz", "_Complex float", Binary32),
            (true, "Nd", "double", "Ndz", "_Complex double", Binary64),
            (self.float16, "N4", "_Float16", "N4z", "_Complex _Float16", Binary16),
            (self.long_double, "Nld", "long double", "Nldz", "_Complex long double", long_double),
            (self.float128, "N7", "_Float128", "N7z", "_Complex _Float128", Binary128),
        ];
        let mut floats = Vec::new();
        for (_, real, real_c, complex, complex_c, format) in kinds.into_iter().filter(|kind| kind.0) {
            let copies = if matches!(real, "Nf" | "Nd") { 8 } else { 2 };
            floats.extend(vec![scalar(real, real_c, Class::Float(format), format.size()); copies]);
            floats.extend(self.complex.then(|| scalar(complex, complex_c, Class::Complex(format), 2 * format.size())));
        }
        floats
    }
}

fn scalar(signature: &'static str, c_name: &'static str, class: Class, size: usize) -> Scalar {
    Scalar { signature, c_name, class, size }
}

/// Which leaves one aggregate draws from.
#[derive(Clone, Copy)]
enum Palette {
    Mixed,
    Floats,
    Bitfields,
    /// One format, as AArch64's homogeneous aggregates have.
    Only(FloatFormat),
    /// Vectors of one size, likewise.
    Vectors(usize),
}

/// A seeded source of types.
pub struct Generator {
    pub rng: Rng,
    pub features: Features,
    integers: Vec<Scalar>,
    words: Vec<Scalar>,
    floats: Vec<Scalar>,
    names: usize,
}

impl Generator {
    pub fn new(seed: u64, features: Features) -> Self {
        let (integers, floats) = (features.integers(), features.floats());
        let words = [integers.clone(), features.other_words()].concat();
        Self { rng: Rng::with_seed(seed), features, integers, words, floats, names: 0 }
    }

    /// A scalar, a vector, a struct or a union. Never an array, which C cannot pass.
    pub fn any(&mut self) -> CType {
        if self.rng.bool() { self.scalar() } else { self.aggregate() }
    }

    /// An integer, a pointer, or a real or complex number.
    pub fn scalar(&mut self) -> CType {
        self.leaf(Palette::Mixed, 32)
    }

    /// A struct or union, or now and then a vector.
    pub fn aggregate(&mut self) -> CType {
        let vector = if self.percent(8) { self.vector(usize::MAX) } else { None };
        vector.unwrap_or_else(|| self.record())
    }

    /// A struct or union.
    pub fn record(&mut self) -> CType {
        let (palette, budget) = match self.rng.u8(..20) {
            0..=6 => (Palette::Mixed, self.rng.usize(1..=16)),
            7..=9 => (Palette::Floats, self.rng.usize(4..=20)),
            10..=12 => {
                let index = self.rng.usize(..self.floats.len());
                let (Class::Float(format) | Class::Complex(format)) = self.floats[index].class else { unreachable!() };
                (Palette::Only(format), format.size() * self.rng.usize(1..=5))
            }
            13 if !self.features.vector_sizes.is_empty() => {
                let size = *self.rng.choice(self.features.vector_sizes).unwrap();
                (Palette::Vectors(size), size * self.rng.usize(1..=5))
            }
            14..=16 => (Palette::Bitfields, self.rng.usize(1..=24)),
            _ => (Palette::Mixed, self.rng.usize(17..=96)),
        };
        let mut record = self.record_within(palette, budget, 0);
        let has_name = record.members.iter().any(|member| member.name.is_some());
        if self.features.flexible && has_name && !record.is_union && !record.big_endian && self.percent(4) {
            let ty = CType::Array(Box::new(self.leaf(palette, 16)), None);
            record.members.push(self.plain_member(ty));
        }
        CType::Record(record)
    }

    fn percent(&mut self, chance: u8) -> bool {
        self.rng.u8(..100) < chance
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn alignment(&mut self, chance: u8) -> Option<usize> {
        let most = self.features.max_align.checked_ilog2()?;
        let most = if self.percent(75) { most.min(4) } else { most };
        self.percent(chance).then(|| 1 << self.rng.u32(..=most))
    }

    fn leaf(&mut self, palette: Palette, budget: usize) -> CType {
        let floats = matches!(palette, Palette::Floats | Palette::Only(_)) || self.percent(45);
        let suits = |scalar: &&Scalar| match (palette, scalar.class) {
            (Palette::Only(only), Class::Float(format)) => format == only,
            (Palette::Only(only), Class::Complex(format)) => format == only && scalar.size <= budget,
            _ => scalar.size <= budget.max(if floats { 4 } else { 1 }),
        };
        let choices: Vec<_> = if floats { &self.floats } else { &self.words }.iter().filter(suits).collect();
        CType::Scalar(*self.rng.choice(choices).unwrap())
    }

    fn vector(&mut self, budget: usize) -> Option<CType> {
        let size = *self.rng.choice(self.features.vector_sizes).filter(|size| **size <= budget)?;
        Some(self.vector_of(size))
    }

    fn vector_of(&mut self, size: usize) -> CType {
        let is_lane = |lane: &&Scalar| {
            matches!(lane.class, Class::Signed | Class::Unsigned | Class::Float(_))
                && lane.size <= size.min(8)
                && lane.signature != "Nld"
        };
        let lanes: Vec<_> = self.integers.iter().chain(&self.floats).filter(is_lane).collect();
        let lane = *self.rng.choice(lanes).unwrap();
        CType::Vector { name: self.name("v"), lane, lanes: size / lane.size }
    }

    fn record_within(&mut self, palette: Palette, budget: usize, depth: usize) -> Record {
        let mut record = Record { tag: self.name("t"), align: self.alignment(8), ..Record::default() };
        record.packed = self.features.packing && self.percent(10);
        if self.features.packing && (self.features.c_only || !record.packed) && self.percent(10) {
            record.pack = Some(1 << self.rng.u8(..=4));
        }
        record.microsoft = self.features.ms_struct && self.percent(70);
        if self.features.empty && self.percent(if depth == 0 { 2 } else { 12 }) {
            return record;
        }
        record.is_union = self.features.unions && self.percent(18);
        let (mut left, most) = (budget, if record.is_union { self.rng.usize(1..=3) } else { 10 });
        while (left > 0 && record.members.len() < most) || record.elements().next().is_none() {
            let member = self.member(palette, left.max(1), depth, &record);
            if !record.is_union {
                left = left.saturating_sub(member.weight());
            }
            record.members.push(member);
        }
        record.big_endian = self.features.big_endian && self.percent(6) && record.members.iter().all(can_be_swapped);
        record
    }

    fn plain_member(&mut self, ty: CType) -> Member {
        Member { name: Some(self.name("m")), ty, width: None, align: None, packed: false }
    }

    fn member(&mut self, palette: Palette, budget: usize, depth: usize, parent: &Record) -> Member {
        let chance = match palette {
            Palette::Bitfields => 75,
            Palette::Mixed => 10,
            _ => 2,
        };
        let mut member = if self.features.bitfields && self.percent(chance) {
            self.bitfield(budget)
        } else {
            let ty = self.member_type(palette, budget, depth);
            self.plain_member(ty)
        };
        if let CType::Record(inner) = &member.ty {
            // A pragma would reach into a definition written in place.
            let apart = parent.pack.is_none() && inner.pack.is_none();
            if self.features.transparent && apart && self.percent(25) {
                return Member { name: None, ..member };
            }
        }
        // After `)`, `@` belongs to the type.
        if self.features.c_only || !matches!(member.ty, CType::Record(_)) {
            member.align = self.alignment(5);
        }
        if self.features.c_only {
            member.packed = self.features.packing && self.percent(6);
            if let Some(align) = self.alignment(8) {
                member.ty = CType::Realigned { name: self.name("a"), ty: Box::new(member.ty), align };
            }
        }
        member
    }

    fn bitfield(&mut self, budget: usize) -> Member {
        let base = *self.rng.choice(&self.integers).unwrap();
        let room = if base.class == Class::Bool { 1 } else { base.size * 8 };
        let width = match self.rng.u8(..10) {
            0 => room.min(8 << self.rng.u8(..5)),
            1..=4 => self.rng.usize(1..=room.min(budget * 8)),
            _ => self.rng.usize(1..=room.min(9)),
        };
        let member = Member { width: Some(width), ..self.plain_member(CType::Scalar(base)) };
        match self.rng.u8(..10) {
            0 if self.features.padding => Member { name: None, width: Some(0), ..member },
            1 if self.features.padding => Member { name: None, ..member },
            _ => member,
        }
    }

    fn member_type(&mut self, palette: Palette, budget: usize, depth: usize) -> CType {
        // A stray leaf now and then spoils a homogeneous aggregate.
        let palette = if self.percent(3) { Palette::Mixed } else { palette };
        match (self.rng.u8(..100), palette) {
            (0..=17, _) if depth < 3 => {
                let share = self.rng.usize(1..=budget);
                CType::Record(self.record_within(palette, share, depth + 1))
            }
            (18..=31, _) if depth < 3 => {
                let element = self.member_type(palette, budget.div_ceil(2), depth + 1);
                let most = (budget / element.weight().max(1)).clamp(1, 5);
                let length = if self.features.empty && self.percent(6) { 0 } else { self.rng.usize(1..=most) };
                CType::Array(Box::new(element), Some(length))
            }
            (_, Palette::Vectors(size)) => self.vector_of(size),
            (32..=39, Palette::Mixed | Palette::Floats) => {
                self.vector(budget).unwrap_or_else(|| self.leaf(palette, budget))
            }
            _ => self.leaf(palette, budget),
        }
    }
}

/// gcc cannot reverse the x87's format, and leaves the order of pointers and vectors alone.
fn can_be_swapped(member: &Member) -> bool {
    let is_awkward = |ty: &CType| match ty {
        CType::Scalar(scalar) => matches!(scalar.class, Class::Float(X87) | Class::Complex(X87) | Class::Pointer),
        CType::Vector { .. } | CType::Realigned { .. } => true,
        _ => false,
    };
    (member.name.is_some() || member.is_padding()) && !member.ty.contains(&is_awkward)
}
