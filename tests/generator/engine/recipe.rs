//! What the cases of a run are drawn from.

use sigcall::{Convention, Target};

use crate::common::model::{CType, Class, Features};

#[derive(Clone)]
pub struct Recipe {
    pub features: Features,
    pub convention: Convention,
    /// Whether there may be strings, references, byte orders and groups.
    pub modifiers: bool,
    /// No type is drawn that has such a part.
    pub avoids: fn(&CType) -> bool,
}

impl Recipe {
    pub fn new(features: Features, convention: Convention) -> Self {
        Self { features, convention, modifiers: true, avoids: |_| false }
    }

    /// The recipe of one seed. If it may have what only C can spell, every fourth seed does.
    pub fn of_seed(&self, seed: u64) -> Self {
        let c_only = self.features.c_only && seed % 4 == 3;
        Self { features: Features { c_only, ..self.features.clone() }, ..self.clone() }
    }

    /// All that gcc has.
    pub fn for_gcc(convention: Convention) -> Self {
        Self::new(Features { c_only: true, ..Features::gcc(Target::HOST) }, convention)
    }

    /// What clang on Linux passes as gcc does. Where they disagree we follow gcc; docs/targets.md has the list.
    pub fn for_clang(convention: Convention) -> Self {
        let mut features = Features { int128: false, flexible: false, padding: false, ..Features::clang(Target::HOST) };
        if convention == Convention::Win64 {
            features = Features { empty: false, long_double: false, vector_sizes: &[16], ..features };
        }
        Self { avoids: is_disputed, ..Self::new(features, convention) }
    }
}

fn is_disputed(ty: &CType) -> bool {
    match ty {
        CType::Array(_, Some(0)) => true,
        CType::Vector { lane, lanes, .. } => *lanes == 1 && matches!(lane.class, Class::Float(_)),
        CType::Record(record) => record.members.iter().any(|member| {
            let may_be_misaligned =
                (record.packed || record.pack.is_some()) && member.ty.contains(&|it| matches!(it, CType::Record(_)));
            may_be_misaligned || (member.width.is_some() && member.align.is_some())
        }),
        _ => false,
    }
}
