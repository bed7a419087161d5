//! The guard rails at work. The `guard` crate decides; this keeps what connections share.

mod approvals;
mod catalog;
mod confine;
mod gate;
mod policy;
mod results;
mod tools;

pub use approvals::Approvals;
pub use catalog::Catalog;
pub use confine::{check_sandbox, confine};
pub use gate::Gate;
