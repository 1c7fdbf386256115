//! The forms of an ARG.

use std::ffi::{OsStr, OsString};

use sigcall::types::{Constant, Kind, Storage, Text};
use sigcall::value::{self, Place};
use sigcall::{Error, ErrorKind, Result, Scope, Signature, ToC, Type, Value};

use crate::calling::{self, Fitted};
use crate::declarations::parse_type;
use crate::failure::{unreadable, wrong_value};
use crate::json::{self, Document, Node};

/// The values of one call.
pub struct Arguments<'w>(Vec<Argument<'w>>);

struct Argument<'w> {
    /// The index of its parameter.
    param: usize,
    form: Form<'w>,
}

enum Form<'w> {
    Text(&'w [u8]),
    Json(Document, &'w str),
    Constant(Constant),
    Bytes(Vec<u8>),
    /// Bytes that C gets the address of, followed by a NUL in case it takes them for a string.
    Buffer {
        bytes: Vec<u8>,
        is_shown: bool,
    },
}

/// An argument as the call takes it.
pub enum Lent<'a> {
    Json(Node<'a>),
    Value(Value<'a>),
}

impl ToC for Lent<'_> {
    fn to_c<'v>(&'v self, place: Place<'_, 'v>) -> Result<()> {
        match self {
            Self::Json(node) => node.to_c(place),
            Self::Value(value) => value.to_c(place),
        }
    }
}

impl<'w> Arguments<'w> {
    /// Reads `words`, which have been counted. Also gives the signature that they call for: one that lists
    /// the extra arguments, and has `o` and `r` where a pointer was given `out` or `ref:`.
    pub fn read(
        scope: &Scope,
        declared: &Signature,
        is_c: bool,
        words: &'w [OsString],
        all_json: bool,
    ) -> Result<(Self, Signature)> {
        let (mut arguments, mut fitted) = (Vec::new(), Fitted::new(declared));
        let mut words = words.iter().map(|word| word.as_encoded_bytes()).zip(1..).peekable();
        for param in 0.. {
            let declared = declared.params().get(param);
            if declared.is_none() && words.peek().is_none() {
                break;
            }
            let mut ty = declared.map(|declared| declared.ty().clone());
            for (word, position) in words.by_ref().take(declared.map_or(1, |declared| declared.value_count())) {
                let reader = Reader { scope, all_json };
                let (changed, form) =
                    reader.word(ty, word).map_err(|error| error.within(format_args!("argument {position}")))?;
                arguments.extend(form.map(|form| Argument { param, form }));
                ty = Some(changed);
            }
            ty.map(|ty| fitted.push(ty)).transpose()?;
        }
        let result = if is_c { calling::as_string(declared.result())? } else { declared.result().clone() };
        Ok((Self(arguments), fitted.finish(result)?))
    }

    pub fn lend<'a>(&'a mut self, scope: &'a Scope) -> Vec<Lent<'a>> {
        let lend = |argument: &'a mut Argument<'w>| match &mut argument.form {
            Form::Text(text) => Lent::Value(Value::Text((*text).into())),
            Form::Json(document, text) => Lent::Json(document.root(text, scope)),
            Form::Constant(constant) => Lent::Value((&*constant).into()),
            Form::Bytes(bytes) => Lent::Value(bytes.as_slice().into()),
            Form::Buffer { bytes, .. } => Lent::Value(bytes.split_last_mut().map(|(_nul, bytes)| bytes).into()),
        };
        self.0.iter_mut().map(lend).collect()
    }

    /// The bytes of the parameter at `index`, if it was given a buffer that C may have changed.
    pub fn shown_buffer(&self, index: usize) -> Option<&[u8]> {
        match &self.0.iter().find(|argument| argument.param == index)?.form {
            Form::Buffer { bytes, is_shown: true } => Some(&bytes[..bytes.len() - 1]),
            _ => None,
        }
    }
}

struct Reader<'s> {
    scope: &'s Scope,
    all_json: bool,
}

impl Reader<'_> {
    /// The type of the parameter that `word` is for, and its value if that takes one.
    fn word<'w>(&self, ty: Option<Type>, word: &'w [u8]) -> Result<(Type, Option<Form<'w>>)> {
        let Some(ty) = ty else {
            let (ty, word) = self.split_type(word)?;
            let takes_value = sigcall::types::Param::new(None, ty.clone())?.value_count() > 0;
            return if takes_value || !word.is_empty() { self.word(Some(ty), word) } else { Ok((ty, None)) };
        };
        if !matches!(ty.kind(), Kind::Pointer(_) | Kind::Address(_)) {
            return Ok((ty.clone(), Some(self.value(&ty, word)?)));
        }
        match split_prefix(word) {
            Some((b"out", length)) => {
                let length = json::parse_size(utf8(length)?)?.try_into().unwrap_or(usize::MAX);
                Ok((calling::pointee(&ty, Some(length))?.output()?, None))
            }
            Some((b"ref", word)) => {
                let ty = calling::as_string(&calling::pointee(&ty, None)?)?.by_reference()?;
                Ok((ty.clone(), Some(self.value(&ty, word)?)))
            }
            None if word == b"out" && !calling::is_char_pointer(&ty) => {
                Ok((calling::as_string(&calling::pointee(&ty, None)?)?.output()?, None))
            }
            _ => Ok((ty.clone(), Some(self.value(&ty, word)?))),
        }
    }

    /// Splits `Nd:2` at the first colon outside brackets.
    fn split_type<'w>(&self, word: &'w [u8]) -> Result<(Type, &'w [u8])> {
        let mut depth = 0;
        let colon = word.iter().position(|byte| {
            depth += i32::from(b"([{<".contains(byte)) - i32::from(b")]}>".contains(byte));
            depth <= 0 && *byte == b':'
        });
        let hint = "an extra argument names its type, as in `Ii:7`, `Nd:2` or `S:text`";
        let untyped =
            || wrong_value(format!("`{}` does not say which type it has", word.escape_ascii())).with_hint(hint);
        let colon = colon.ok_or_else(untyped)?;
        let ty = self.argument_type(utf8(&word[..colon])?).map_err(|error| error.with_hint(hint))?;
        Ok((ty, &word[colon + 1..]))
    }

    /// Reads a type that may have `o`, which a layout may not.
    fn argument_type(&self, text: &str) -> Result<Type> {
        match self.scope.parse_signature(&format!("{text}->")).as_ref().map(Signature::params) {
            Ok([param]) => Ok(param.ty().clone()),
            _ => parse_type(self.scope, text),
        }
    }

    fn value<'w>(&self, ty: &Type, word: &'w [u8]) -> Result<Form<'w>> {
        let taken = match ty.kind() {
            Kind::Reference { to, output_only: false } => to,
            _ => ty,
        };
        let is_buffer = matches!(taken.kind(), Kind::Text(Text { storage: Storage::Buffer, .. }));
        let buffer = |mut bytes: Vec<u8>| {
            let is_const = matches!(ty.kind(), Kind::Pointer(to) if to.qualifiers().is_const);
            bytes.push(0);
            Form::Buffer { bytes, is_shown: !is_const && !matches!(ty.kind(), Kind::Reference { .. }) }
        };
        let is_pointer = is_buffer || matches!(taken.kind(), Kind::Pointer(_) | Kind::Address(_));
        if (is_pointer || matches!(taken.kind(), Kind::Array(_)))
            && let Some(bytes) = prefixed_bytes(word)?
        {
            return Ok(if is_pointer { buffer(bytes) } else { Form::Bytes(bytes) });
        }
        let is_text = matches!(taken.kind(), Kind::Text(_)) || (calling::is_char_pointer(taken) && word != b"null");
        if is_text && !self.all_json {
            return Ok(if is_buffer { buffer(word.to_vec()) } else { Form::Text(word) });
        }
        let text = utf8(word)?;
        if is_c_expression(text) {
            return self.scope.evaluate(text).map(Form::Constant);
        }
        let document = Document::parse(text)?;
        if is_buffer && text.trim() != "null" {
            let (array, given): (Type, _) = ("[I3u]".parse()?, document.root(text, self.scope));
            let length = value::open_length(&array, &given);
            let mut bytes = vec![0; length];
            return value::write(&array, &mut bytes, length, &given).map(|()| buffer(bytes));
        }
        Ok(Form::Json(document, text))
    }
}

/// Whether it is such as `O_WRONLY | O_CREAT`, `~0u` or `sizeof(struct tm)`, and no JSON.
fn is_c_expression(text: &str) -> bool {
    !text.trim_start().starts_with(['[', '{', '"'])
        && text.contains(['|', '&', '^', '~', '(', '<', '>', '*', '/', '%', '\''])
}

fn split_prefix(word: &[u8]) -> Option<(&[u8], &[u8])> {
    word.iter().position(|byte| *byte == b':').map(|colon| (&word[..colon], &word[colon + 1..]))
}

/// The bytes of `hex:`, `file:`, `size:` or `text:`.
fn prefixed_bytes(word: &[u8]) -> Result<Option<Vec<u8>>> {
    Ok(Some(match split_prefix(word) {
        Some((b"hex", digits)) => json::parse_hex(utf8(digits)?)?,
        Some((b"text", text)) => text.to_vec(),
        Some((b"file", path)) => {
            // SAFETY: these are the encoded bytes of an `OsStr`, split just after an ASCII character.
            let path = unsafe { OsStr::from_encoded_bytes_unchecked(path) };
            std::fs::read(path).map_err(|error| unreadable(path.display(), error))?
        }
        Some((b"size", size)) => {
            let (size, mut bytes) = (json::parse_size(utf8(size)?)?, Vec::new());
            let room = usize::try_from(size).unwrap_or(usize::MAX);
            let no_memory = |_| Error::new(ErrorKind::Limit, format!("there is no memory for {size} bytes"));
            bytes.try_reserve_exact(room.saturating_add(1)).map_err(no_memory)?;
            bytes.resize(room, 0);
            bytes
        }
        _ => return Ok(None),
    }))
}

fn utf8(word: &[u8]) -> Result<&str> {
    str::from_utf8(word).map_err(|_| wrong_value(format!("`{}` is not UTF-8", word.escape_ascii())))
}
