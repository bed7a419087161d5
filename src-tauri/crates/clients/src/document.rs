//! Reading a client's JSON file, with comments and trailing commas as people leave them.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use api::limits::{CLIENT_FILE_BYTES, MIB};
use api::{Code, Context, Error, Result};
use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::{Token, TokenAndRange};
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions};

pub const BOM: &str = "\u{feff}";
const DEEPEST: usize = 128;

/// A file's text, or `None` if it is missing.
pub fn read_file(file: &Path) -> Result<Option<String>> {
    if !file.try_exists().on_file("read", file)? {
        return Ok(None);
    }
    if file.metadata().on_file("read", file)?.len() > CLIENT_FILE_BYTES as u64 {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("{} is larger than {} MiB.", file.display(), CLIENT_FILE_BYTES / MIB),
            "Check that it is the client's config file, and trim it.",
        ));
    }
    String::from_utf8(std::fs::read(file).on_file("read", file)?).map(Some).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        invalid(file, &String::from_utf8_lossy(valid), "the text is not UTF-8", "Save it as UTF-8")
    })
}

/// `before` is the text up to the fault.
fn invalid(file: &Path, before: &str, problem: &str, fix: &str) -> Error {
    Error::new(
        Code::ClientConfigInvalid,
        format!("{}, line {}: {problem}.", file.display(), before.matches('\n').count() + 1),
        format!("{fix}, then try again. The file was not changed."),
    )
}

pub fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

pub struct Document<'a> {
    pub text: &'a str,
    /// `None` in an empty file.
    pub root: Option<Object<'a>>,
    /// Comments included.
    pub tokens: Vec<TokenAndRange<'a>>,
    file: &'a Path,
}

impl<'a> Document<'a> {
    /// `text` must have no BOM.
    pub fn parse(text: &'a str, file: &'a Path) -> Result<Self> {
        let collect =
            CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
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
        let mut document = Self { text, root: None, tokens: Vec::new(), file };
        let parsed = jsonc_parser::parse_to_ast(text, &collect, &dialect)
            .map_err(|error| document.fault(error.range().start, &error.kind().to_string()))?;
        document.tokens = parsed.tokens.unwrap_or_default();
        document.check_depth()?;
        document.root = match parsed.value {
            Some(Value::Object(root)) => Some(root),
            Some(other) => return Err(document.fault(other.start(), "expected an object")),
            None => None,
        };
        Ok(document)
    }

    fn check_depth(&self) -> Result<()> {
        let mut depth = 0;
        for token in &self.tokens {
            match token.token {
                Token::OpenBrace | Token::OpenBracket if depth == DEEPEST => {
                    return Err(self.fault(
                        token.range.start,
                        &format!("more than {DEEPEST} levels of nesting"),
                    ));
                }
                Token::OpenBrace | Token::OpenBracket => depth += 1,
                Token::CloseBrace | Token::CloseBracket => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }

    pub fn fault(&self, at: usize, problem: &str) -> Error {
        let before = &self.text[..self.text.floor_char_boundary(at)];
        invalid(self.file, before, problem, "Correct the JSON")
    }

    /// The object of servers under `key`, if there is one.
    pub fn servers(&self, key: &str) -> Result<Option<&Object<'a>>> {
        let Some(root) = &self.root else { return Ok(None) };
        self.check_unique(root)?;
        match root.get(key).map(|property| &property.value) {
            Some(Value::Object(servers)) => self.check_unique(servers).map(|()| Some(servers)),
            Some(other) => Err(self.fault(other.start(), &format!("\"{key}\" must be an object"))),
            None => Ok(None),
        }
    }

    /// With a key twice, we might change one value while the client reads the other.
    pub fn check_unique(&self, object: &Object) -> Result<()> {
        let mut keys = HashSet::new();
        match object.properties.iter().find(|property| !keys.insert(property.name.as_str())) {
            Some(again) => Err(self
                .fault(again.start(), &format!("the key {:?} stands twice", again.name.as_str()))),
            None => Ok(()),
        }
    }

    pub fn comments(&self) -> impl Iterator<Item = Range<usize>> {
        let comments = self.tokens.iter().filter(|token| is_comment(&token.token));
        comments.map(|token| token.range.start..token.range.end)
    }

    pub fn is_strict_json(&self) -> bool {
        self.root.is_none() || serde_json::from_str::<serde::de::IgnoredAny>(self.text).is_ok()
    }
}

pub fn is_comment(token: &Token) -> bool {
    matches!(token, Token::CommentLine(_) | Token::CommentBlock(_))
}
