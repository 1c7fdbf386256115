use sigcall::types::{Member, Param, RecordBuilder, RecordKind};
use sigcall::{Convention, ErrorKind, Scope, Signature, Target};

use crate::{plan, plan_of};

#[test]
fn the_stack_limit_is_exact() {
    assert_eq!(plan(Target::X86_64Linux, "Ii ([Ic;262144])->").unwrap().stack_size, 256 << 10);
    assert_eq!(plan(Target::X86_64Linux, "([Ic;262144]) Nld->").unwrap_err().kind(), ErrorKind::Limit);
    for target in Target::ALL {
        assert_eq!(plan(target, "([Ic;262145])->").unwrap_err().kind(), ErrorKind::Limit, "{target}");
        assert_eq!(plan(target, "([Ic;1000000000000])->").unwrap_err().kind(), ErrorKind::Limit, "{target}");
    }
    assert_eq!(plan(Target::X86_64Linux, "%win64 ()@1048576->").unwrap_err().kind(), ErrorKind::Limit);
}

/// As trees, these types have 2^100 leaves.
#[test]
fn shared_parts_are_classified_once() {
    for target in Target::ALL {
        for (kind, leaf) in [(RecordKind::Union, "(Nf)"), (RecordKind::Union, "()"), (RecordKind::Struct, "(Ii{_:0})")]
        {
            let mut ty = Scope::for_target(target).parse_type(leaf).unwrap();
            if kind == RecordKind::Struct && ty.size() > 0 {
                continue;
            }
            for level in 0..100 {
                let members = ["a", "b"].map(|name| Member::new(Some(name.into()), ty.clone()).unwrap());
                ty = RecordBuilder::new(kind, target).tag(format!("t{level}").into()).members(members).build().unwrap();
            }
            for convention in target.conventions() {
                let params = vec![Param::new(None, ty.clone()).unwrap(); 1024];
                let signature = Signature::builder(target).convention(*convention).params(params).result(ty.clone());
                let plan = plan_of(&signature.build().unwrap()).unwrap();
                let travels = leaf == "(Nf)" || (*convention == Convention::Win64 && ty.size() > 0);
                assert_eq!(plan.result.len(), usize::from(travels), "{target} {leaf}");
            }
        }
    }
}
