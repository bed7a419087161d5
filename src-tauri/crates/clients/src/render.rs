//! New values as text. A JSON string is a string in all three formats.

use serde_json::json;

use crate::document::{Format, may_stand_bare};

/// Unlike serde_json's, its objects keep their order.
#[derive(Clone)]
pub enum New {
    Text(String),
    /// A number or switch, which all formats write alike.
    Literal(&'static str),
    List(Vec<New>),
    Object(Vec<Field>),
}

/// In a list, its key is empty.
pub type Field = (String, New);

impl New {
    pub fn texts(texts: &[String]) -> Self {
        Self::List(texts.iter().cloned().map(Self::Text).collect())
    }
}

pub struct Style<'a> {
    pub format: Format,
    pub newline: &'static str,
    pub indent: &'a str,
}

impl Style<'_> {
    fn key(&self, key: &str) -> String {
        let is_word =
            !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        match self.format {
            Format::Toml if is_word => key.into(),
            Format::Yaml if is_word && may_stand_bare(key) => key.into(),
            _ => json!(key).to_string(),
        }
    }

    /// For within brackets, at an indent if it stands on lines of its own.
    pub fn flow_field(&self, (key, value): &Field, indent: Option<&str>) -> String {
        match (&**key, self.format) {
            ("", _) => self.flow(value, indent),
            (_, Format::Toml) => format!("{} = {}", self.key(key), self.flow(value, None)),
            _ => format!("{}: {}", self.key(key), self.flow(value, indent)),
        }
    }

    pub fn flow(&self, value: &New, indent: Option<&str>) -> String {
        match value {
            New::Text(text) => json!(text).to_string(),
            New::Literal(text) => (*text).into(),
            New::List(items) => format!(
                "[{}]",
                Vec::from_iter(items.iter().map(|it| self.flow(it, None))).join(", ")
            ),
            New::Object(fields) => {
                let inner = indent.map(|indent| format!("{indent}{}", self.indent));
                let gap = |indent: Option<&str>| {
                    indent.map_or(" ".into(), |it| format!("{}{it}", self.newline))
                };
                let inner = inner.as_deref();
                let fields = Vec::from_iter(
                    fields.iter().map(|it| gap(inner) + &self.flow_field(it, inner)),
                );
                format!("{{{}{}}}", fields.join(","), gap(indent))
            }
        }
    }

    /// Its lines, each after a line break. The first starts with `prefix`.
    pub fn block_field(&self, field @ (key, value): &Field, prefix: &str) -> String {
        let (start, level) = (format!("{}{prefix}", self.newline), " ".repeat(prefix.len()));
        let children = |fields: &[Field], first: &str, rest: &str| -> String {
            let prefixes = std::iter::once(first).chain(std::iter::repeat(rest));
            fields
                .iter()
                .zip(prefixes)
                .map(|(field, prefix)| self.block_field(field, prefix))
                .collect()
        };
        match value {
            _ if self.format == Format::Toml => start + &self.flow_field(field, None),
            New::Object(fields) if key.is_empty() => children(fields, prefix, &level),
            New::Object(fields) => {
                let inner = level + "  ";
                format!("{start}{}:{}", self.key(key), children(fields, &inner, &inner))
            }
            New::List(items) if matches!(items.first(), Some(New::Object(_))) => {
                let (items, dash) = (
                    Vec::from_iter(items.iter().map(|it| (String::new(), it.clone()))),
                    level + "  - ",
                );
                format!("{start}{}:{}", self.key(key), children(&items, &dash, &dash))
            }
            _ => start + &self.flow_field(field, None),
        }
    }

    /// A TOML table with its header, below the table at `path`.
    pub fn section(&self, (key, value): &Field, path: &[&str]) -> String {
        let (New::Object(fields), path) = (value, [path, &[key]].concat()) else {
            unreachable!("a section is a table")
        };
        match &fields[..] {
            [only @ (_, New::Object(_))] => self.section(only, &path),
            _ => {
                let header = Vec::from_iter(path.iter().map(|key| self.key(key))).join(".");
                let lines: String =
                    fields.iter().map(|field| self.block_field(field, "")).collect();
                format!("[{header}]{lines}{}", self.newline)
            }
        }
    }
}
