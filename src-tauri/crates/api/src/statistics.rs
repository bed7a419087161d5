//! Counts over many calls.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Each list has its busiest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Overview {
    pub total: Figures,
    pub servers: Vec<Figures>,
    pub tools: Vec<Figures>,
    pub clients: Vec<Figures>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Figures {
    /// Of the server, tool or client. A request that is no tool call goes by its method.
    pub name: String,
    /// For a tool.
    pub server: Option<String>,
    /// The terms that select these calls.
    pub query: String,
    pub calls: i64,
    pub failures: i64,
    /// This and `p95_ms` are within 3%.
    pub median_ms: Option<f64>,
    pub p95_ms: Option<f64>,
    pub reply_bytes: i64,
}

/// What has happened since some moment.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct News {
    pub total: Figures,
    /// Those that had not been called before.
    pub tools: Vec<Figures>,
}

/// Bars of equal length, in milliseconds since 1970.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Timeline {
    pub start: i64,
    pub step: i64,
    pub calls: Vec<i64>,
    pub failures: Vec<i64>,
    /// Earlier calls match too, but counting them would mean reading each.
    pub is_partial: bool,
}
