use fastrand::Rng;
use sigcall::{Scope, Target};

use crate::scope;

const SCALARS: &str = "I Ic Is Ii Il Ill I3 I4u I5n I6uv I7 Ib Iw Ip If Ipn Ic+ I[16] N Nf Nld N4 N7z Fn S Scm Scu Spm3 \
    Spu6n Sb Sw Scmw4 S{8} S{3}s Sp4w5{2} Scm{free=f} P Pi Pz Pj Pu Ii{3,5} I3n+{a:1,_:2,0} Ib{1} $node $size $sqlite3";

fn element(rng: &mut Rng, depth: usize) -> String {
    let list = |rng: &mut Rng, separator| {
        let named = |rng: &mut Rng, index| if rng.bool() { format!("m{depth}{index}:") } else { String::new() };
        (0..rng.usize(..4))
            .map(|index| named(rng, index) + &element(rng, depth - 1))
            .collect::<Vec<_>>()
            .join(separator)
    };
    let body = match rng.usize(..if depth == 0 { 1 } else { 12 }) {
        1 => format!("({})", list(rng, " ")),
        2 => format!("({} |){}", list(rng, " | "), rng.choice(["", "!", "!2"]).unwrap()),
        3 => format!("[{}{}]", element(rng, depth - 1), rng.choice([";3", ";0", ";?", ""]).unwrap()),
        4 => format!("*{}", element(rng, depth - 1)),
        5 => format!("*({} {}->{})", list(rng, ","), rng.choice(["", "...", "... Nf"]).unwrap(), element(rng, 0)),
        6 => format!("<{};4>", element(rng, 0)),
        _ => rng.choice(SCALARS.split_whitespace().collect::<Vec<_>>()).unwrap().into(),
    };
    body + ["r", ".r", ".o", "@16", ".@32", "@1", ".r@16"].get(rng.usize(..24)).unwrap_or(&"")
}

/// Gives how many of the two readings of `text` are valid.
fn check(scope: &Scope, text: &str) -> usize {
    let layout = scope.parse_type(text).map(|ty| {
        assert_eq!(scope.parse_type(&ty.to_string()).ok().as_ref(), Some(&ty), "{text} printed as {ty}");
    });
    let call = scope.parse_signature(text).map(|call| {
        assert_eq!(scope.parse_signature(&call.to_string()).ok().as_ref(), Some(&call), "{text} printed as {call}");
    });
    for error in [&layout, &call].into_iter().filter_map(|outcome| outcome.as_ref().err()) {
        assert!(error.span().is_some_and(|span| span.end <= text.len()), "{text}: {error}");
    }
    usize::from(layout.is_ok()) + usize::from(call.is_ok())
}

#[test]
fn what_parses_prints_as_text_that_parses_to_the_same() {
    let (mut rng, mut valid) = (Rng::with_seed(1), 0);
    for scope in Target::ALL.map(scope) {
        for _ in 0..2000 {
            let [a, b] = [(); 2].map(|()| element(&mut rng, 3));
            valid += check(&scope, &a) + check(&scope, &format!("{a} x:{b}")) + check(&scope, &format!("{a}->{b}"));
        }
    }
    assert!(valid > 8000, "only {valid} were valid");
}

#[test]
fn damaged_text_is_refused_with_a_span_or_still_prints() {
    let (mut rng, scope) = (Rng::with_seed(2), scope(Target::HOST));
    let noise: Vec<char> = "()[]<>{}*$.:;,|!@%&+-#?=_ 0349rolué\n\0".chars().collect();
    for _ in 0..10_000 {
        let mut text: Vec<char> = (element(&mut rng, 2) + rng.choice(["", "->", "->Ii"]).unwrap()).chars().collect();
        let at = rng.usize(..text.len());
        text.splice(at..at + rng.usize(..2), rng.choice(&noise).copied().filter(|_| rng.bool()));
        check(&scope, &String::from_iter(text));
    }
}
