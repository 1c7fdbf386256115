//! The random types themselves are sound C.

use std::fmt::Write;

use sigcall::Target;

use crate::common::SharedObject;
use crate::common::model::{Features, Generator};

#[test]
fn every_leaf_keeps_its_value_in_c() {
    let mut generator = Generator::new(1, Features::gcc(Target::HOST));
    let (mut source, mut body) = (String::new(), String::new());
    for index in 0..300 {
        let ty = generator.any();
        let leaves = ty.leaves(&ty.sample(&mut generator.rng));
        source += &ty.definitions();
        write!(body, "{{ static {};", ty.declare("x")).unwrap();
        body.extend(leaves.iter().map(|leaf| leaf.assign("x")));
        body.extend(leaves.iter().map(|leaf| format!("if (!{}) return {index};", leaf.equals("x"))));
        body += "}\n";
    }
    let object = SharedObject::compile_with(
        &mut crate::common::cc(),
        &format!("{source}int first_wrong(void) {{{body} return -1; }}"),
    );
    // SAFETY: the library has no constructors, and the function has this type.
    #[allow(unsafe_code)]
    let first_wrong = unsafe {
        let library = libloading::Library::new(object.path()).unwrap();
        library.get::<extern "C" fn() -> i32>(b"first_wrong").unwrap()()
    };
    assert_eq!(first_wrong, -1);
}
