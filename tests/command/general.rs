//! What every subcommand shares, `explain`, and the manual.

use std::io::Read;
use std::process::Stdio;

use crate::command::{run, sigcall};

/// The manual shows what x86-64 Linux gives.
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[test]
fn the_manual_shows_what_the_command_prints() {
    crate::command::check_manual(|block| !crate::command::needs_more(block));
}

#[test]
fn an_error_has_a_caret_and_a_hint_and_no_colour_in_a_pipe() {
    let ran = run(&["explain", "Ii Isl->"]);
    assert_eq!(
        ran.errors,
        "error: `l` conflicts with `s`\n |\n | Ii Isl->\n |      ^\n |\n = hint: keep one of them\n"
    );
    assert_eq!(ran.status, Some(2));
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let mut command = sigcall();
    let mut child =
        command.args(["decode", "Ii", "/dev/zero"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_full_disk_is_a_failure() {
    let output =
        sigcall().args(["explain", "->"]).stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn help_has_examples_and_completions_know_the_options() {
    for subcommand in ["explain", "decode", "encode"] {
        assert!(run(&[subcommand, "--help"]).text().contains(&format!(" sigcall {subcommand} '")));
    }
    assert!(run(&["call", "--help"]).text().contains("sigcall call m pow 'Nd Nd->Nd' 2 10"));
    assert!(run(&["completions", "bash"]).text().contains("--builder"));
    run(&["frobnicate"]).failed(2, "frobnicate");
}

#[test]
fn explain_follows_the_target() {
    let explain = |target| run(&["explain", "--target", target, "S ... Nf->Ii"]).text();
    assert!(explain("x86_64-linux").contains("argument 2  xmm0  Nf as Nd"));
    assert!(explain("aarch64-linux").contains("argument 2  v0"));
    assert!(explain("aarch64-apple").contains("argument 2  stack+0"));
    assert!(explain("x86_64-windows").contains("rdx"));
    run(&["explain", "--target", "vax", "->"]).failed(2, "unknown target");
}
