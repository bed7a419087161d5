//! JSON, with comments and trailing commas as people leave them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use jsonc_parser::common::Ranged;

use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, ast};
use regex::{Captures, Regex};
use serde_json::value::RawValue;

use super::tree::{Item, Items, Layout, Node, Value};
use super::{DEEPEST, Fault, Parsed, too_deep};

pub fn parse(text: &str) -> Result<Parsed, Fault> {
    let collect = CollectOptions { comments: CommentCollectionStrategy::Separate, tokens: false };
    let dialect = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let text = &without_lone_surrogates(text);
    let parsed = jsonc_parser::parse_to_ast(text, &collect, &dialect)
        .map_err(|error| (error.range().start, error.kind().to_string()))?;
    // Each is listed under the token before it, and again under the one after.
    let groups = parsed.comments.iter().flat_map(|all| all.values());
    let mut comments = Vec::from_iter(groups.flatten().map(|it| it.start()..it.end()));
    comments.sort_by_key(|comment| comment.start);
    comments.dedup();
    Ok((parsed.value.map(|value| node(value, 0)).transpose()?, comments))
}

/// The lists within `object`, outside any `section`, in strict JSON. As a tree they would take
/// twenty times their size.
pub fn lists_outside(text: &str, object: &str, section: &str, levels: usize) -> Vec<Range<usize>> {
    let fields: HashMap<String, &RawValue> = serde_json::from_str(object).unwrap_or_default();
    let values = fields.iter().filter(|(key, _)| *key != section).map(|(_, value)| value.get());
    let mut lists = Vec::new();
    for value in values.filter(|value| *value != "[]") {
        let start = value.as_ptr().addr() - text.as_ptr().addr();
        match value.as_bytes()[0] {
            b'[' => lists.push(start..start + value.len()),
            b'{' if levels > 1 => lists.extend(lists_outside(text, value, section, levels - 1)),
            _ => {}
        }
    }
    lists
}

/// JavaScript writes these when it cuts a string within an emoji, and the parser refuses them.
/// What takes their place is as long, so that every position holds.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\\\\|\\u(?i:d[89ab]\w\w\\ud[c-f]\w\w)|(\\u(?i:d[89a-f][0-9a-f]{2}))";
        Regex::new(pattern).expect("it is fixed")
    });
    ESCAPE.replace_all(text, |found: &Captures| {
        found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned()
    })
}

fn node(value: ast::Value, depth: usize) -> Result<Node, Fault> {
    let span = value.start()..value.end();
    let flow = |all: Result<_, _>| all.map(|all| Items { all, layout: Layout::Flow });
    let value = match value {
        ast::Value::Object(_) | ast::Value::Array(_) if depth == DEEPEST => {
            return Err(too_deep(span.start));
        }
        ast::Value::Object(object) => {
            let item = |it: ast::ObjectProp| {
                let span = it.start()..it.end();
                Ok(Item::new(it.name.as_str(), span, node(it.value, depth + 1)?))
            };
            Value::Map(flow(object.properties.into_iter().map(item).collect())?)
        }
        ast::Value::Array(array) => {
            let item = |it| node(it, depth + 1).map(|it| Item::new("", it.span.clone(), it));
            Value::List(flow(array.elements.into_iter().map(item).collect())?)
        }
        ast::Value::StringLit(text) => Value::Text(text.value.into()),
        ast::Value::BooleanLit(flag) => Value::Flag(flag.value),
        _ => Value::Other,
    };
    Ok(Node::new(span, value))
}
