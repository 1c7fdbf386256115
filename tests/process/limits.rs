//! Input at each limit works, and input past it is refused, with 1 GiB of memory and 2 MiB of stack.

use sigcall::types::limits;
use sigcall::{Builder, Callback, ErrorKind, Function, Layout, Result, Scope, Signature, Target, Type, Value};

use crate::common::general_builders;

pub fn all() -> Vec<libtest_mimic::Trial> {
    crate::trials![
        signatures_past_a_limit_are_refused,
        c_past_a_limit_is_refused,
        sig_files_past_a_limit_are_refused,
        the_deepest_types_go_through_every_stage,
        the_widest_calls_go_through_every_stage,
        types_that_double_are_never_expanded,
        long_chains_go_through_every_stage,
        memory_that_cannot_be_had_is_an_error,
    ]
}

/// Runs `work` under the caps. qemu accepts the one on memory, but does not apply it.
fn confined(work: impl FnOnce() + Send + 'static) {
    // The cap on processor time is far above what any of this takes, and ends what would take years.
    for (resource, cap) in [(libc::RLIMIT_AS, 1 << 30), (libc::RLIMIT_CPU, 120)] {
        assert_eq!(unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: cap, rlim_max: cap }) }, 0);
    }
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, input: &str) {
    let Err(error) = outcome else { panic!("{input:.60} was taken") };
    let message = error.to_string();
    assert!(error.kind() == ErrorKind::Limit && message.len() < 2000, "{input:.60}: {message:.300}");
}

fn nested((open, close): (&str, &str), core: &str, levels: usize) -> String {
    [&open.repeat(levels), core, &close.repeat(levels)].concat()
}

/// `first`, and then a line for each number from 1 to `length`, which is given with the one before.
fn chain(first: &str, length: usize, link: impl Fn(usize, usize) -> String) -> String {
    (1..=length).fold(first.to_owned(), |text, n| text + "\n" + &link(n, n - 1))
}

const BRACKETS: [(&str, &str); 7] =
    [("(", ")"), ("(a:", ")"), ("(", "|)"), ("[", ";1]"), ("*", ""), ("*(", "->)"), ("*(->", ")")];

fn prepare(signature: impl sigcall::IntoSignature, builder: &Builder) -> Result<Function> {
    Function::from_address_with(libc::getpid as _, signature, builder)
}

fn signatures_past_a_limit() -> Vec<String> {
    let mut texts = vec![
        " ".repeat(limits::SIGNATURE_TEXT) + "Ii->",
        "I".repeat(limits::ARGUMENTS + 1) + "->",
        "I".repeat(limits::SIGNATURE_TEXT - 2) + "->",
        format!("*({}->)->", "I".repeat(limits::ARGUMENTS + 1)),
        "[[I3;4294967296];4294967296]->".into(),
        format!("([I3;{}] Ii)->", limits::TYPE_SIZE),
        format!("(Ii)@{}->", 2 * limits::ALIGNMENT),
    ];
    for levels in [limits::NESTING + 1, 100_000] {
        texts.extend(BRACKETS.map(|brackets| nested(brackets, "Ii", levels) + "->"));
    }
    texts
}

fn signatures_past_a_limit_are_refused() {
    confined(|| {
        signatures_past_a_limit().iter().for_each(|text| assert_refused(text.parse::<Signature>(), text));
        for count in [limits::ARGUMENTS + 2, limits::SIGNATURE_TEXT + 1] {
            assert_refused(Signature::from_parrot(&"i".repeat(count), Target::HOST), "a classic string");
        }
        for builder in general_builders() {
            for text in ["([I3;262400])->", "([I3;1000000000000])->", "->([I3;1000000000000])", "(I3)@268435456->"] {
                assert_refused(prepare(text, &builder), text);
                assert_refused(Callback::options().builder(builder.clone()).raw(text, |_| Ok(())), text);
            }
            let (open, extras) = (prepare("Ii ...->Ii", &builder).unwrap(), vec![Value::from(1); 100_000]);
            for count in [limits::ARGUMENTS + 1, extras.len()] {
                assert_refused(unsafe { open.call(&extras[..count]) }, "extra arguments");
                assert_refused(open.bind(&vec![Some(1.into()); count]), "bound extra arguments");
                assert_refused(sigcall::VaList::new(&extras[..count]), "a va_list");
            }
        }
    });
}

fn c_past_a_limit() -> Vec<String> {
    let deep = |start: &str, brackets, core: &str, end: &str| [start, &nested(brackets, core, 100_000), end].concat();
    vec![
        format!("int {};", "x".repeat(limits::C_WORD + 1)),
        format!("void f({}int);", "int, ".repeat(limits::ARGUMENTS)),
        "char x[1ull << 62][4];".into(),
        deep("int ", ("(", ")"), "x", ";"),
        deep("int ", ("*", ""), "x", ";"),
        deep("int x[", ("(", ")"), "1", "];"),
        deep("", ("struct {", "} a;"), "int a;", ""),
        chain("typedef int t0;", 200, |n, m| format!("typedef struct {{ t{m} a; }} t{n};")),
        chain("#define M0 1", 60, |n, m| format!("#define M{n} M{m} + M{m}")) + "\nint x[M60];",
    ]
}

fn c_past_a_limit_is_refused() {
    confined(|| {
        let too_long = [" ".repeat(limits::C_TEXT + 1), ";".repeat(limits::C_TOKENS + 1), ";".repeat(limits::C_TEXT)];
        for text in &too_long {
            assert_refused(Scope::new().declare_preprocessed(text), text);
        }
        for text in too_long.into_iter().take(1).chain(c_past_a_limit()) {
            assert_refused(Scope::new().declare(&text), &text);
        }
    });
}

fn sig_files_past_a_limit_are_refused() {
    confined(|| {
        let mut texts = vec![
            "\n".repeat(limits::SIG_FILE + 1),
            format!("const N = {}", nested(("(", ")"), "1", 100_000)),
            chain("type t0 = Ii", 200, |n, m| format!("type t{n} = [$t{m};1]")),
            chain("type t9000 = Ii", 9000, |n, m| format!("struct t{m} = (a:$t{n})")),
        ];
        texts.extend(signatures_past_a_limit().iter().skip(1).map(|text| format!("function f = {text}")));
        texts.extend(c_past_a_limit().iter().map(|text| format!("c {{\n{text}\n}}")));
        texts.iter().for_each(|text| assert_refused(Scope::new().load_sig(text), text));
        assert_refused(Scope::new().load_sig_file("/dev/zero"), "an endless file");
    });
}

/// Prints and reflects `ty`, and gives how many levels lie under it along its first parts.
fn describe(ty: &Type) -> usize {
    assert!([ty.to_string(), format!("{ty:?}"), ty.to_c("x")].iter().all(|text| text.len() < 64 << 20));
    let first_part = |whole: &sigcall::reflect::Reflection| whole.members().next().or_else(|| whole.element_type());
    std::iter::successors(Some(ty.reflect()), first_part).take(1000).count() - 1
}

/// Passes `values` through a call, a bound function and a callback, which gives back the last.
fn echo(signature: &Signature, values: &[Value]) -> Result<()> {
    for builder in general_builders() {
        let options = Callback::options().builder(builder);
        let callback = options.values(signature, |arguments| Ok(arguments[arguments.len() - 1].clone()))?;
        let bound = callback.bind(&Vec::from_iter(values.iter().cloned().map(Some)))?;
        for result in unsafe { [callback.function()?.call(values)?, bound.call(&[])?] } {
            assert!(Some(&result) == values.last());
        }
    }
    Ok(())
}

fn the_deepest_types_go_through_every_stage() {
    confined(|| {
        for brackets in BRACKETS {
            let text = format!("({})", nested(brackets, "Ii", limits::NESTING - 2));
            let layout: Layout = text.parse().unwrap();
            assert!(describe(layout.ty()) > 0);
            let bytes = vec![7; layout.size()];
            let value: Value = sigcall::value::read(layout.ty(), &bytes, 0).unwrap();
            assert!(!format!("{value:?}").is_empty());
            echo(&format!("{text}->{text}").parse().unwrap(), &[value]).unwrap();
            let mut scope = Scope::new();
            scope.load_sig(&format!("type t = {text}")).unwrap();
            Scope::new().load_sig(&scope.to_sig().unwrap()).unwrap();
        }
    });
}

fn the_widest_calls_go_through_every_stage() {
    confined(|| {
        let signature: Signature = ("Il".repeat(limits::ARGUMENTS) + "->Il").parse().unwrap();
        echo(&signature, &Vec::from_iter((0..limits::ARGUMENTS).map(Value::from))).unwrap();
        let (largest, bytes) = (format!("([I3u;{}])", limits::STACK_BYTES - 64), vec![7u8; limits::STACK_BYTES]);
        let value = sigcall::value::read(&largest.parse().unwrap(), &bytes, 0).unwrap();
        echo(&format!("{largest}->{largest}").parse().unwrap(), &[value]).unwrap();
        let longest: Type = "I".repeat(limits::SIGNATURE_TEXT).parse().unwrap();
        assert_eq!((describe(&longest), longest.reflect().members().len()), (1, limits::SIGNATURE_TEXT));
    });
}

fn types_that_double_are_never_expanded() {
    confined(|| {
        for (leaf, parts) in [("Ii", "(a:@ | b:@)"), ("()", "(a:@ b:@)"), ("Scm", "(a:@.r b:@.r)"), ("Ii", "*(@ @->)")]
        {
            let link = |n, m| format!("type t{n} = {}", parts.replace('@', &format!("$t{m}")));
            let text = chain(&format!("type t0 = {leaf}"), 60, link);
            let [scope, twin] = [(); 2].map(|()| {
                let mut scope = Scope::new();
                scope.load_sig(&text).unwrap();
                scope
            });
            assert!(scope.to_sig().unwrap().len() < 1 << 16);
            let ty = scope.parse_type("$t60").unwrap();
            assert!(describe(&ty) > 0);
            let read = sigcall::value::read::<Value>(&ty, &[0; 16], 0);
            assert!(read.is_ok() || read.is_err_and(|error| error.kind() == ErrorKind::Limit));
            for builder in general_builders() {
                let options = Callback::options().builder(builder.clone());
                let callbacks =
                    [&scope, &twin].map(|it| options.raw(it.parse_signature("$t60->").unwrap(), |_| Ok(())));
                let takes_one = prepare(scope.parse_signature("*($t60->)->Ii").unwrap(), &builder).unwrap();
                for callback in callbacks.map(Result::unwrap) {
                    unsafe { takes_one.call(&[(&callback).into()]) }.unwrap();
                    unsafe { callback.function().unwrap().call_raw([0u64; 8].as_mut_ptr().cast()) }.unwrap();
                }
            }
        }
    });
}

fn long_chains_go_through_every_stage() {
    confined(|| {
        const LENGTH: usize = 5000;
        for member in ["*@", "@.r", "*(*@->)"] {
            let link = |n, m| format!("struct t{m} = (next:{})", member.replace('@', &format!("$t{n}")));
            let text = chain(&format!("struct t{LENGTH} = (last:Scm)"), LENGTH, link);
            let (mut scope, mut twin) = (Scope::new(), Scope::new());
            scope.load_sig(&text).unwrap();
            twin.load_sig(&scope.to_sig().unwrap()).unwrap();
            assert!(describe(&scope.parse_type("$t0").unwrap()) > 0);
            let callback = Callback::raw(twin.parse_signature("$t0.r->").unwrap(), |_| Ok(())).unwrap();
            let function = prepare(scope.parse_signature("$t0 *($t0.r->)->Ii").unwrap(), &Builder::default()).unwrap();
            unsafe { function.call(&[Value::list([Value::Null]), callback.into()]) }.unwrap();
        }
    });
}

fn memory_that_cannot_be_had_is_an_error() {
    confined(|| {
        // No system has this much, whether or not it applies the cap.
        let huge = 1u64 << 60;
        assert_refused(Layout::new(format!("[I3;{huge}]").as_str()).unwrap().buffer(), "a buffer");
        for (text, values) in [
            (format!("[I3;{huge}]o->"), vec![]),
            ("[I3;?]o->".into(), vec![huge.into()]),
            (format!("S{{{huge}}}r->"), vec!["a".into()]),
            (format!("(a:I3 | b:[I3;{huge}])r->"), vec![Value::record([("a", 1)])]),
        ] {
            let function = prepare(text.as_str(), &Builder::default()).unwrap();
            assert_refused(unsafe { function.call_with_outputs::<1>(&values) }, &text);
        }
        assert_refused(sigcall::value::read::<Value>(&format!("[();{huge}]").parse().unwrap(), &[], 0), "empty parts");
    });
}
