//! Writes the thunks as Rust, for the build script. What they call is in `support`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::recipe::{Operand, Recipe};
use crate::abi::Shape;
use crate::error::Result;
use crate::types::{Kind, Signature, Type};

/// The thunks to write, by their keys.
#[derive(Default)]
pub struct Thunks {
    /// With each, the lists of scalars that get a thunk which reads values itself.
    calls: BTreeMap<String, (Recipe, BTreeSet<Scalars>)>,
    callbacks: BTreeMap<String, (Recipe, usize)>,
}

/// The source of the `Scalar` of each argument, and of the result if there is one.
type Scalars = (Vec<String>, Option<String>);

/// Only a guess: the program compares it with its own `Scalar`s before it uses the thunk.
fn scalars(signature: &Signature) -> Option<Scalars> {
    let scalar = |ty: &Type| Some(format!("Scalar::{:?}", ty.word()?));
    let result = if matches!(signature.result().kind(), Kind::Void) { None } else { Some(scalar(signature.result())?) };
    Some((signature.params().iter().map(|param| scalar(param.ty())).collect::<Option<_>>()?, result))
}

impl Thunks {
    /// Adds a thunk for calls of `signature`, and one for callbacks if it can have any.
    pub fn add(&mut self, signature: &Signature) -> Result<()> {
        let shape = Shape::new(signature)?;
        let recipe = Recipe::of(&shape)?;
        self.calls.entry(recipe.key(None)).or_insert((recipe, BTreeSet::new())).1.extend(scalars(signature));
        if let Ok((recipe, userdata)) = Recipe::of_callback(&shape) {
            self.callbacks.insert(recipe.key(Some(userdata)), (recipe, userdata));
        }
        Ok(())
    }

    /// The functions, and the two tables that list them in the order of their keys.
    pub fn source(&self) -> String {
        let (mut functions, mut calls, mut callbacks) = (String::new(), String::new(), String::new());
        for (index, (key, (recipe, lists))) in self.calls.iter().enumerate() {
            functions += &call(&format!("call_{index}"), recipe);
            _ = write!(calls, "({key:?}, Call {{ thunk: call_{index}, scalars: &[");
            for (nth, (arguments, result)) in lists.iter().enumerate() {
                let arguments = format!("[{}]", arguments.join(", "));
                let result = result.as_ref().map_or("None".into(), |result| format!("Some({result})"));
                _ = writeln!(
                    functions,
                    "unsafe extern \"C-unwind\" fn values_{index}_{nth}(_: *mut u8, function: Address, values: Address) -> Returned {{ \
                     unsafe {{ from_values(function, values, {arguments}, {result}, call_{index}) }} }}"
                );
                _ = write!(calls, "(&{arguments}, {result}, values_{index}_{nth}), ");
            }
            calls += "] }),\n";
        }
        for (index, (key, (recipe, userdata))) in self.callbacks.iter().enumerate() {
            functions += &callback(&format!("enter_{index}"), index, recipe, *userdata);
            _ = writeln!(callbacks, "({key:?}, Code(enter_{index} as Address)),");
        }
        format!(
            "{functions}\npub static CALLS: &[(&str, Call)] = &[\n{calls}];\n\
             pub static CALLBACKS: &[(&str, Code)] = &[\n{callbacks}];\n"
        )
    }
}

fn rust_type(operand: &Operand) -> String {
    match operand {
        Operand::Exact(ty, _) => ty.to_string(),
        Operand::Bytes(ty, _) => format!("MaybeUninit<{ty}>"),
        Operand::Extended(..) => "i64".into(),
        Operand::Copy { .. } | Operand::ResultAddress => "*mut u8".into(),
    }
}

/// An expression that makes the operand from the frame.
fn from_frame(operand: &Operand) -> String {
    match operand {
        Operand::Exact(ty, offset) => format!("get::<{ty}>(frame, {offset})"),
        Operand::Bytes(ty, pieces) => format!("gather::<{ty}>(frame, &{pieces:?})"),
        Operand::Extended(ty, offset) => format!("get::<{ty}>(frame, {offset}) as i64"),
        Operand::Copy { offset, size, copy } => format!("copied(frame.add({offset}), copies.add({copy}), {size})"),
        Operand::ResultAddress => "frame".into(),
    }
}

/// A statement that puts the operand `value` into the frame.
fn to_frame(operand: &Operand, value: &str) -> String {
    match operand {
        Operand::Exact(_, offset) => format!("put(frame, {offset}, {value});"),
        Operand::Bytes(_, pieces) => format!("scatter(frame, &{pieces:?}, {value});"),
        Operand::Extended(ty, offset) => format!("put(frame, {offset}, {value} as {ty});"),
        Operand::Copy { offset, size, .. } => format!("copied({value}, frame.add({offset}), {size});"),
        Operand::ResultAddress => String::new(),
    }
}

fn list<'a>(operands: &'a [Operand], each: impl Fn(usize, &'a Operand) -> String) -> Vec<String> {
    operands.iter().enumerate().map(|(index, operand)| each(index, operand)).collect()
}

/// The Rust type of the result, and the definition that it needs.
fn result_type(name: &str, recipe: &Recipe) -> (String, String) {
    let (attributes, fields) = match &recipe.result[..] {
        [] if recipe.returns_struct => {
            (format!("C, align({})", recipe.frame_align), format!("MaybeUninit<[u8; {}]>", recipe.result_size))
        }
        [] => return ("()".into(), String::new()),
        [operand] => return (rust_type(operand), String::new()),
        operands => ("C".into(), list(operands, |_, operand| rust_type(operand)).join(", ")),
    };
    (format!("Result_{name}"), format!("#[repr({attributes})] struct Result_{name}({fields});\n"))
}

fn call(name: &str, recipe: &Recipe) -> String {
    let (result_type, definition) = result_type(name, recipe);
    let mut types = list(&recipe.params, |_, operand| rust_type(operand));
    if let Some(fixed) = recipe.fixed {
        types.splice(fixed.., ["...".into()]);
    }
    let end_of_copy = |operand: &Operand| if let Operand::Copy { size, copy, .. } = operand { copy + size } else { 0 };
    let copies = match recipe.params.iter().map(end_of_copy).max() {
        None | Some(0) => String::new(),
        Some(size) => format!("let mut copies = Scratch::<{size}>::new(); let copies = copies.start();"),
    };
    let store = match &recipe.result[..] {
        [] if recipe.returns_struct => "put(frame, 0, result.0);".into(),
        [operand] => to_frame(operand, "result"),
        operands => list(operands, |index, operand| to_frame(operand, &format!("result.{index}"))).concat(),
    };
    let (abi, types) = (recipe.abi, types.join(", "));
    let arguments = list(&recipe.params, |_, operand| from_frame(operand)).join(", ");
    format!(
        "{definition}#[inline] unsafe extern \"C-unwind\" fn {name}(frame: *mut u8, function: Address, _: Address) -> Returned {{ unsafe {{ {copies}
    let function: unsafe extern \"{abi}-unwind\" fn({types}) -> {result_type} = transmute(function);
    let result = function({arguments});
    {store}
    Returned {{ word: 0, float: 0.0 }}
}} }}\n"
    )
}

fn callback(name: &str, index: usize, recipe: &Recipe, userdata: usize) -> String {
    let (mut result_type, definition) = result_type(name, recipe);
    let result_address = recipe.params.iter().position(|operand| matches!(operand, Operand::ResultAddress));
    let result = match (&recipe.result[..], result_address) {
        (_, Some(position)) => {
            result_type = "*mut u8".into();
            format!("copied(frame, a{position}, {})", recipe.result_size)
        }
        ([], _) if recipe.returns_struct => format!("{result_type}(get(frame, 0))"),
        ([], _) => String::new(),
        ([operand], _) => from_frame(operand),
        (operands, _) => format!("{result_type}({})", list(operands, |_, operand| from_frame(operand)).join(", ")),
    };
    let Recipe { abi, frame_size, frame_align, .. } = recipe;
    let params = list(&recipe.params, |index, operand| format!("a{index}: {}", rust_type(operand))).join(", ");
    let fill = list(&recipe.params, |index, operand| to_frame(operand, &format!("a{index}"))).join(" ");
    format!(
        "{definition}unsafe extern \"{abi}\" fn {name}({params}) -> {result_type} {{ unsafe {{
    #[repr(C, align({frame_align}))] struct Frame([u8; {frame_size}]);
    let mut frame = MaybeUninit::<Frame>::zeroed();
    let frame = frame.as_mut_ptr().cast::<u8>();
    {fill}
    route(CALLBACKS[{index}].1, get(frame, {userdata}), frame);
    {result}
}} }}\n"
    )
}
