//! The exact plans of each convention. Nothing is called, so every target is tested on any host.
//!
//! The expected places are those in the assembly of gcc 12 and clang 14.

mod aapcs64;
mod limits;
mod sysv64;
mod win64;

use sigcall::abi::{Plan, Shape};
use sigcall::{Result, Scope, Signature, Target};

fn plan_of(signature: &Signature) -> Result<Plan> {
    Plan::new(&Shape::new(signature)?)
}

fn plan(target: Target, text: &str) -> Result<Plan> {
    plan_of(&Scope::for_target(target).parse_signature(text).unwrap_or_else(|error| panic!("{text}: {error}")))
}

/// Checks that each signature has the routes beside it. `skipped` arguments come first and are not shown.
#[track_caller]
fn assert_routes(target: Target, skipped: &str, table: &[(&str, &str)]) {
    let first = skipped.split_whitespace().filter(|word| !word.starts_with('%')).count();
    for (text, expected) in table {
        let signature = Scope::for_target(target).parse_signature(&format!("{skipped} {text}")).unwrap();
        let plan = plan_of(&signature).unwrap();
        let routes: Vec<_> =
            (first..signature.params().len()).map(|index| plan.argument_route(index).to_string()).collect();
        assert_eq!(format!("{} -> {}", routes.join(", "), plan.result_route()), *expected, "{skipped} {text}");
    }
}
