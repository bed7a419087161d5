//! The progress and log notifications that came while a call was open.

use std::fmt::Write;

/// A flood must fill neither memory nor the log. Past these, notifications are only counted.
const MOST_KEPT: usize = 1000;
const MOST_BYTES: usize = 256 * 1024;

#[derive(Default)]
pub struct Notifications {
    /// JSON objects, each followed by a comma.
    entries: String,
    kept: usize,
    left_out: usize,
}

impl Notifications {
    /// Returns whether it was kept.
    pub fn add(&mut self, after_ms: f64, message: &str) -> bool {
        let fits = self.kept < MOST_KEPT && self.entries.len() + message.len() <= MOST_BYTES;
        if fits {
            let _ = write!(self.entries, r#"{{"after_ms":{after_ms},"message":{message}}},"#);
            self.kept += 1;
        } else {
            self.left_out += 1;
        }
        fits
    }

    /// Something that a guard did. There are few of these, so they are always kept.
    pub fn remark(&mut self, after_ms: f64, text: &str) {
        let _ =
            write!(self.entries, "{},", serde_json::json!({ "after_ms": after_ms, "guard": text }));
    }

    /// A JSON array that is not masked yet, if there were any.
    pub fn json(&self) -> Option<String> {
        match self.left_out {
            0 => Some(format!("[{}]", self.entries.strip_suffix(',')?)),
            count => Some(format!(r#"[{}{{"left_out":{count}}}]"#, self.entries)),
        }
    }
}
