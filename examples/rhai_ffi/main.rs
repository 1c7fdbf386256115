//! Gives the Rhai scripting language a whole FFI. docs/embedding.md lists what a script can do.
//!
//! `cargo run --example rhai_ffi --features rhai-example -- examples/rhai_ffi/sqlite.rhai`
//!
//! A script is as trusted as a C program: it vouches for every library, signature and address.
#![allow(unsafe_code)]

mod convert;

use std::any::TypeId;
use std::cell::RefCell;
use std::ffi::CStr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::{Rc, Weak};

use convert::{Object, Pointer, Script};
use rhai::{AST, Dynamic, Engine, EvalAltResult, FnPtr, INT};
use sigcall::types::Kind;
use sigcall::view::Path;
use sigcall::{Error, FromC, Function, Layout, Library, LocalCallback, Scope, Signature};

type Outcome<T> = Result<T, Box<EvalAltResult>>;

/// The most arguments that `invoke` takes, since Rhai has no variadic functions.
const MOST_ARGUMENTS: usize = 16;

struct Runtime {
    engine: Engine,
    program: AST,
}

/// Throws an error in the script. What a callback threw comes back out as it was.
fn throw(error: Error) -> Box<EvalAltResult> {
    error.take_thrown().unwrap_or_else(|| error.to_string().into())
}

/// Registers what needs the C declarations that the script has made.
fn register_declarations(engine: &mut Engine, runtime: Weak<Runtime>) {
    let shared = Rc::new(RefCell::new(Scope::new()));

    let scope = shared.clone();
    engine.register_fn("declare", move |text: &str| scope.borrow_mut().declare(text).map_err(throw));
    let scope = shared.clone();
    engine.register_fn("include", move |header: &str| scope.borrow_mut().include(header).map_err(throw));
    let scope = shared.clone();
    engine.register_fn("constant", move |expression: &str| constant(&scope.borrow(), expression).map_err(throw));

    // SAFETY: the script vouches for the library.
    engine.register_fn("open", |name: &str| unsafe { Library::open(name) }.map_err(throw));
    let scope = shared.clone();
    engine.register_indexer_get(move |library: &mut Library, name: &str| {
        library.declared(&scope.borrow(), name).map_err(throw)
    });
    let scope = shared.clone();
    engine.register_fn("function", move |library: &mut Library, name: &str, text: &str| {
        signature(&scope.borrow(), text).and_then(|signature| library.function(name, signature)).map_err(throw)
    });

    let scope = shared.clone();
    engine.register_fn("alloc", move |ty: &str| layout(&scope.borrow(), ty).and_then(Object::zeroed).map_err(throw));
    let scope = shared.clone();
    engine.register_fn("cast", move |address: Pointer, ty: &str| {
        layout(&scope.borrow(), ty).map(|layout| Object::at(address, layout)).map_err(throw)
    });

    engine.register_fn("callback", move |text: &str, body: FnPtr| {
        signature(&shared.borrow(), text)
            .and_then(|signature| callback(signature, body, runtime.clone()))
            .map_err(throw)
    });
}

fn signature(scope: &Scope, text: &str) -> sigcall::Result<Signature> {
    if text.contains("->") { scope.parse_signature(text) } else { Ok(scope.parse_c_prototype(text)?.signature) }
}

fn layout(scope: &Scope, c_type: &str) -> sigcall::Result<Layout> {
    Layout::new(scope.parse_c_type(c_type)?)
}

fn constant(scope: &Scope, expression: &str) -> sigcall::Result<Dynamic> {
    Ok(scope.evaluate(expression)?.get_as::<Script>()?.0)
}

/// A C function pointer that runs `body`. C may enter it again while it runs.
fn callback(signature: Signature, body: FnPtr, runtime: Weak<Runtime>) -> sigcall::Result<LocalCallback<'static>> {
    let has_result = !matches!(signature.result().kind(), Kind::Void);
    LocalCallback::options().reentrant().raw(signature, move |frame| {
        let runtime = runtime.upgrade().ok_or_else(|| Error::host("the script has ended"))?;
        let mut arguments = Vec::<Script>::new();
        frame.read_arguments(&mut arguments)?;
        let arguments: Vec<Dynamic> = arguments.into_iter().map(|argument| argument.0).collect();
        let result = body.call(&runtime.engine, &runtime.program, arguments).map_err(Error::thrown)?;
        if has_result { frame.write_result(&Script(result)) } else { Ok(()) }
    })
}

/// Lives while C runs. A runtime with a global lock would let go of it here, and take it back on drop.
/// Rhai has none, so this only keeps what C prints in order with what the script prints.
struct InC;

impl Drop for InC {
    fn drop(&mut self) {
        // SAFETY: NULL means every stream.
        unsafe { libc::fflush(std::ptr::null_mut()) };
    }
}

/// Gives the result or, if the signature has outputs, an array of the result and each of them.
fn invoke(function: &Function, arguments: &[Script]) -> sigcall::Result<Dynamic> {
    let mut outputs = Vec::new();
    // SAFETY: the script vouches for the signature.
    let result: Script = unsafe { function.invoke_released(arguments, &mut outputs, || InC) }?;
    if outputs.is_empty() {
        return Ok(result.0);
    }
    outputs.insert(0, result);
    Ok(Script::list(outputs)?.0)
}

fn register_calls(engine: &mut Engine) {
    for count in 0..=MOST_ARGUMENTS {
        let types = [vec![TypeId::of::<Function>()], vec![TypeId::of::<Dynamic>(); count]].concat();
        engine.register_raw_fn("invoke", types, |_, given| {
            let arguments: Vec<Script> = given[1..].iter_mut().map(|argument| Script(argument.take())).collect();
            invoke(&given[0].clone_cast(), &arguments).map_err(throw)
        });
    }
}

fn get(object: &Object, path: impl Path) -> Outcome<Dynamic> {
    Ok(object.view().as_view().get_as::<Script>(path).map_err(throw)?.0)
}

fn set(object: &Object, path: impl Path, value: Dynamic) -> Outcome<()> {
    object.view().set_from(path, &Script(value)).map_err(throw)
}

fn index(index: INT) -> Outcome<usize> {
    index.try_into().map_err(|_| format!("the index {index} is negative").into())
}

fn register_memory(engine: &mut Engine) {
    // Rhai also takes `object.name` to the indexer.
    engine
        .register_indexer_get(|object: &mut Object, path: &str| get(object, path))
        .register_indexer_set(|object: &mut Object, path: &str, value: Dynamic| set(object, path, value))
        .register_indexer_get(|object: &mut Object, at: INT| get(object, index(at)?))
        .register_indexer_set(|object: &mut Object, at: INT, value: Dynamic| set(object, index(at)?, value))
        .register_fn("read", |object: &mut Object| get(object, ""))
        .register_fn("write", |object: &mut Object, value: Dynamic| set(object, "", value))
        .register_fn("address", |object: &mut Object| object.address)
        .register_fn("==", |a: Pointer, b: Pointer| a == b)
        .register_fn("!=", |a: Pointer, b: Pointer| a != b)
        .register_fn("to_string", |pointer: &mut Pointer| format!("{:p}", pointer.0))
        .register_fn("text", |(): ()| ())
        .register_fn("text", |pointer: Pointer| {
            // SAFETY: the script vouches that it points to a string.
            let text = unsafe { CStr::from_ptr(pointer.0.cast()) };
            Script::text(text.to_bytes().into()).map(|text| text.0).map_err(throw)
        });
}

fn run(script: PathBuf) -> Outcome<()> {
    let mut engine = Engine::new();
    // A debug build of Rhai allows too little nesting for callbacks within callbacks.
    engine.set_max_expr_depths(64, 64).set_max_call_levels(32);
    engine.register_type_with_name::<Library>("Library").register_type_with_name::<Function>("Function");
    engine.register_type_with_name::<Pointer>("Pointer").register_type_with_name::<Object>("Object");
    engine.register_type_with_name::<LocalCallback>("Callback");
    register_calls(&mut engine);
    register_memory(&mut engine);
    let program = engine.compile_file(script)?;
    let runtime = Rc::new_cyclic(|runtime| {
        register_declarations(&mut engine, runtime.clone());
        Runtime { engine, program }
    });
    runtime.engine.run_ast(&runtime.program)
}

fn main() -> ExitCode {
    let script = std::env::args_os().nth(1).ok_or_else(|| "give the path of a script".into());
    match script.and_then(|script| run(script.into())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
