//! Editing JSON as text. Only the changed items and their commas are touched, so comments, order
//! and spacing stay, and each edit has an exact reverse.

use std::ops::Range;

use jsonc_parser::ast::{Array, Object};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::{Token, TokenAndRange};
use serde_json::json;

use crate::document::{Document, is_comment, span};

pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

/// A value to write. Unlike serde_json's, its objects keep their order.
pub enum New {
    Text(String),
    List(Vec<String>),
    Object(Vec<Field>),
}

pub type Field = (String, New);

pub struct Editor<'a> {
    document: &'a Document<'a>,
    newline: &'static str,
    indent: &'a str,
    splices: Vec<Splice>,
}

impl<'a> Editor<'a> {
    pub fn new(document: &'a Document<'a>) -> Self {
        let first = document.root.as_ref().and_then(|root| root.properties.first());
        let indent = first.and_then(|first| own_line_indent(document.text, first.start()));
        Self {
            document,
            newline: if document.text.contains("\r\n") { "\r\n" } else { "\n" },
            indent: indent.unwrap_or("  "),
            splices: Vec::new(),
        }
    }

    pub fn replace(&mut self, range: Range<usize>, text: String) {
        if !range.is_empty() || !text.is_empty() {
            self.splices.push(Splice { range, text });
        }
    }

    /// Gives a file that holds no value its top-level object.
    pub fn create_root(&mut self, fields: Vec<Field>) {
        let end = self.document.text.len();
        let gap = if self.document.tokens.is_empty() { "" } else { self.newline };
        let root = self.render(&New::Object(fields), Some(""));
        self.replace(end..end, format!("{gap}{root}{}", self.newline));
    }

    /// Removes the properties named in `remove` and appends `add`. At most once for each object.
    pub fn change_object(&mut self, object: &Object, remove: &[&str], add: &[Field]) {
        let items =
            object.properties.iter().map(|item| (span(item), remove.contains(&item.name.as_str())));
        let on_lines = object.properties.is_empty();
        self.change_items(span(object), items.collect(), on_lines, &|editor, indent| {
            add.iter().map(|field| editor.render_field(field, indent)).collect()
        });
    }

    pub fn set_list(&mut self, list: &Array, values: &[String]) {
        // Items that only move back are left in place, so that a token among them is not copied
        // into the reverse of this edit.
        let present =
            list.elements.iter().map(|item| item.as_string_lit().map(|text| &*text.value));
        if let Some(first) = list.elements.first()
            && let Some(added) = values.len().checked_sub(list.elements.len())
            && present.eq(values[added..].iter().map(|value| Some(value.as_str())))
        {
            let front = values[..added].iter().map(|value| format!("{}, ", json!(value))).collect();
            return self.replace(first.start()..first.start(), front);
        }
        let items = list.elements.iter().map(|item| (span(item), true)).collect();
        self.change_items(span(list), items, false, &|_, _| {
            values.iter().map(|value| json!(value).to_string()).collect()
        });
    }

    /// `items` pairs each item with whether it goes. `render` gives the new ones, at an indent
    /// if they stand on lines of their own.
    fn change_items(
        &mut self,
        container: Range<usize>,
        items: Vec<(Range<usize>, bool)>,
        open_up: bool,
        render: &dyn Fn(&Self, Option<&str>) -> Vec<String>,
    ) {
        let text = self.document.text;
        let outer = open_up.then(|| line_indent(text, container.start));
        let indent = match items.last() {
            Some((last, _)) => own_line_indent(text, last.start).map(str::to_owned),
            None => outer.map(|outer| format!("{outer}{}", self.indent)),
        };
        let added = render(self, indent.as_deref());
        let trailing_comma = items.last().is_some_and(|(last, _)| self.comma_after(last).is_some());
        let last_kept = items.iter().rposition(|(_, goes)| !goes);

        for (index, (item, goes)) in items.iter().enumerate() {
            let is_followed = Some(index) != last_kept || !added.is_empty() || trailing_comma;
            if *goes {
                self.replace(self.start_with_space(item)..item.end, String::new());
            }
            match (self.comma_after(item), !goes && is_followed) {
                (Some(comma), false) => self.replace(comma, String::new()),
                (None, true) => self.replace(item.end..item.end, ",".into()),
                _ => {}
            }
        }
        if added.is_empty() {
            return;
        }

        let close = container.end - 1;
        let last = self.token_before(close);
        let gap = match &indent {
            Some(indent) => format!("{}{indent}", self.newline),
            None if matches!(last.token, Token::CommentLine(_)) => self.newline.to_owned(),
            None => " ".to_owned(),
        };
        let lead = if last_kept.is_none() && gap == " " { "" } else { &gap };
        let mut addition = format!("{lead}{}", added.join(&format!(",{gap}")));
        if trailing_comma {
            addition.push(',');
        }
        if let Some(outer) = outer.filter(|_| !text[last.range.end..close].contains('\n')) {
            addition.extend([self.newline, outer]);
        }
        self.replace(last.range.end..last.range.end, addition);
    }

    pub fn holds_comment(&self, node: &impl Ranged) -> bool {
        let mut inside = self
            .tokens_from(node.start())
            .iter()
            .take_while(|token| token.range.start < node.end());
        inside.any(|token| is_comment(&token.token))
    }

    fn token_before(&self, position: usize) -> &'a TokenAndRange<'a> {
        let tokens = &self.document.tokens;
        &tokens[tokens.partition_point(|token| token.range.start < position) - 1]
    }

    fn tokens_from(&self, position: usize) -> &'a [TokenAndRange<'a>] {
        let tokens = &self.document.tokens;
        &tokens[tokens.partition_point(|token| token.range.start < position)..]
    }

    fn comma_after(&self, item: &Range<usize>) -> Option<Range<usize>> {
        let next = self.tokens_from(item.end).iter().find(|token| !is_comment(&token.token))?;
        (next.token == Token::Comma).then_some(next.range.start..next.range.end)
    }

    /// An item goes with the space before it, unless what follows it needs that line break.
    fn start_with_space(&self, item: &Range<usize>) -> usize {
        let text = self.document.text;
        let before = self.token_before(item.start).range.end;
        let rest_of_line =
            self.tokens_from(item.end).iter().find(|token| token.token != Token::Comma);
        let shares_line =
            rest_of_line.is_some_and(|next| !text[item.end..next.range.start].contains('\n'));
        if shares_line && text[before..item.start].contains('\n') { item.start } else { before }
    }

    fn render_field(&self, (key, value): &Field, indent: Option<&str>) -> String {
        format!("{}: {}", json!(key), self.render(value, indent))
    }

    fn render(&self, value: &New, indent: Option<&str>) -> String {
        match value {
            New::Text(text) => json!(text).to_string(),
            New::List(items) => {
                let items: Vec<_> = items.iter().map(|item| json!(item).to_string()).collect();
                format!("[{}]", items.join(", "))
            }
            New::Object(fields) => {
                let inner = indent.map(|indent| format!("{indent}{}", self.indent));
                let gap = |indent: Option<&str>| {
                    indent.map_or(" ".into(), |indent| format!("{}{indent}", self.newline))
                };
                let inner = inner.as_deref();
                let fields: Vec<_> = fields
                    .iter()
                    .map(|field| gap(inner) + &self.render_field(field, inner))
                    .collect();
                format!("{{{}{}}}", fields.join(","), gap(indent))
            }
        }
    }

    /// The edits in the order of the text.
    pub fn finish(mut self) -> Vec<Splice> {
        self.splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        self.splices
    }
}

/// `splices` must be in order, and must not overlap.
pub fn apply(text: &str, splices: &[Splice]) -> String {
    let (mut changed, mut copied) = (String::with_capacity(text.len()), 0);
    for splice in splices {
        changed.extend([&text[copied..splice.range.start], &splice.text]);
        copied = splice.range.end;
    }
    changed + &text[copied..]
}

/// The space before `position`, if nothing else stands before it on its line.
fn own_line_indent(text: &str, position: usize) -> Option<&str> {
    let before = text[..position].trim_end_matches([' ', '\t']);
    before.ends_with('\n').then(|| &text[before.len()..position])
}

fn line_indent(text: &str, position: usize) -> &str {
    let line = &text[text[..position].rfind('\n').map_or(0, |newline| newline + 1)..position];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
