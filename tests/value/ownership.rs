//! Who frees which string, on every path.

use sigcall::{Library, Scope, Value};

use crate::{assert_fails, call, call_libc, library};

/// An allocator of its own, which `free` would choke on and which aborts on a second release.
const COUNTED: &str = r#"
#include <stdlib.h>
#include <string.h>
static char pool[60000][8];
static int made, live;
int live_names(void) { return live; }
char *make_name(void) { char *p = pool[made++]; p[0] = 1; live++; return strcpy(p + 1, "abc"); }
void drop_name(char *p) { if (p[-1] != 1) abort(); p[-1] = 0; live--; }
struct pair { char *a, *b; };
struct pair twice(char **out) { char *p = *out = make_name(); return (struct pair){ p, p }; }
char *bad_count(unsigned char *text, char **out) { text[0] = 200; *out = make_name(); return make_name(); }
void fill(char *names[3]) { names[0] = make_name(); names[2] = make_name(); }
void replace(char **p) { free(*p); *p = make_name(); }
void leave(char **p) {}
struct node { char *name; struct node *next; };
struct node *ring(int n) { static struct node all[50000];
  for (int i = 0; i < n; i++) all[i] = (struct node){ make_name(), &all[(i + 1) % n] };
  return all; }
static char *kept;
void keep(char *s) { kept = s; }
char *give_back(void) { return kept; }
"#;

const NAME: &str = "Scm{free=drop_name}";

fn assert_none_live(c: &Library) {
    assert_eq!(call(c, "live_names", "->Ii", &[]).unwrap(), [Value::Int(0)]);
}

#[test]
fn each_managed_string_is_freed_once_by_its_function() {
    let c = library(COUNTED);
    let abc = || Value::from("abc");
    for _ in 0..100 {
        assert_eq!(call(&c, "make_name", &format!("->{NAME}"), &[]).unwrap(), [abc()]);
    }
    assert_eq!(call(&c, "twice", &format!("{NAME}o->({NAME} {NAME})"), &[]).unwrap(), [[abc(), abc()].into(), abc()]);
    assert_eq!(
        call(&c, "fill", &format!("[{NAME};?]o->"), &[3.into()]).unwrap()[1],
        [abc(), Value::Null, abc()].into()
    );
    assert_eq!(call(&c, "leave", &format!("{NAME}r->"), &["ours".into()]).unwrap()[1], "ours".into());
    assert_eq!(call(&c, "replace", &format!("{NAME}r->"), &["ours".into()]).unwrap()[1], abc());
    assert_none_live(&c);
}

#[test]
fn a_failed_read_still_frees_the_rest() {
    let c = library(COUNTED);
    assert_fails(call(&c, "bad_count", &format!("Sp3{{4}}o {NAME}o->{NAME}"), &[]), "count is 200");
    assert_none_live(&c);
}

#[test]
fn a_cycle_is_an_error_and_its_strings_are_freed() {
    let (c, mut scope) = (library(COUNTED), Scope::new());
    let tag = scope.declare_tag(sigcall::types::TagKind::Struct, "node".into());
    scope.define_tag(&tag, Ok(scope.parse_type(&format!("name:{NAME} next:$node.r")).unwrap())).unwrap();
    let ring = c.function("ring", scope.parse_signature("Ii->$node.r").unwrap()).unwrap();
    for length in [1, 50_000] {
        assert_fails(unsafe { ring.call(&[length.into()]) }, "cycle");
        assert_none_live(&c);
    }
}

#[test]
fn an_unmanaged_copy_outlives_the_call() {
    let c = library(COUNTED);
    call(&c, "keep", "Scu->", &["for C".into()]).unwrap();
    assert_eq!(call(&c, "give_back", "->Scu", &[]).unwrap(), [Value::from("for C")]);
    assert_eq!(call(&c, "give_back", "->Scm", &[]).unwrap(), [Value::from("for C")]);
}

#[test]
fn getline_frees_the_line_that_it_grew() {
    let text = format!("{}\nrest", "x".repeat(5000));
    let mut bytes = text.clone().into_bytes();
    let file =
        call_libc("fmemopen", "Sb Iu S->Ip", &[(&mut bytes).into(), text.len().into(), "r".into()]).unwrap().remove(0);
    let values = call_libc("getline", "Scmr Iur Ip->I", &["abc".into(), 4.into(), file.clone()]).unwrap();
    assert_eq!(values[..2], [5001.into(), Value::from(&text[..5001])]);
    call_libc("fclose", "Ip->Ii", &[file]).unwrap();
}

/// A leak of any one of these would take 100 MiB, far more than the other tests use meanwhile.
#[cfg(target_env = "gnu")]
#[test]
fn copies_are_freed_when_c_is_never_called() {
    let text = "x".repeat(1 << 20);
    let in_use = || {
        let info = unsafe { libc::mallinfo2() };
        info.uordblks + info.hblkhd
    };
    let before = in_use();
    for _ in 0..100 {
        let values = [text.as_str().into(), text.as_str().into(), text.as_str().into(), (text.as_str(), 0.5).into()];
        assert_fails(call_libc("abort", "Scu Scm Scmr (Scu Ii)->", &values), "argument 4");
        call_libc("strlen", "Scm Scmr [Scm;1]->Iu", &[values[0].clone(), values[0].clone(), [text.as_str()].into()])
            .unwrap();
    }
    assert!(in_use().saturating_sub(before) < 64 << 20);
}
