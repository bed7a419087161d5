//! Reading single fields out of JSON while leaving the rest as raw text.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IgnoredAny, MapAccess};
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
    let mut parser = serde_json::Deserializer::from_str(json);
    let fields = parser.deserialize_map(Wanted(names)).ok()?;
    parser.end().ok().map(|()| fields)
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
    serde_json::Deserializer::from_str(object.get()).deserialize_map(Entries).ok()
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

struct Wanted<const N: usize>([&'static str; N]);

impl<'de, const N: usize> de::Visitor<'de> for Wanted<N> {
    type Value = Fields<'de, N>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = Fields { values: [None; N], repeated: Vec::new(), lookalikes: Vec::new() };
        while let Some(index) = map.next_key_seed(IndexIn(&self.0))? {
            match index {
                Some((index, true)) if fields.values[index].is_none() => {
                    fields.values[index] = Some(map.next_value()?);
                }
                _ => {
                    let is_exact = index.is_some_and(|(_, is_exact)| is_exact);
                    let noted =
                        if is_exact { &mut fields.repeated } else { &mut fields.lookalikes };
                    noted.extend(
                        index.map(|(index, _)| self.0[index]).filter(|it| !noted.contains(it)),
                    );
                    map.next_value::<IgnoredAny>()?;
                }
            }
        }
        Ok(fields)
    }
}

/// Reads a key as its place among the wanted names, and whether it has their case.
struct IndexIn<'a>(&'a [&'static str]);

impl<'de> DeserializeSeed<'de> for IndexIn<'_> {
    type Value = Option<(usize, bool)>;

    fn deserialize<D: Deserializer<'de>>(self, key: D) -> Result<Self::Value, D::Error> {
        // Read as text it could hold no lone surrogate, and as bytes it could hold a raw tab.
        let key = <&RawValue>::deserialize(key)?;
        key.deserialize_bytes(self).map_err(de::Error::custom)
    }
}

impl de::Visitor<'_> for IndexIn<'_> {
    type Value = Option<(usize, bool)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_bytes<E>(self, key: &[u8]) -> Result<Self::Value, E> {
        // The long s is the one other letter that folds to any in the names that matter.
        let folded = (!key.is_ascii()).then(|| String::from_utf8_lossy(key).replace('ſ', "s"));
        let folded = folded.as_ref().map_or(key, String::as_bytes);
        let index = self.0.iter().position(|name| name.as_bytes().eq_ignore_ascii_case(folded));
        Ok(index.map(|index| (index, self.0[index].as_bytes() == key)))
    }
}

struct Entries;

impl<'de> de::Visitor<'de> for Entries {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
