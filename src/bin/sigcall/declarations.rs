//! The one place where TYPE and SIG text, and the options that name things for it, become types.

use clap::Args;
use sigcall::{Result, Scope, Signature, Target, Type};

/// The options that bring names into scope. Flatten it into any subcommand that takes a TYPE or SIG.
#[derive(Args)]
pub struct Declarations {}

/// [`Declarations`], for a subcommand that can work for any target.
#[derive(Args)]
pub struct Targeted {
    /// The target: x86_64-linux, aarch64-linux, aarch64-apple or x86_64-windows [default: this machine]
    #[arg(long, value_name = "T")]
    target: Option<Target>,
    #[command(flatten)]
    declarations: Declarations,
}

impl Declarations {
    /// Everything that the options declare, laid out for `target`.
    pub fn scope(&self, target: Target) -> Result<Scope> {
        Ok(Scope::for_target(target))
    }
}

impl Targeted {
    /// Everything that the options declare.
    pub fn scope(&self) -> Result<Scope> {
        self.declarations.scope(self.target.unwrap_or_default())
    }
}

/// Reads a TYPE.
pub fn parse_type(scope: &Scope, text: &str) -> Result<Type> {
    scope.parse_type(text)?.complete()
}

/// Reads a SIG.
pub fn parse_signature(scope: &Scope, text: &str) -> Result<Signature> {
    scope.parse_signature(text)
}
