use api::limits::BATCH_MESSAGES;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::json;

/// The envelope of one JSON-RPC message. Everything in it is still raw text.
pub struct Message<'a> {
    pub text: &'a str,
    pub id: Option<&'a RawValue>,
    pub method: Option<String>,
    pub params: Option<&'a RawValue>,
    pub result: Option<&'a RawValue>,
    pub error: Option<&'a RawValue>,
    pub(crate) has_version: bool,
    pub(crate) duplicate: Option<&'static str>,
    /// A key that the other side may read otherwise than a guard does.
    pub(crate) doubtful: Option<&'static str>,
}

impl<'a> Message<'a> {
    /// `None` unless `text` is one JSON object.
    pub fn parse(text: &'a str) -> Option<Self> {
        let fields = json::fields(text, ["jsonrpc", "id", "method", "params", "result", "error"])?;
        let [version, id, method, params, result, error] = fields.values;
        Some(Self {
            text: text.trim_ascii(),
            id,
            // A method that is no string is the receiver's to refuse, but it is still a request.
            method: method.map(|raw| json::decode(method).unwrap_or_else(|| raw.get().to_owned())),
            params,
            result,
            error: error.filter(|error| error.get() != "null"),
            has_version: version.is_some(),
            duplicate: fields.duplicate(&["id", "method", "params"]),
            doubtful: fields.doubtful(&["id", "method", "params", "result", "error"]),
        })
    }

    /// Counting takes no memory, and reading 64 MiB of `{},` would take gigabytes.
    pub(crate) fn is_oversized_batch(text: &str) -> bool {
        serde_json::from_str::<Vec<IgnoredAny>>(text).is_ok_and(|all| all.len() > BATCH_MESSAGES)
    }

    pub(crate) fn parse_batch(text: &'a str) -> Option<Vec<Self>> {
        if Self::is_oversized_batch(text) {
            return None;
        }
        let elements: Vec<&RawValue> = serde_json::from_str(text).ok()?;
        let messages = elements.into_iter().map(|element| Self::parse(element.get()));
        messages.collect::<Option<Vec<_>>>().filter(|batch| !batch.is_empty())
    }

    /// One message, or the elements of a batch.
    pub fn parse_all(text: &'a str) -> Option<Vec<Self>> {
        Self::parse(text).map(|message| vec![message]).or_else(|| Self::parse_batch(text))
    }

    /// Its id, if it is a request.
    pub fn request_id(&self) -> Option<Id> {
        self.id.filter(|_| self.method.is_some()).map(|id| Id::new(id.get()))
    }

    pub fn error_code(&self) -> Option<i64> {
        json::decode(json::at(self.error, &["code"]))
    }

    pub fn is_reply(&self) -> bool {
        self.method.is_none() && (self.result.is_some() || self.error.is_some())
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }
}

/// A request id as its sender wrote it.
#[derive(Clone, Debug)]
pub struct Id(String);

impl Id {
    pub fn new(json: &str) -> Self {
        Self(json.to_owned())
    }

    pub fn json(&self) -> &str {
        &self.0
    }

    /// A peer may spell the same id in its own way: `"\u00e9"` for `"é"`, `1.0` for `1`.
    pub fn matches(&self, other: &str) -> bool {
        fn whole(number: &str) -> &str {
            number.strip_suffix(".0").unwrap_or(number)
        }
        let text = |json| serde_json::from_str::<String>(json).ok();
        whole(&self.0) == whole(other)
            || ((self.0.contains('\\') || other.contains('\\'))
                && text(&self.0).is_some_and(|mine| Some(mine) == text(other)))
    }
}
