//! Reading single fields out of JSON while leaving the rest as raw text.

mod scan;

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

/// Some fields of one object, in the order in which they were asked for.
pub struct Fields<'a, const N: usize> {
    pub values: [Option<&'a RawValue>; N],
    repeated: Vec<&'static str>,
    /// Keys that also stand in another case, which Go's parser takes for the same.
    lookalikes: Vec<&'static str>,
}

impl<const N: usize> Fields<'_, N> {
    /// One of `keys` that stands twice. Parsers disagree on which of its values counts.
    pub fn duplicate(&self, keys: &[&'static str]) -> Option<&'static str> {
        keys.iter().copied().find(|key| self.repeated.contains(key))
    }

    /// The same, or one that some parser would read where we do not.
    pub fn doubtful(&self, keys: &[&'static str]) -> Option<&'static str> {
        self.duplicate(keys).or(keys.iter().copied().find(|key| self.lookalikes.contains(key)))
    }
}

/// `None` unless `json` is one valid object. One pass, at any depth of nesting.
pub fn fields<'a, const N: usize>(
    json: &'a str,
    names: [&'static str; N],
) -> Option<Fields<'a, N>> {
    let mut fields = Fields { values: [None; N], repeated: Vec::new(), lookalikes: Vec::new() };
    scan::members(json, |key, value| {
        let key = text_of(key);
        // The long s is the one other letter that folds to any in the names that matter.
        let folded = if key.is_ascii() { Cow::from(&*key) } else { key.replace('ſ', "s").into() };
        let Some(index) = names.iter().position(|name| name.eq_ignore_ascii_case(&folded)) else {
            return;
        };
        let noted = match (names[index] == key, fields.values[index]) {
            (true, None) => return fields.values[index] = Some(value),
            (true, Some(_)) => &mut fields.repeated,
            (false, _) => &mut fields.lookalikes,
        };
        if !noted.contains(&names[index]) {
            noted.push(names[index]);
        }
    })?;
    Some(fields)
}

fn text_of(key: &str) -> Cow<'_, str> {
    if !key.contains('\\') {
        return key[1..key.len() - 1].into();
    }
    // Read as bytes, because a `String` refuses the lone surrogates that JSON allows.
    let bytes: serde_bytes::ByteBuf = serde_json::from_str(key).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// Like [`fields`], giving nothing for whatever is not an object.
pub fn pick<'a, const N: usize>(
    object: Option<&'a RawValue>,
    names: [&'static str; N],
) -> [Option<&'a RawValue>; N] {
    object.and_then(|raw| fields(raw.get(), names)).map_or([None; N], |fields| fields.values)
}

/// The value at `path` within nested objects.
pub fn at<'a>(object: Option<&'a RawValue>, path: &[&'static str]) -> Option<&'a RawValue> {
    path.iter().fold(object, |object, &name| pick(object, [name])[0])
}

/// An object's keys and values, in the order in which they were written.
pub fn entries(object: &RawValue) -> Option<Vec<(String, &RawValue)>> {
    let mut entries = Vec::new();
    scan::members(object.get(), |key, value| entries.push((text_of(key).into(), value)))?;
    Some(entries)
}

/// An array's items. Anything else has none.
pub fn items(array: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str(array.get()).unwrap_or_default()
}

pub fn decode<T: DeserializeOwned>(raw: Option<&RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

/// `json` with `part`, which must have been read from it, replaced.
pub fn replace(json: &str, part: &RawValue, with: &str) -> String {
    replace_all(json, &[(part, with)])
}

/// The same for several parts, in their order.
pub fn replace_all(json: &str, edits: &[(&RawValue, impl AsRef<str>)]) -> String {
    let (mut pieces, mut copied) = (Vec::new(), 0);
    for (part, with) in edits {
        let start = part.get().as_ptr() as usize - json.as_ptr() as usize;
        pieces.extend([&json[copied..start], with.as_ref()]);
        copied = start + part.get().len();
    }
    pieces.push(&json[copied..]);
    pieces.concat()
}

#[test]
fn a_lone_surrogate_in_one_key_hides_no_other() {
    let object = serde_json::from_str(r#"{"\ud800":1,"t\u006fols":2}"#).unwrap();
    assert_eq!(entries(object).unwrap()[1].0, "tools");
}
