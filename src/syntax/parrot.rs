//! Parrot's classic signatures, in which the result comes first, and its `.nci` lists.

use nom::bytes::complete::take_while1;
use nom::character::complete::space0;

use super::Parser;
use super::cursor::{Cursor, is_word};
use crate::error::{Result, error};
use crate::target::Target;
use crate::types::{Param, Signature, Type, limits};

/// Each classic letter, and the element that it is.
const LETTERS: &[(&str, &str)] = &[
    ("c", "Ic"),
    ("s", "Is"),
    ("i", "Ii"),
    ("l", "Il"),
    ("f", "Nf"),
    ("d", "Nd"),
    ("I", "I"),
    ("N", "N"),
    ("P", "P"),
    ("S", "P"),
    ("O", "Pi"),
    ("t", "S"),
    ("p", "Ip"),
    ("2", "Isr"),
    ("3", "Iir"),
    ("4", "Ilr"),
    ("b", "Sb"),
    ("B", "Sr"),
    ("V", "Ipr"),
    ("J", "Pj"),
    ("0", "Pz"),
    ("U", "Pu"),
];

/// The same for the type names of the form `ptr (ptr, int&)`.
const WORDS: &[(&str, &str)] = &[
    ("char", "Ic"),
    ("short", "Is"),
    ("int", "Ii"),
    ("long", "Il"),
    ("longlong", "Ill"),
    ("uchar", "I3u"),
    ("ushort", "Isu"),
    ("uint", "Iiu"),
    ("ulong", "Ilu"),
    ("ulonglong", "Illu"),
    ("int8", "I3"),
    ("int16", "I4"),
    ("int32", "I5"),
    ("int64", "I6"),
    ("uint8", "I3u"),
    ("uint16", "I4u"),
    ("uint32", "I5u"),
    ("uint64", "I6u"),
    ("size_t", "Iu"),
    ("float", "Nf"),
    ("double", "Nd"),
    ("longdouble", "Nld"),
    ("ptr", "Ip"),
    ("func_ptr", "If"),
    ("cstr", "S"),
    ("INTVAL", "I"),
    ("FLOATVAL", "N"),
    ("STRING", "P"),
    ("PMC", "P"),
];

impl Signature {
    /// Reads one of Parrot's classic signatures, in which the result comes first: `ipp`, `i pp`
    /// or `ptr (ptr, int&)`.
    ///
    /// ```
    /// use sigcall::{Signature, Target};
    /// assert_eq!(Signature::from_parrot("i t3", Target::HOST)?.to_string(), "S Iir->Ii");
    /// # Ok::<(), sigcall::Error>(())
    /// ```
    pub fn from_parrot(text: &str, target: Target) -> Result<Self> {
        let mut input = Cursor::new(text).within_limit()?;
        input.skip_blanks();
        let signature = line(&mut input, target)?;
        input.skip_blanks();
        if input.rest.is_empty() { Ok(signature) } else { Err(input.expected("the end of the signature")) }
    }

    /// Reads a `.nci` list: one classic signature a line, with `#` before a comment.
    pub fn list_from_nci(text: &str, target: Target) -> Result<Vec<Self>> {
        if text.len() > limits::SIG_FILE {
            return Err(error!(Limit, "a list of signatures has at most {} bytes", limits::SIG_FILE));
        }
        let (mut input, mut signatures) = (Cursor::new(text), Vec::new());
        input.skip_blanks();
        while !input.rest.is_empty() {
            signatures.push(line(&mut input, target)?);
            input.skip_blanks();
        }
        Ok(signatures)
    }
}

fn line<'a>(input: &mut Cursor<'a>, target: Target) -> Result<Signature> {
    let start = input.rest;
    let has_words = start[..start.find(['#', '\r', '\n']).unwrap_or(start.len())].contains('(');
    let read = |input: &mut Cursor<'a>| if has_words { word(input, target) } else { letter(input, target) };
    let result = read(input)?;
    let mut params = Vec::new();
    let mut add = |input: &Cursor<'a>, (ty, text): (Option<Type>, &str), is_last: bool| match ty {
        _ if params.len() == limits::ARGUMENTS => {
            Err(input.blame(text, error!(Limit, "a function has at most {} arguments", limits::ARGUMENTS)))
        }
        Some(ty) => Param::new(None, ty).map(|param| params.push(param)),
        None if params.is_empty() && is_last => Ok(()),
        None => Err(input.blame(text, error!(Signature, "`{text}` can only be the result, or stand for no arguments"))),
    };
    if has_words {
        input.require("(")?;
        input.take(space0);
        while !input.eat(")") {
            let argument = read(input)?;
            let is_last = input.peek() == Some(b')');
            add(input, argument, is_last)?;
            if !is_last && !input.eat(",") {
                return Err(input.expected("`,` or `)`"));
            }
            input.take(space0);
        }
        input.take(space0);
    }
    while !input.at_line_end() {
        if has_words {
            return Err(input.expected("the end of the line"));
        }
        let argument = read(input)?;
        add(input, argument, input.at_line_end())?;
    }
    let builder = Signature::builder(target).params(params).result(result.0.unwrap_or_else(|| Type::void(target)));
    builder.build().map_err(|error| input.blame(result.1, error))
}

/// One letter and the spaces after it. `void` has no type.
fn letter<'a>(input: &mut Cursor<'a>, target: Target) -> Result<(Option<Type>, &'a str)> {
    let text = input.next_char();
    if text == "@" {
        let error =
            error!(Signature, "`@` gathers Parrot's remaining arguments into an array, which has no meaning in C");
        return Err(input.blame(text, error).with_hint("pass the array as `P`"));
    }
    let ty = look_up(LETTERS, text, "v", target).ok_or_else(|| {
        let letters: Vec<_> = LETTERS.iter().map(|(letter, _)| *letter).collect();
        input.expected("one of Parrot's letters").with_hint(format!("the letters are v {}", letters.join(" ")))
    })?;
    input.advance(text.len());
    input.take(space0);
    Ok((ty.map_err(|error| input.blame(text, error))?, text))
}

/// One type name, its `&` and the spaces after it.
fn word<'a>(input: &mut Cursor<'a>, target: Target) -> Result<(Option<Type>, &'a str)> {
    let text = input.take(take_while1(is_word)).ok_or_else(|| input.expected("a type's name"))?;
    let mut ty = look_up(WORDS, text, "void", target).unwrap_or_else(|| {
        let words: Vec<_> = WORDS.iter().map(|(word, _)| *word).collect();
        let error = error!(Signature, "`{text}` is not one of Parrot's types");
        Err(error.with_hint(format!("the types are void, {}", words.join(", "))))
    });
    input.take(space0);
    if input.eat("&") {
        ty = ty.and_then(|ty| ty.unwrap_or_else(|| Type::void(target)).by_reference().map(Some));
        input.take(space0);
    }
    Ok((ty.map_err(|error| input.blame(text, error))?, text))
}

fn look_up(table: &[(&str, &str)], text: &str, void: &str, target: Target) -> Option<Result<Option<Type>>> {
    if text == void {
        return Some(Ok(None));
    }
    let (_, element) = table.iter().find(|(spelling, _)| *spelling == text)?;
    Some(Parser::new(element, target, None).and_then(Parser::argument).map(Some))
}
