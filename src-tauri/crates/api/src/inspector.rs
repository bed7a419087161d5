use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// One open connection of the inspector to a server.
pub type InspectionId = u64;

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Inspected {
    /// Comes first.
    Opened { inspection: InspectionId, can_subscribe: bool },
    /// `params` is JSON text.
    Notified { method: String, params: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum OfferKind {
    Tools,
    Resources,
    Templates,
    Prompts,
}

/// A tool, resource or prompt.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Offer {
    /// Its definition, as the server sent it.
    pub json: String,
    /// Roughly what it takes of a model's context.
    pub tokens: usize,
}

/// `arguments` is JSON text.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Probe {
    Call {
        name: String,
        arguments: String,
    },
    Prompt {
        name: String,
        arguments: String,
    },
    Read {
        uri: String,
    },
    /// Lasts until it is abandoned.
    Subscribe {
        uri: String,
    },
}
