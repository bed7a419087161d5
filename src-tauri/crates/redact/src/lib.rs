//! Finds tokens and masks them. No I/O.

mod classify;
mod masker;
mod shapes;

pub use classify::{is_secret, secret_in_argument};
pub use masker::{MASK, Masker, SharedMasker};
