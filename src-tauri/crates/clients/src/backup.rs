use std::ops::Range;
use std::path::Path;

use api::Result;
use jsonc_parser::ast::{Object, Value};
use redact::{MASK, Masker};

use crate::document::{BOM, Document, span};
use crate::splice::{self, Splice};

/// A copy of a client's file that is safe to keep. Comments are left out, because old tokens
/// hide in them, and install never changes one.
pub fn without_tokens(original: &str, file: &Path, masker: &Masker) -> Result<String> {
    let text = original.strip_prefix(BOM).unwrap_or(original);
    let document = Document::parse(text, file)?;
    let mut tokens = Vec::new();
    document.root.iter().for_each(|root| find_in_object(root, &mut tokens));

    let masked = tokens.into_iter().map(|range| Splice { range, text: format!("\"{MASK}\"") });
    let comments = document.comments().map(|range| Splice { range, text: String::new() });
    let mut splices: Vec<Splice> = masked.chain(comments).collect();
    splices.sort_by_key(|splice| splice.range.start);
    let copy = splice::apply(text, &splices);
    Ok(String::from_utf8_lossy(&masker.json(copy.as_bytes())).into_owned())
}

fn find_in_object(object: &Object, tokens: &mut Vec<Range<usize>>) {
    for property in &object.properties {
        find(&property.value, &|text| redact::is_secret(property.name.as_str(), text), tokens);
    }
}

fn find(value: &Value, is_token: &dyn Fn(&str) -> bool, tokens: &mut Vec<Range<usize>>) {
    match value {
        Value::StringLit(text) if is_token(&text.value) => tokens.push(span(text)),
        Value::Object(object) => find_in_object(object, tokens),
        Value::Array(list) => {
            let mut previous = None;
            for element in &list.elements {
                find(element, &|text| redact::secret_in_argument(previous, text).is_some(), tokens);
                previous = element.as_string_lit().map(|text| &*text.value);
            }
        }
        _ => {}
    }
}
