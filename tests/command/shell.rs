//! `sigcall shell`, from a pipe, a script and a terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Child;
use std::ptr::{null, null_mut};

use crate::command::{Ran, run, run_with, sigcall};
use crate::common::SharedObject;

fn shell(script: &str) -> Ran {
    run_with(&["shell"], script)
}

#[track_caller]
fn assert_prints(script: &str, lines: &[&str]) {
    assert_eq!(shell(script).text().lines().collect::<Vec<_>>(), lines);
}

const LIST: &str = "
    struct node { int n; unsigned flag : 3; const char *name; struct node *next; short pair[2]; };
    struct node *make(int n); int open_node(struct node **out); void twice(int *n); extern int counter;
    void greet(char *buffer, int size); int apply(int (*f)(int), int n); int (*adder(void))(int, int);";

#[test]
fn calls_share_handles_and_memory() {
    let c = SharedObject::compile(&format!(
        r#"#include <stdlib.h>
        #include <stdio.h>
        {LIST}
        int counter = 5;
        struct node *make(int n) {{ struct node *p = calloc(1, sizeof *p); *p = (struct node){{ n, 1, "node", n ? make(n - 1) : 0 }}; return p; }}
        int open_node(struct node **out) {{ *out = make(1); return counter; }}
        void twice(int *n) {{ *n *= 2; }}
        void greet(char *buffer, int size) {{ snprintf(buffer, size, "hello"); }}
        int apply(int (*f)(int), int n) {{ return f(n); }}
        static int add(int a, int b) {{ return a + b; }}
        int (*adder(void))(int, int) {{ return add; }}"#
    ));
    let start = format!("load '{}'\ncdef {}\n", c.path().display(), LIST.replace('\n', " "));
    let check = |script: &str, lines: &[&str]| assert_prints(&(start.clone() + script), lines);
    check("counter = 7\nopen_node(out list)\nlist.next.n\nlist.name\nlist.next.next", &["7", "0", "\"node\"", "null"]);
    check(
        "p = make(1)\np.flag = 7\np.next.pair[1] = -2\np.flag\np.next.pair\n(*p).n\np[0].n",
        &["7", "[0,-2]", "1", "1"],
    );
    check("p = make(3)\ntwice(&p.n)\ntwice(ref p.n)\np.n\nn = 4\ntwice(ref n)\nn\ntwice(ref 1)", &["12", "8", "2"]);
    check("n = new int\n*n = 21\ntwice(n)\nn\nsizeof int", &["42", "4"]);
    check("m = new struct node\nm.name = \"mine\"\nm.next = m\nm.next.next.name", &["\"mine\""]);
    check(
        "greet(out text[4], 4)\ntext\nb = new [Ic;9]\ngreet(b, 9)\nstring(b)\nstring(b, 2)",
        &["\"hel\"", "\"hello\"", "\"he\""],
    );
    check(
        "add = adder()\nadd(1, 2)\nplus5 = add(5, _)\nplus5(1)\napply(plus5, 2)\napply(abs, -3)",
        &["3", "6", "7", "3"],
    );
    shell(&(start.clone() + "make(0).next.n")).failed(2, "the pointer is NULL");
    shell(&(start.clone() + "p = make(0)\np.flag = 8")).failed(2, "8 does not fit");
    shell(&(start + "apply(pow, 1)")).failed(2, "expected a function");
}

#[test]
fn the_standard_builtins_are_there_from_the_start() {
    assert_prints(
        "pow(2, 10)\nsquare = pow(_, 2)\nsquare(1.5)\ndiv(17, 5).rem\nSEEK_CUR | SEEK_END",
        &["1024.0", "2.25", "2", "3"],
    );
    assert_prints("frexp(48)\nm = frexp(48, out e)\n[m, e]", &["0.75", "6", "[0.75,6]"]);
    assert_prints("x = frexp(48)", &["6"]);
    assert_prints("printf(\"%s %d %g\\n\", \"a#b\", 2, 0.5) # a comment", &["a#b 2 0.5", "10"]);
    assert_prints(
        "r = chdir(\"/no/such\")\nx = 1\nerrno",
        &[r#"{"errno":2,"name":"ENOENT","message":"No such file or directory"}"#],
    );
}

#[test]
fn declarations_hide_the_builtins_and_may_use_their_types() {
    assert_prints("function abs = Ii->Ib\nabs(1)", &["true"]);
    assert_prints("header time.h\nt = new struct tm\np = gmtime_r(ref 86400, t)\nt.tm_mday", &["86400", "2"]);
    assert_prints("function gmtime_r = Ilr $tm.o->\ngmtime_r(0, out t)\nt.tm_year", &["0", "70"]);
    assert_prints("type pair = (\n a:Ii\n b:Nld)\np = new $pair\n*p = {b: 0.1, \"a\": 1}\np", &[r#"{"a":1,"b":0.1}"#]);
}

#[test]
fn pointers_into_strings_stay_valid() {
    assert_prints(
        "header string.h\np = strchr(\"a/b\", 47)\nq = strtok(\"x y\", \" \")\nstrtok(null, \" \")\np\nq",
        &["\"y\"", "\"/b\"", "\"x\""],
    );
}

#[test]
fn a_script_stops_at_its_first_error_with_the_line() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}# start\r\nabs(-1)\r\n\r\npow(1,\r\n    nope)\r\nabs(-2)\r\n").unwrap();
    let path = file.path().to_str().unwrap();
    assert_eq!(run(&["shell", path]).failed(2, &format!("{path}:5:5")), b"1\n");
    for (script, status, words) in [
        ("\nload no-such-library", 1, "<stdin>:2"),
        ("abs(1, 2)", 2, "takes 1 argument, not 2"),
        ("abs(out x)", 2, "cannot write"),
        ("# a comment\rabs(1)\r", 2, "lone carriage return"),
        ("abs(1", 2, "expected `,` or `)`"),
        ("\"open", 2, "not closed"),
        ("null = 1", 2, "cannot be a variable"),
        ("function nowhere = ->\nnowhere()", 1, "no loaded library has `nowhere`"),
        ("x = new [Ii;2]\nx[2]", 2, "<stdin>:2"),
        (&"(".repeat(100_000), 2, "nests"),
        (&format!("1{}", "|1".repeat(100_000)), 2, "nests"),
        ("\n\nfunction abs = Ii->S\nabs(1)", 1, "<stdin>:4: the call of `abs` as `Ii->S` crashed with SIGSEGV"),
        ("*(8 as *Ii)", 1, "<stdin>:1: this statement crashed"),
    ] {
        shell(script).failed(status, words);
    }
    assert_prints("1\nquit\nnonsense(", &["1"]);
}

/// The shell on a pseudo-terminal.
struct Terminal {
    child: Child,
    keyboard: File,
}

impl Terminal {
    fn open(state: &Path) -> Self {
        let (mut ours, mut theirs, size) =
            (0, 0, libc::winsize { ws_row: 40, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 });
        assert_eq!(unsafe { libc::openpty(&mut ours, &mut theirs, null_mut(), null(), &size) }, 0);
        let (keyboard, theirs) = unsafe { (File::from_raw_fd(ours), OwnedFd::from_raw_fd(theirs)) };
        let mut command = sigcall();
        command.arg("shell").env("XDG_STATE_HOME", state).env("TERM", "xterm").env_remove("NO_COLOR");
        command.stdin(theirs.try_clone().unwrap()).stdout(theirs.try_clone().unwrap()).stderr(theirs);
        unsafe { command.pre_exec(|| Ok(_ = (libc::setsid(), libc::ioctl(0, libc::TIOCSCTTY, 0)))) };
        let mut terminal = Self { child: command.spawn().unwrap(), keyboard };
        terminal.expect("", &["sigcall> "]);
        terminal
    }

    /// Types `keys`, and waits until the screen has shown each of `wanted` in turn.
    #[track_caller]
    fn expect(&mut self, keys: &str, wanted: &[&str]) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        let mut shown = String::new();
        while wanted.iter().try_fold(&*shown, |rest, words| Some(rest.split_once(words)?.1)).is_none() {
            let mut waiting = libc::pollfd { fd: self.keyboard.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            assert_eq!(unsafe { libc::poll(&mut waiting, 1, 60_000) }, 1, "{wanted:?} is not in {shown:?}");
            let mut bytes = [0; 4096];
            let count = self.keyboard.read(&mut bytes).unwrap_or_else(|_| panic!("{wanted:?} is not in {shown:?}"));
            shown += &String::from_utf8_lossy(&bytes[..count]);
        }
    }

    #[track_caller]
    fn enter(&mut self, keys: &str, answer: &str) {
        self.expect(&format!("{keys}\r"), &["\r\n", answer, "sigcall> "]);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn the_prompt_completes_hints_survives_errors_and_remembers() {
    let state = tempfile::tempdir().unwrap();
    let mut terminal = Terminal::open(state.path());
    terminal.enter("t = new struct tm", "");
    terminal.enter("nope(1)", "\x1b[1m");
    terminal.enter("t.tm_ye\t = 99", "");
    terminal.enter("t.tm_year", "99");
    terminal.enter("help pow", "double pow(");
    terminal.expect("half typed\x03", &["\r\n", "sigcall> "]);
    terminal.expect("strle\t(", &["# size_t strlen("]);
    terminal.enter("\"seventeen letters\")", "17");
    terminal.expect("\x04", &["\r\n"]);
    assert!(terminal.child.wait().unwrap().success());
    Terminal::open(state.path()).enter("\x1b[A", "17");
}
