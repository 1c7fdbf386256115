//! The operating system: the loader, `errno`, `fork` and executable memory.
#![allow(unsafe_code)]

pub mod errno;
pub mod fork;
mod library_names;
pub mod loader;

/// Ends the process with a message, where going on would be unsound.
#[cold]
pub fn fatal(message: &dyn std::fmt::Display) -> ! {
    warn(message);
    std::process::abort()
}

/// Writes a line to standard error. Unlike `eprintln!`, it cannot panic or be captured by a test.
#[cold]
pub fn warn(message: &dyn std::fmt::Display) {
    use std::io::Write;
    _ = writeln!(std::io::stderr(), "sigcall: {message}");
}
