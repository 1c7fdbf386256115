//! The examples in the manual that need zlib, SQLite or clang.

#[path = "../common/command.rs"]
mod command;

#[test]
fn the_manual_shows_what_the_command_prints() {
    command::check_manual(command::needs_more);
}
