//! `sigcall explain`: what a signature means to C, and how its call is made.

use std::io::Write;

use clap::Args;
use sigcall::abi::{Plan, Shape};
use sigcall::types::Kind;
use sigcall::{Builder, ErrorKind, Signature, Target};

use crate::declarations::{Targeted, parse_function};
use crate::failure::Outcome;

/// Show a signature's C prototype, where each argument travels, and which builders take it
#[derive(Args)]
#[command(after_help = "Examples:
  sigcall explain 'Ii (x:Nd y:Ii)->Nd'
  sigcall explain --target aarch64-apple 'S ... Ii Nd->Ii'")]
pub struct Explain {
    #[command(flatten)]
    declarations: Targeted,
    /// A signature, a C prototype, or the name of a declared function
    #[arg(value_name = "SIG", allow_hyphen_values = true)]
    signature: String,
}

impl Explain {
    pub fn run(self, out: &mut impl Write) -> Outcome {
        let scope = self.declarations.scope()?;
        let (name, signature) = match scope.get(&self.signature) {
            Some(_) => (self.signature.as_str().into(), scope.function(&self.signature)?.ty.clone()),
            None => {
                let function = parse_function(&scope, &self.signature)?;
                (function.name.unwrap_or_else(|| "f".into()), function.signature)
            }
        };
        let shape = Shape::new(&signature)?;
        // A host that has no plans still has builders to tell of.
        let plan = signature.convention().map(|_| Plan::new(&shape)).transpose()?;

        writeln!(out, "{};", signature.to_c(&name))?;
        if let Some(plan) = plan {
            writeln!(out, "\n{} on {}:", plan.convention, signature.target())?;
            write_plan(out, &shape, &plan)?;
        }
        writeln!(out, "\nBuilders:")?;
        write_builders(out, &signature)
    }
}

fn write_plan(out: &mut impl Write, shape: &Shape, plan: &Plan) -> Outcome {
    let signature = shape.signature();
    let mut rows: Vec<[String; 3]> = (signature.params().iter().zip(shape.arguments()).enumerate())
        .map(|(index, (param, slot))| {
            let label = param.name().map_or_else(|| format!("argument {}", index + 1), ToString::to_string);
            let seen = if slot.ty.is(param.ty()) { String::new() } else { format!(" as {}", slot.ty) };
            [label, plan.argument_route(index).to_string(), format!("{}{seen}", param.ty())]
        })
        .collect();
    if !matches!(signature.result().kind(), Kind::Void) {
        rows.push(["result".into(), plan.result_route().to_string(), signature.result().to_string()]);
    }
    let [label_width, route_width] =
        [0, 1].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0).min(40));
    for [label, route, ty] in &rows {
        writeln!(out, "  {label:label_width$}  {route:route_width$}  {ty}")?;
    }
    if rows.iter().any(|[_, route, _]| route.contains('&')) {
        writeln!(out, "  & marks the address of a copy, or of room for the result")?;
    }
    if let Some(count) = plan.vector_count {
        writeln!(out, "  al holds the count of vector registers: {count}")?;
    }
    Ok(writeln!(out, "  {} bytes of stack, aligned to {}", plan.stack_size, plan.stack_align)?)
}

fn write_builders(out: &mut impl Write, signature: &Signature) -> Outcome {
    if signature.target() != Target::HOST {
        return Ok(writeln!(out, "  none here, since they call only this machine's code")?);
    }
    for builder in Builder::available() {
        let name = builder.to_string();
        match builder.check(signature) {
            Ok(_) => writeln!(out, "  {name:6}  yes")?,
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                let reason = error.message().split_once(" declines: ").map_or(error.message(), |(_, reason)| reason);
                writeln!(out, "  {name:6}  no: {reason}")?;
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
