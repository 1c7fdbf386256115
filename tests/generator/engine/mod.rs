//! Random C functions, with the C compiler as the judge of every way that we call them or stand in for them.
#![allow(dead_code)]

pub mod batch;
mod callbacks;
pub mod calls;
pub mod case;
mod crash;
mod frame;
mod leaves;
mod lists;
pub mod oracle;
pub mod recipe;
pub mod source;
pub mod trial;
mod values;

use case::Case;

/// All that is needed to understand and repeat a failure.
pub fn report(case: &Case, problem: &str) -> String {
    let (seed, signature, c) = (case.seed, case.signature(), source::program(std::slice::from_ref(case)));
    format!("{c}\nseed {seed}: {signature}\n{problem}\n")
}

/// The seeds of a run: `GENERATOR_COUNT` of them, or `count`, from `GENERATOR_SEED` or 0.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().expect(name));
    let first = setting("GENERATOR_SEED", 0);
    first..first + setting("GENERATOR_COUNT", count)
}
