//! Input past one of these limits is refused with [`ErrorKind::Limit`](crate::ErrorKind::Limit).

/// Bytes of text in one signature or layout.
pub const SIGNATURE_TEXT: usize = 1 << 20;

/// Bytes in one `.sig` or `.nci` file.
pub const SIG_FILE: usize = 16 << 20;

/// Levels of types within types. A pointer to a named struct starts the count again.
pub const NESTING: usize = 128;

/// Arguments of one function.
pub const ARGUMENTS: usize = 1024;

/// Bytes of arguments passed on the stack.
pub const STACK_BYTES: usize = 256 << 10;

/// Bytes in one type.
pub const TYPE_SIZE: usize = isize::MAX as usize;

/// The strictest alignment, which is gcc's too.
pub const ALIGNMENT: usize = 1 << 28;

/// Bytes of text in one set of C declarations, or in a header after preprocessing.
pub const C_TEXT: usize = 32 << 20;

/// Tokens in one set of C declarations, or in a header after preprocessing.
pub const C_TOKENS: usize = 4 << 20;

/// Bytes in one name or number of C text.
pub const C_WORD: usize = 1024;

/// Tokens that the expansion of one C macro may handle.
pub const MACRO_TOKENS: usize = 1 << 16;
