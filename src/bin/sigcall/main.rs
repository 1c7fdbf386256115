//! The `sigcall` command.

fn main() {}
