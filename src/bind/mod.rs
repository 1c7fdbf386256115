//! Partial application that gives a real C function pointer.
//!
//! A bound function is a [`Function`] like any other, whose address leads to a stub with the values
//! compiled in. Where a value must be copied for each call, or there is no JIT, it leads to a
//! callback that fills in the rest of the frame instead.
#![allow(unsafe_code)]

mod forward;
mod recipe;

use std::any::Any;
use std::sync::Arc;

use self::recipe::Recipe;
use crate::activity::{self, Retire};
use crate::callback::Callback;
use crate::error::Result;
use crate::frame::shortcuts::Compiled;
use crate::function::{Function, Made, Origin};
use crate::value::Value;

/// What a bound function owns.
struct Owned {
    recipe: Arc<Recipe>,
    code: Arc<dyn Any + Send + Sync>,
    /// The callback that must not be running when this is freed.
    watched: usize,
}

impl Retire for Owned {
    fn id(&self) -> usize {
        self.watched
    }

    fn way_out(&self) -> Arc<dyn Any + Send + Sync> {
        self.code.clone()
    }
}

/// Frees a bound function as a callback is freed, since one may be running behind it.
struct Owner(Option<Owned>);

impl Drop for Owner {
    fn drop(&mut self) {
        let Some(owned) = self.0.take() else { return };
        let own_callback = owned.recipe.presets.function.origin().made.as_ref().and_then(|made| made.callback);
        let argument = || activity::innermost().filter(|_| owned.recipe.has_function());
        if let Some(watched) = own_callback.or_else(argument) {
            activity::retire(Arc::new(Owned { watched, ..owned }));
        }
    }
}

impl Function {
    /// Fixes some arguments. There is one entry for each value that a call takes, and `None` leaves
    /// it a placeholder. The new function owns copies of the values, and C can call its
    /// [`address`](Self::address) with the placeholders and any `o` arguments.
    ///
    /// It is never variadic: give the extra arguments of an open `...` here. A bound `r` argument or
    /// array starts afresh for each call, and is no output.
    pub fn bind(&self, values: &[Option<Value>]) -> Result<Function> {
        Ok(Self::bind_all([(self, values)])?.remove(0))
    }

    /// As [`bind`](Self::bind) for each pair, with all the code written at once.
    pub fn bind_all<'a, 'v: 'a>(
        requests: impl IntoIterator<Item = (&'a Function, &'a [Option<Value<'v>>])>,
    ) -> Result<Vec<Function>> {
        let recipes = requests.into_iter().map(|(function, values)| Recipe::new(function, values).map(Arc::new));
        let recipes = recipes.collect::<Result<Vec<_>>>()?;
        let mut functions = Vec::with_capacity(recipes.len());
        for batch in recipes.chunk_by(|a, b| a.builder().is(b.builder())) {
            let bindings: Vec<_> = batch.iter().filter_map(|recipe| recipe.binding()).collect();
            let compile = || batch[0].builder().compile(|builder| builder.compile_bindings(&bindings));
            let mut compiled = (!bindings.is_empty()).then(compile).flatten().into_iter().flatten();
            for recipe in batch {
                functions.push(finish(recipe, recipe.is_constant().then(|| compiled.next()).flatten())?);
            }
        }
        Ok(functions)
    }
}

impl Callback {
    /// As [`Function::bind`]. The new function keeps the callback alive.
    pub fn bind(&self, values: &[Option<Value>]) -> Result<Function> {
        self.function()?.bind(values)
    }
}

/// The recipe that `function` was bound by, if it was.
fn recipe_of(function: &Function) -> Option<&Recipe> {
    Some(&function.origin().made.as_ref()?.owner.downcast_ref::<Owner>()?.0.as_ref()?.recipe)
}

fn finish(recipe: &Arc<Recipe>, compiled: Option<Compiled>) -> Result<Function> {
    let presets = compiled.is_none().then(|| recipe.presets.clone());
    let Compiled { address, keep } = compiled.map_or_else(|| forward::through_callback(recipe), Ok)?;
    let owner = Box::new(Owner(Some(Owned { recipe: recipe.clone(), code: keep, watched: 0 })));
    let made = Some(Arc::new(Made { owner, callback: None, presets }));
    let origin = Origin { library: recipe.presets.function.origin().library.clone(), made };
    let (address, signature) = (std::ptr::with_exposed_provenance(address), recipe.outer.signature().clone());
    Function::prepare(address, signature, &recipe.builder().able_to_call(), origin)
}
