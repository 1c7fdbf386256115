//! Random records against the host's compiler.

use sigcall::Target;

use crate::common::cc;
use crate::common::model::Features;
use crate::oracle::{check_random_layouts, with_c_extensions};

#[test]
fn signatures_are_laid_out_as_cc_does() {
    check_random_layouts(&mut cc(), Features::gcc(Target::HOST), 1, 1000);
}

#[test]
fn aligned_typedefs_packed_members_and_long_vectors_are_too() {
    check_random_layouts(&mut cc(), with_c_extensions(Features::gcc(Target::HOST)), 2, 1000);
}

#[test]
fn ms_struct_is_too() {
    let features = Features { ms_struct: true, ..with_c_extensions(Features::gcc(Target::HOST)) };
    check_random_layouts(&mut cc(), features, 3, 1000);
}
