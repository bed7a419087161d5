//! Calls in the forms that monitoring systems read. No I/O.

mod metrics;
mod spans;

pub use metrics::Metrics;
pub use spans::{Machine, spans};
