//! For each signature in a file, has C's `caller_N` call a static callback, which passes all on to `callee_N`.

use sigcall::{Builder, Callback, Library, Result};

fn main() -> Result<()> {
    let [_, library, shapes] = &std::env::args().collect::<Vec<_>>()[..] else { panic!("give a library and a file") };
    let (library, mut right) = (unsafe { Library::open(library) }?, 0);
    for (index, signature) in std::fs::read_to_string(shapes).unwrap().lines().enumerate() {
        if let Err(declined) = Builder::static_thunks().check(&signature.parse()?) {
            assert!(declined.hint().is_none(), "{declined}");
            continue;
        }
        let callee = library.function(&format!("callee_{index}"), signature)?;
        let caller = library.function(&format!("caller_{index}"), "Ip Pu->Ii")?;
        if unsafe { caller.call(&[callee.address().into(), sigcall::Value::Null]) }? != 0.into() {
            // The compiler's own call loses a value, so it is no judge.
            continue;
        }
        let options = Callback::options().builder(Builder::static_thunks());
        let callback = options.raw(signature, move |frame| unsafe { callee.call_raw(frame.as_mut_ptr()) })?;
        let wrong = unsafe { caller.call(&[callback.address().into(), (&callback.userdata(())).into()]) }?;
        assert_eq!(wrong, 0.into(), "{signature}");
        right += 1;
    }
    println!("{right}");
    Ok(())
}
