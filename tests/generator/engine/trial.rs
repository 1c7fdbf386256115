//! Puts cases through every builder and every way, and keeps the count.

use std::collections::BTreeMap;
use std::ops::Range;
use std::process::Command;

use sigcall::abi::{Location, Move, Plan, Register, Shape};
use sigcall::{Builder, Convention, ErrorKind, Function, Result, Target};

use super::batch::{Batch, Subject};
use super::case::{Case, Recipe};
use super::oracle::Verdict;
use super::{calls, crash, report};

const BATCH: usize = 250;

#[derive(Default)]
pub struct Trial {
    counts: BTreeMap<String, usize>,
    failures: Vec<(Case, String)>,
}

/// Tries the case of each seed, and panics if any fails.
pub fn run(recipe: &Recipe, seeds: Range<u64>, compiler: impl Fn() -> Command) {
    let mut trial = Trial::default();
    for first in seeds.clone().step_by(BATCH) {
        let cases: Vec<_> = (first..seeds.end).take(BATCH).map(|seed| Case::draw(seed, recipe)).collect();
        Batch::compile(&cases, &mut compiler()).subjects().for_each(|subject| trial.every_way(&subject));
        if trial.failures.len() >= 20 {
            break;
        }
    }
    let judged = trial.count("signatures");
    trial.conclude();
    assert!(judged as u64 * 100 >= (seeds.end - seeds.start) * 95, "the compiler could judge only {judged} cases");
}

impl Trial {
    pub fn count(&self, what: &str) -> usize {
        self.counts.get(what).copied().unwrap_or(0)
    }

    fn note(&mut self, what: &str) {
        *self.counts.entry(what.into()).or_default() += 1;
    }

    pub fn attempt(&mut self, subject: &Subject, builder: &Builder, way: &str, work: impl FnOnce() -> Verdict) {
        let way = format!("{builder}: {way}");
        self.note(&way);
        if let Err(problem) = crash::explained(subject.case(), &way, work) {
            self.failures.push((subject.case().clone(), format!("{way}: {problem}")));
        }
    }

    /// What was prepared. It is a failure to decline for no documented reason, or to accept despite one.
    fn accepted<T>(&mut self, subject: &Subject, builder: &Builder, is_call: bool, prepared: Result<T>) -> Option<T> {
        let plan = Plan::new(&Shape::new(&subject.oracle.signature).unwrap()).unwrap();
        let name = builder.to_string();
        let reason = if name == "libffi" { libffi_reason(&plan, is_call) } else { None };
        match (prepared, reason) {
            (Ok(prepared), None) => return Some(prepared),
            (Err(error), _)
                if error.kind() == ErrorKind::Unsupported
                    && (name == "static" || reason.is_some_and(|reason| error.message().contains(reason))) =>
            {
                self.note(&format!("{name}: declined a {}", if is_call { "call" } else { "callback" }));
            }
            (Err(error), _) => self.failures.push((subject.case().clone(), format!("{name}: {error}"))),
            (Ok(_), Some(reason)) => self.failures.push((subject.case().clone(), format!("{name} ignored: {reason}"))),
        }
        None
    }

    pub fn every_way(&mut self, subject: &Subject) {
        if crash::explained(subject.case(), "the compiler's own call", || subject.own_call()).is_err() {
            return self.note("left out, since the compiler's own call loses a value");
        }
        self.note("signatures");
        for builder in Builder::available() {
            self.calls(subject, &builder);
        }
    }

    fn calls(&mut self, subject: &Subject, builder: &Builder) {
        let prepared = Function::from_address_with(subject.callee, &subject.oracle.signature, builder);
        let Some(function) = self.accepted(subject, builder, true, prepared) else { return };
        self.attempt(subject, builder, "raw call", || calls::raw(subject, &function));
        self.attempt(subject, builder, "checked call", || calls::checked(subject, &function, |_| true));
        if let Some(open) = subject.case().open_signature().filter(|_| builder.to_string() != "static") {
            self.attempt(subject, builder, "open variadic call", || {
                let function =
                    Function::from_address_with(subject.callee, open, builder).map_err(|it| it.to_string())?;
                calls::checked(subject, &function, |_| true)
            });
        }
    }

    /// Prints the counts, and panics if there were failures.
    pub fn conclude(self) {
        self.counts.iter().for_each(|(what, count)| println!("{count:>8} {what}"));
        let Some((case, problem)) = self.failures.iter().min_by_key(|(case, _)| case.signature().len()) else { return };
        let all: Vec<_> = self
            .failures
            .iter()
            .map(|(case, it)| format!("{} {:.100}", case.seed, it.lines().next().unwrap()))
            .collect();
        panic!("the shortest failure:\n{}\nall, by seed:\n{}", report(case, problem), all.join("\n"));
    }
}

/// The documented reason for libffi to decline `plan`, if there is one.
fn libffi_reason(plan: &Plan, is_call: bool) -> Option<&'static str> {
    let is_wide = |step: &Move| step.size == 16 && matches!(step.location, Location::Register(Register::Vector(_)));
    let wide_result = plan.result.iter().any(is_wide) && !(is_call && plan.convention == Convention::Win64);
    if Target::HOST != Target::Aarch64Linux && (wide_result || plan.arguments.iter().any(is_wide)) {
        return Some("all 16 bytes of a vector register");
    }
    (is_call && plan.convention == Convention::Sysv64 && plan.stack_align > 16).then_some("to more than 16 bytes")
}
