//! The signature language.

mod spellings;
