//! Targets as data, so that any host can lay out types and plan calls for any of them.

use std::ffi::{c_char, c_long};
use std::fmt;
use std::str::FromStr;

use crate::error::{Error, error};

/// A processor and an operating system, as far as C's types and calls depend on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// `x86_64-linux`: System V.
    X86_64Linux,
    /// `aarch64-linux`: AAPCS64.
    Aarch64Linux,
    /// `aarch64-apple`: Apple's variant of AAPCS64.
    Aarch64Apple,
    /// `x86_64-windows`: Microsoft's compiler and convention.
    X86_64Windows,
    /// The host, when it is none of the others. It has no plans, and calls go through libffi.
    Unlisted,
}

/// A calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Convention {
    /// System V x86-64.
    Sysv64,
    /// Microsoft x64.
    Win64,
    /// The AArch64 procedure call standard, in the target's variant.
    Aapcs64,
}

/// How a floating-point number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatFormat {
    /// IEEE binary16.
    Binary16,
    /// IEEE binary32.
    Binary32,
    /// IEEE binary64.
    Binary64,
    /// The x87's 80 bits, stored in 16 bytes.
    X87,
    /// IEEE binary128.
    Binary128,
}

impl FloatFormat {
    /// The bytes that it takes in memory, padding included.
    pub const fn size(self) -> usize {
        match self {
            Self::Binary16 => 2,
            Self::Binary32 => 4,
            Self::Binary64 => 8,
            Self::X87 | Self::Binary128 => 16,
        }
    }
}

/// The platform's own compiler, which settles layouts where compilers disagree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Compiler {
    Gcc,
    Clang,
    Microsoft,
}

/// What C leaves to the target.
pub(crate) struct Model {
    pub name: &'static str,
    /// The default first.
    pub conventions: &'static [Convention],
    pub pointer_size: usize,
    pub long_size: usize,
    pub char_signed: bool,
    pub wchar_size: usize,
    pub wchar_signed: bool,
    /// `None` where we do not know it.
    pub long_double: Option<FloatFormat>,
    /// No scalar is aligned more strictly.
    pub max_scalar_align: usize,
    /// No vector is aligned more strictly.
    pub max_vector_align: usize,
    pub big_endian: bool,
    pub compiler: Compiler,
    pub microsoft_records: bool,
    pub unnamed_bitfields_align: bool,
}

const X86_64_LINUX: Model = Model {
    name: "x86_64-linux",
    conventions: &[Convention::Sysv64, Convention::Win64],
    pointer_size: 8,
    long_size: 8,
    char_signed: true,
    wchar_size: 4,
    wchar_signed: true,
    long_double: Some(FloatFormat::X87),
    max_scalar_align: 16,
    max_vector_align: 1 << 28,
    big_endian: false,
    compiler: Compiler::Gcc,
    microsoft_records: false,
    unnamed_bitfields_align: false,
};

const AARCH64_LINUX: Model = Model {
    name: "aarch64-linux",
    conventions: &[Convention::Aapcs64],
    char_signed: false,
    wchar_signed: false,
    long_double: Some(FloatFormat::Binary128),
    max_vector_align: 16,
    unnamed_bitfields_align: true,
    ..X86_64_LINUX
};

const AARCH64_APPLE: Model = Model {
    name: "aarch64-apple",
    conventions: &[Convention::Aapcs64],
    long_double: Some(FloatFormat::Binary64),
    max_vector_align: 16,
    compiler: Compiler::Clang,
    ..X86_64_LINUX
};

const X86_64_WINDOWS: Model = Model {
    name: "x86_64-windows",
    conventions: &[Convention::Win64, Convention::Sysv64],
    long_size: 4,
    wchar_size: 2,
    wchar_signed: false,
    long_double: Some(FloatFormat::Binary64),
    max_vector_align: 8192,
    compiler: Compiler::Microsoft,
    microsoft_records: true,
    ..X86_64_LINUX
};

const UNLISTED: Model = Model {
    name: "unlisted",
    conventions: &[],
    pointer_size: size_of::<usize>(),
    long_size: size_of::<c_long>(),
    char_signed: c_char::MIN != 0,
    wchar_size: if cfg!(windows) { 2 } else { 4 },
    wchar_signed: !cfg!(any(windows, target_arch = "arm", target_arch = "aarch64")),
    long_double: None,
    max_scalar_align: align_of::<u128>(),
    max_vector_align: 16,
    big_endian: cfg!(target_endian = "big"),
    compiler: if cfg!(target_env = "msvc") {
        Compiler::Microsoft
    } else if cfg!(any(target_vendor = "apple", target_os = "freebsd", target_os = "openbsd", target_os = "android")) {
        Compiler::Clang
    } else {
        Compiler::Gcc
    },
    microsoft_records: cfg!(windows),
    unnamed_bitfields_align: cfg!(any(target_arch = "arm", target_arch = "aarch64")),
};

impl Target {
    /// The target that this program runs on.
    pub const HOST: Self = if cfg!(not(all(target_pointer_width = "64", target_endian = "little"))) {
        Self::Unlisted
    } else if cfg!(all(target_arch = "x86_64", target_os = "linux")) {
        Self::X86_64Linux
    } else if cfg!(all(target_arch = "aarch64", target_os = "linux")) {
        Self::Aarch64Linux
    } else if cfg!(all(target_arch = "aarch64", target_vendor = "apple")) {
        Self::Aarch64Apple
    } else if cfg!(all(target_arch = "x86_64", windows, target_env = "msvc")) {
        Self::X86_64Windows
    } else {
        Self::Unlisted
    };

    /// Every target that can be chosen on any host.
    pub const ALL: [Self; 4] = [Self::X86_64Linux, Self::Aarch64Linux, Self::Aarch64Apple, Self::X86_64Windows];

    pub(crate) const fn model(self) -> &'static Model {
        match self {
            Self::X86_64Linux => &X86_64_LINUX,
            Self::Aarch64Linux => &AARCH64_LINUX,
            Self::Aarch64Apple => &AARCH64_APPLE,
            Self::X86_64Windows => &X86_64_WINDOWS,
            Self::Unlisted => &UNLISTED,
        }
    }

    /// The conventions that functions on this target can have, the default first.
    pub const fn conventions(self) -> &'static [Convention] {
        self.model().conventions
    }
}

impl Default for Target {
    fn default() -> Self {
        Self::HOST
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.model().name)
    }
}

/// Reads a target's name, `host`, or a triple such as `x86_64-pc-windows-msvc`.
impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name.split('-').collect::<Vec<_>>()[..] {
            ["host"] => Ok(Self::HOST),
            ["x86_64", .., "linux"] | ["x86_64", .., "linux", "gnu" | "musl"] => Ok(Self::X86_64Linux),
            ["aarch64" | "arm64", .., "linux"] | ["aarch64", .., "linux", "gnu" | "musl"] => Ok(Self::Aarch64Linux),
            ["aarch64" | "arm64", "apple" | "macos" | "darwin", ..] => Ok(Self::Aarch64Apple),
            ["x86_64", .., "windows"] | ["x86_64", .., "windows", "msvc"] => Ok(Self::X86_64Windows),
            _ => {
                let names = Self::ALL.map(|target| target.model().name).join(", ");
                Err(error!(Signature, "unknown target `{name}`").with_hint(format!("the targets are {names}")))
            }
        }
    }
}

impl Convention {
    /// Every convention.
    pub const ALL: [Self; 3] = [Self::Sysv64, Self::Win64, Self::Aapcs64];

    /// Its name, as written after `%` in a signature.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Sysv64 => "sysv64",
            Self::Win64 => "win64",
            Self::Aapcs64 => "aapcs64",
        }
    }
}

impl fmt::Display for Convention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
