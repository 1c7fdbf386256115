//! The tokens of C, and the scanner that finds them.

use std::ops::Range;

use memchr::{memchr, memmem};

use crate::types::{ConventionKeyword, TagKind, limits};

/// A token, and where it is spelled.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Tok,
    /// Whether white space comes before it.
    pub spaced: bool,
    /// Whether it names a macro within that macro's own expansion, and so is never expanded.
    pub painted: bool,
    pub start: u32,
    pub end: u32,
}

impl Token {
    pub fn span(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is(self, punct: u8) -> bool {
        self.kind == Tok::Punct(punct)
    }

    /// Whether the preprocessor sees an identifier.
    pub fn is_word(self) -> bool {
        matches!(self.kind, Tok::Name | Tok::Keyword(_) | Tok::Basic(_) | Tok::Tag(_) | Tok::Convention(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tok {
    Name,
    Keyword(Keyword),
    Basic(Basic),
    Tag(TagKind),
    Convention(ConventionKeyword),
    Number,
    Char,
    String,
    /// The name of a macro whose value is already known.
    Evaluated,
    Punct(u8),
    Arrow,
    Ellipsis,
    ShiftLeft,
    ShiftRight,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Paste,
    /// `++` or `--`.
    Step,
    Newline,
    Malformed(Flaw),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    OpenComment,
    OpenQuote,
    LongWord,
}

/// The keywords that combine into an arithmetic type or `void`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Basic {
    Void,
    Bool,
    Char,
    Short,
    Int,
    Long,
    Signed,
    Unsigned,
    Float,
    Double,
    Complex,
    Int8,
    Int16,
    Int32,
    Int64,
    Int128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Keyword {
    Typedef,
    Static,
    Extern,
    Const,
    Volatile,
    Atomic,
    /// Such as `inline` and `restrict`: no layout or call depends on it.
    Ignored,
    Extension,
    Attribute,
    Declspec,
    Alignas,
    Ptr32,
    /// A convention that passes arguments in a way of its own.
    OtherConvention,
    Asm,
    Typeof,
    Sizeof,
    Alignof,
    Offsetof,
    StaticAssert,
}

fn classify(word: &[u8]) -> Tok {
    use Keyword::*;
    let keyword = match word {
        b"void" => return Tok::Basic(Basic::Void),
        b"_Bool" => return Tok::Basic(Basic::Bool),
        b"char" => return Tok::Basic(Basic::Char),
        b"short" => return Tok::Basic(Basic::Short),
        b"int" => return Tok::Basic(Basic::Int),
        b"long" => return Tok::Basic(Basic::Long),
        b"signed" | b"__signed" | b"__signed__" => return Tok::Basic(Basic::Signed),
        b"unsigned" => return Tok::Basic(Basic::Unsigned),
        b"float" => return Tok::Basic(Basic::Float),
        b"double" => return Tok::Basic(Basic::Double),
        b"_Complex" | b"__complex" | b"__complex__" => return Tok::Basic(Basic::Complex),
        b"__int8" => return Tok::Basic(Basic::Int8),
        b"__int16" => return Tok::Basic(Basic::Int16),
        b"__int32" => return Tok::Basic(Basic::Int32),
        b"__int64" => return Tok::Basic(Basic::Int64),
        b"__int128" | b"__int128__" => return Tok::Basic(Basic::Int128),
        b"struct" => return Tok::Tag(TagKind::Struct),
        b"union" => return Tok::Tag(TagKind::Union),
        b"enum" => return Tok::Tag(TagKind::Enum),
        b"__cdecl" | b"_cdecl" => return Tok::Convention(ConventionKeyword::Cdecl),
        b"__stdcall" | b"_stdcall" => return Tok::Convention(ConventionKeyword::Stdcall),
        b"__fastcall" | b"_fastcall" => return Tok::Convention(ConventionKeyword::Fastcall),
        b"__thiscall" => return Tok::Convention(ConventionKeyword::Thiscall),
        b"__vectorcall" | b"__regcall" | b"__clrcall" => OtherConvention,
        b"typedef" => Typedef,
        b"static" => Static,
        b"extern" => Extern,
        b"const" | b"__const" | b"__const__" => Const,
        b"volatile" | b"__volatile" | b"__volatile__" => Volatile,
        b"_Atomic" => Atomic,
        b"auto" | b"register" | b"inline" | b"__inline" | b"__inline__" | b"__forceinline" | b"restrict"
        | b"__restrict" | b"__restrict__" | b"_Noreturn" | b"_Thread_local" | b"__thread" | b"_Nullable"
        | b"_Nonnull" | b"_Null_unspecified" | b"__ptr64" | b"__w64" | b"__unaligned" => Ignored,
        b"__extension__" => Extension,
        b"__attribute" | b"__attribute__" => Attribute,
        b"__declspec" => Declspec,
        b"_Alignas" | b"alignas" => Alignas,
        b"__ptr32" => Ptr32,
        b"asm" | b"__asm" | b"__asm__" => Asm,
        b"typeof" | b"__typeof" | b"__typeof__" => Typeof,
        b"sizeof" => Sizeof,
        b"_Alignof" | b"alignof" | b"__alignof" | b"__alignof__" => Alignof,
        b"__builtin_offsetof" => Offsetof,
        b"_Static_assert" | b"static_assert" => StaticAssert,
        _ => return Tok::Name,
    };
    Tok::Keyword(keyword)
}

/// Which bytes a name can hold. Other scripts' letters, which are not ASCII, are among them.
static IN_NAME: [bool; 256] = {
    let (mut table, mut byte) = ([true; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

/// Reads tokens from text of less than 4 GiB. Comments and joined lines are white space.
pub(super) struct Scanner<'t> {
    text: &'t str,
    pub at: usize,
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str, at: usize) -> Self {
        Self { text, at }
    }

    pub fn next(&mut self) -> Token {
        let before = self.at;
        self.skip_space();
        let start = self.at;
        let (kind, len) = self.scan();
        self.at += len;
        Token { kind, spaced: start > before, painted: false, start: start as u32, end: self.at as u32 }
    }

    /// The tokens that remain on this line, whose end is consumed.
    pub fn rest_of_line(&mut self) -> impl Iterator<Item = Token> {
        std::iter::from_fn(|| Some(self.next()).filter(|token| !matches!(token.kind, Tok::Newline | Tok::End))).fuse()
    }

    fn skip_space(&mut self) {
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            self.at += match rest {
                [b' ' | b'\t' | b'\x0b' | b'\x0c', ..] | [b'\r', b'\n', ..] => 1,
                [b'\\', b'\n', ..] => 2,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'/', b'/', ..] => line_comment_len(rest),
                [b'/', b'*', comment @ ..] => match memmem::find(comment, b"*/") {
                    Some(len) => len + 4,
                    None => return,
                },
                [0x80..=0xff, ..] => match self.text[self.at..].chars().next() {
                    Some(space) if is_wide_space(space) => space.len_utf8(),
                    _ => return,
                },
                _ => return,
            };
        }
    }

    fn scan(&self) -> (Tok, usize) {
        let rest = &self.text.as_bytes()[self.at..];
        match rest {
            [] => (Tok::End, 0),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => bounded(Tok::Number, number_len(rest)),
            [first, ..] if IN_NAME[usize::from(*first)] => {
                let mut len = rest.iter().position(|&byte| !IN_NAME[usize::from(byte)]).unwrap_or(rest.len());
                if len <= limits::C_WORD && !rest[..len].is_ascii() {
                    len = self.text[self.at..][..len].find(is_wide_space).unwrap_or(len);
                }
                match (&rest[..len], rest.get(len)) {
                    (b"L" | b"u" | b"U" | b"u8", Some(b'"' | b'\'')) => quoted(rest, len),
                    (word, _) => bounded(classify(word), len),
                }
            }
            [b'"' | b'\'', ..] => quoted(rest, 0),
            [b'\n' | b'\r', ..] => (Tok::Newline, 1),
            [b'/', b'*', ..] => (Tok::Malformed(Flaw::OpenComment), rest.len()),
            [b'.', b'.', b'.', ..] => (Tok::Ellipsis, 3),
            [b'-', b'>', ..] => (Tok::Arrow, 2),
            [b'<', b'<', ..] => (Tok::ShiftLeft, 2),
            [b'>', b'>', ..] => (Tok::ShiftRight, 2),
            [b'<', b'=', ..] => (Tok::LessEqual, 2),
            [b'>', b'=', ..] => (Tok::GreaterEqual, 2),
            [b'=', b'=', ..] => (Tok::Equal, 2),
            [b'!', b'=', ..] => (Tok::NotEqual, 2),
            [b'&', b'&', ..] => (Tok::And, 2),
            [b'|', b'|', ..] => (Tok::Or, 2),
            [b'#', b'#', ..] => (Tok::Paste, 2),
            [b'+', b'+', ..] | [b'-', b'-', ..] => (Tok::Step, 2),
            [punct, ..] => (Tok::Punct(*punct), 1),
        }
    }
}

/// A byte order mark, or a space such as text pasted from a web page has.
fn is_wide_space(c: char) -> bool {
    c == '\u{feff}' || c.is_whitespace()
}

fn bounded(kind: Tok, len: usize) -> (Tok, usize) {
    (if len > limits::C_WORD { Tok::Malformed(Flaw::LongWord) } else { kind }, len)
}

fn line_comment_len(rest: &[u8]) -> usize {
    let mut from = 0;
    while let Some(len) = memchr(b'\n', &rest[from..]) {
        if !matches!(rest[..from + len], [.., b'\\'] | [.., b'\\', b'\r']) {
            return from + len;
        }
        from += len + 1;
    }
    rest.len()
}

/// The length of a preprocessing number, which need not be a valid one.
fn number_len(rest: &[u8]) -> usize {
    let continues = |pair: &[u8]| match *pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] | [_, b'.' | b'_'] => true,
        _ => pair[1].is_ascii_alphanumeric(),
    };
    1 + rest.windows(2).take_while(|pair| continues(pair)).count()
}

/// The character constant or string whose quote is at `open`.
fn quoted(rest: &[u8], open: usize) -> (Tok, usize) {
    let (quote, mut len) = (rest[open], open + 1);
    loop {
        len += match rest[len..] {
            [] | [b'\n', ..] => return (Tok::Malformed(Flaw::OpenQuote), len),
            [byte, ..] if byte == quote => return (if quote == b'"' { Tok::String } else { Tok::Char }, len + 1),
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', _, ..] => 2,
            _ => 1,
        };
    }
}
