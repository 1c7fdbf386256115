//! Puts cases through every builder and every way, and keeps the count.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;
use std::process::Command;

use sigcall::abi::{Location, Move, Plan, Register, Shape};
use sigcall::types::Variadic;
use sigcall::{Builder, Convention, Error, ErrorKind, Function, Result, Target, Userdata};

use super::batch::{Batch, Subject};
use super::callbacks::{self, Closure};
use super::case::Case;
use super::oracle::Verdict;
use super::recipe::Recipe;
use super::{calls, crash, lists, report};
use crate::common::general_builders;

const BATCH: usize = 250;

/// The two reasons for which libffi is documented to decline.
const WIDE_REGISTER: &str = "all 16 bytes of a vector register";
const OVER_ALIGNED: &str = "to more than 16 bytes";

#[derive(Default)]
pub struct Trial {
    counts: BTreeMap<String, usize>,
    failures: Vec<(Case, String)>,
    /// What the next case passes for `Pu`.
    pub userdata: Option<Userdata<()>>,
}

/// Tries the case of each seed, and panics if any fails.
pub fn run(recipe: &Recipe, seeds: Range<u64>, compiler: impl Fn() -> Command) {
    let mut trial = Trial::default();
    for first in seeds.clone().step_by(BATCH) {
        let mut cases: Vec<_> = (first..seeds.end).take(BATCH).map(|seed| Case::draw(seed, recipe)).collect();
        while let Err(messages) = Batch::try_compile(&cases, compiler().env("LC_ALL", "C"))
            .map(|batch| batch.subjects().for_each(|subject| trial.every_way(&subject)))
        {
            cases.remove(crashes_compiler(&messages).unwrap_or_else(|| panic!("the compiler failed:\n{messages}")));
            trial.note("left out, since the compiler crashes on it");
        }
        eprintln!(
            "up to seed {}: {} judged, {} failures",
            seeds.end.min(first + BATCH as u64),
            trial.count("signatures"),
            trial.failures.len()
        );
        if trial.failures.len() >= 20 {
            break;
        }
    }
    let judged = trial.count("signatures");
    trial.conclude();
    assert!(judged as u64 * 100 >= (seeds.end - seeds.start) * 95, "the compiler could judge only {judged} cases");
}

/// The index of the case in which gcc met an internal error, as it does for a few on AArch64.
fn crashes_compiler(messages: &str) -> Option<usize> {
    let (before, _) = messages.split_once("internal compiler error")?;
    let (_, name) = before.rsplit_once("In function 'c")?;
    name.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

impl Trial {
    pub fn count(&self, what: &str) -> usize {
        self.counts.get(what).copied().unwrap_or(0)
    }

    fn note(&mut self, what: &str) {
        *self.counts.entry(what.into()).or_default() += 1;
    }

    pub fn attempt(&mut self, subject: &Subject, builder: impl Display, way: &str, work: impl FnOnce() -> Verdict) {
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
            (Err(error), _) if may_decline(builder, &error, reason.as_slice()) => {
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
            self.callbacks(subject, &builder);
        }
        if subject.case().fixed.is_some() {
            self.attempt(subject, "va_list", "built", || lists::built(subject));
            // C hands its list to a callback that has no `Pu`.
            if !general_builders().is_empty() {
                self.attempt(subject, "va_list", "read", || lists::read(subject));
            }
        }
    }

    fn calls(&mut self, subject: &Subject, builder: &Builder) {
        let prepared = Function::from_address_with(subject.callee, &subject.oracle.signature, builder);
        let Some(function) = self.accepted(subject, builder, true, prepared) else { return };
        self.attempt(subject, builder, "raw call", || calls::raw(subject, &function));
        self.attempt(subject, builder, "checked call", || calls::checked(subject, &function, |_| true));
        if let Some(open) = subject.case().open_signature().filter(|_| builder.to_string() != "static") {
            self.attempt(subject, builder, "open variadic call", || {
                let open = subject.case().scope().parse_signature(&open).unwrap();
                let function =
                    Function::from_address_with(subject.callee, open, builder).map_err(|it| it.to_string())?;
                calls::checked(subject, &function, |_| true)
            });
        }
        if let Some(placeholders) = &subject.case().placeholders {
            self.bound(subject, builder, &function, placeholders);
        }
    }

    fn bound(&mut self, subject: &Subject, builder: &Builder, function: &Function, placeholders: &[bool]) {
        let presets = subject.case().parameters.iter().zip(placeholders).flat_map(|(element, is_placeholder)| {
            element.arguments().into_iter().map(move |value| (!is_placeholder).then_some(value))
        });
        let bound = crash::explained(subject.case(), "bind", || function.bind(&presets.collect::<Vec<_>>()));
        let bound = match bound {
            Ok(bound) => bound,
            // The signature that is left has a plan of its own.
            Err(error) if may_decline(builder, &error, &[WIDE_REGISTER, OVER_ALIGNED]) => {
                return self.note(&format!("{builder}: declined to bind"));
            }
            Err(error) => return self.failures.push((subject.case().clone(), format!("{builder}: bind: {error}"))),
        };
        let with_placeholders = |problem| format!("{problem}\nplaceholders: {placeholders:?}");
        self.attempt(subject, builder, "bound, called from C", || {
            // SAFETY: it takes the placeholders.
            let returned = unsafe { subject.call_from_c(bound.address(), true) };
            subject.callee_was_right().and(returned).map_err(with_placeholders)
        });
        self.attempt(subject, builder, "bound, called from Rust", || {
            calls::checked(subject, &bound, |index| placeholders[index]).map_err(with_placeholders)
        });
    }

    fn callbacks(&mut self, subject: &Subject, builder: &Builder) {
        // A callback cannot tell the types of an open `...`.
        if subject.oracle.signature.variadic() == Variadic::Open {
            return;
        }
        let mut closures = [(Closure::Raw, "raw callback"), (Closure::Values, "callback of values")];
        // They take turns to be first, since userdata leads to only one static callback of a shape.
        closures.rotate_left(subject.case().seed as usize % 2);
        for (closure, way) in closures {
            let called = crash::explained(subject.case(), way, || {
                callbacks::called_from_c(subject, builder, closure, self.userdata.as_ref())
            });
            let Some(verdict) = self.accepted(subject, builder, false, called) else { return };
            self.attempt(subject, builder, way, || verdict);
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

/// The static builder knows only its list. libffi must give one of `reasons`, and the JIT takes everything.
fn may_decline(builder: &Builder, error: &Error, reasons: &[&str]) -> bool {
    let has_reason = reasons.iter().any(|reason| error.message().contains(reason));
    let name = builder.to_string();
    error.kind() == ErrorKind::Unsupported && (name == "static" || (name == "libffi" && has_reason))
}

/// The documented reason for libffi to decline `plan`, if there is one.
fn libffi_reason(plan: &Plan, is_call: bool) -> Option<&'static str> {
    let is_wide = |step: &Move| step.size == 16 && matches!(step.location, Location::Register(Register::Vector(_)));
    let wide_result = plan.result.iter().any(is_wide) && !(is_call && plan.convention == Convention::Win64);
    if Target::HOST != Target::Aarch64Linux && (wide_result || plan.arguments.iter().any(is_wide)) {
        return Some(WIDE_REGISTER);
    }
    (is_call && plan.convention == Convention::Sysv64 && plan.stack_align > 16).then_some(OVER_ALIGNED)
}
