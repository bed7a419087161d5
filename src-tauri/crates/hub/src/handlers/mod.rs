//! What each request does.

pub mod call;
mod check;
pub mod clients;
pub mod doctor;
mod examine;
pub mod guard;
mod install;
pub mod keeping;
pub mod log;
pub mod observe;
pub mod review;
pub mod secrets;
pub mod servers;
