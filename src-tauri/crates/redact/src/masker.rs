use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use parking_lot::RwLock;
use regex::bytes::{Regex, RegexBuilder};

use crate::classify::{self, WORD_LIKE};
use crate::escapes::{self, Pattern};
use crate::{Personal, shapes};

pub const MASK: &str = "[masked]";

/// Masking anything shorter would garble the log, and give the value away by its gaps.
const SHORTEST_SECRET: usize = 4;
/// A line of a longer secret is masked alone too, as logs are masked line by line.
const SHORTEST_LINE: usize = 16;
/// JSON may spell any character as an escape, which would hide a token from a plain search.
const ESCAPED_LETTER: &str = r"\\u00(?:2[dDeEfF]|3[0-9aA]|[4-7][0-9a-fA-F])";

/// A pattern that happens to match one of these whole strings would wreck the message.
#[rustfmt::skip]
const PROTOCOL_WORDS: &[&str] = &[
    "jsonrpc", "2.0", "id", "method", "params", "result", "error", "code", "message", "data", "name",
    "arguments", "tools/call", "content", "structuredContent", "isError", "type", "text", "image",
    "audio", "resource", "resource_link", "resultType", "complete", "input_required",
];

/// Replaces known secrets, well-known token shapes and the user's patterns with [`MASK`].
#[derive(Clone)]
pub struct Masker {
    secrets: BTreeSet<String>,
    known: Option<Regex>,
    /// Matches wherever masking may be needed. Most messages cost this one pass.
    suspect: Regex,
    patterns: Vec<Pattern>,
    finds_keys: bool,
}

impl Default for Masker {
    fn default() -> Self {
        Self::new(BTreeSet::new())
    }
}

impl Masker {
    pub fn new(secrets: BTreeSet<String>) -> Self {
        let within = Vec::from_iter(secrets.iter().flat_map(|it| classify::secrets_in_json(it)));
        let mut literals: Vec<&str> = secrets
            .iter()
            .chain(&within)
            .flat_map(|secret| {
                let lines =
                    secret.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE);
                // The password in a connection string may be printed alone.
                let parts = classify::secrets_within(secret).filter(|span| span.len() >= WORD_LIKE);
                lines
                    .chain(parts.map(|span| &secret[span]))
                    .chain([secret.trim().trim_start_matches("Bearer ")])
            })
            .filter(|literal| literal.len() >= SHORTEST_SECRET)
            .collect();
        // The first alternative wins, so one secret must not hide the end of a longer one.
        literals.sort_by_key(|literal| (std::cmp::Reverse(literal.len()), *literal));
        literals.dedup();
        let known: Vec<String> = literals.into_iter().map(in_any_spelling).collect();
        let suspect = any_of(
            shapes::rough_patterns()
                .chain([ESCAPED_LETTER])
                .chain(known.iter().map(String::as_str)),
        );
        let known = (!known.is_empty()).then(|| any_of(known.iter().map(String::as_str)));
        Self { secrets, known, suspect, patterns: Vec::new(), finds_keys: true }
    }

    /// A masker for some of what this one masks, and for personal data.
    pub fn only(&self, keys: bool, patterns: bool, personal: &[Personal]) -> Self {
        let own = self.patterns.iter().filter(|_| patterns).cloned();
        let patterns = own.chain(personal.iter().flat_map(|kind| kind.patterns())).collect();
        Self { patterns, finds_keys: keys, ..self.clone() }
    }

    /// The user's patterns are written for decoded text, so nothing rules them out beforehand.
    fn may_change(&self, text: &[u8]) -> bool {
        !self.patterns.is_empty() || self.suspect.is_match(text)
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self.may_change(text.as_bytes()) {
            return text.into();
        }
        let known = self.known.iter().flat_map(|known| known.find_iter(text.as_bytes()));
        let mut spans: Vec<Range<usize>> = known
            .map(|found| found.range())
            .filter(|span| !is_part_of_word(text, span))
            .chain(shapes::find(text.as_bytes()))
            .take_while(|_| self.finds_keys)
            .chain(
                self.patterns
                    .iter()
                    .filter(|_| !PROTOCOL_WORDS.contains(&text))
                    .flat_map(|it| escapes::find_through(it, text)),
            )
            .collect();
        if spans.is_empty() {
            return text.into();
        }
        spans.sort_by_key(|span| span.start);
        let (mut masked, mut copied) = (String::new(), 0);
        for span in spans {
            if span.start >= copied {
                masked.push_str(&text[copied..span.start]);
                masked.push_str(MASK);
            }
            copied = copied.max(span.end);
        }
        (masked + &text[copied..]).into()
    }

    /// Masks within each string and number of valid JSON. The result is valid JSON too, and
    /// whatever holds no token keeps its bytes.
    pub fn json<'a>(&self, json: &'a [u8]) -> Cow<'a, [u8]> {
        static SCALAR: LazyLock<Regex> =
            LazyLock::new(|| any_of([r#""(?:[^"\\]|\\.)*""#, r"-?\d[\d.eE+-]*"].into_iter()));
        static KEY: LazyLock<Regex> = LazyLock::new(|| any_of([shapes::SECRET_KEY].into_iter()));
        if !self.may_change(json) {
            return json.into();
        }
        let (mut masked, mut copied) = (Vec::new(), 0);
        let named: BTreeSet<usize> =
            KEY.find_iter(json).take_while(|_| self.finds_keys).map(|key| key.end()).collect();
        for scalar in SCALAR.find_iter(json) {
            let is_named = named.contains(&scalar.start()) && scalar.as_bytes() != b"\"\"";
            if !is_named && !self.may_change(scalar.as_bytes()) {
                continue;
            }
            // Read as bytes, because a `String` refuses the lone surrogates that JSON allows.
            let decoded = serde_json::from_slice::<serde_bytes::ByteBuf>(scalar.as_bytes());
            let text = String::from_utf8_lossy(decoded.as_ref().map_or(scalar.as_bytes(), |b| b));
            if let Cow::Owned(text) =
                if is_named { MASK.to_owned().into() } else { self.text(&text) }
            {
                masked.extend_from_slice(&json[copied..scalar.start()]);
                masked.extend_from_slice(serde_json::Value::String(text).to_string().as_bytes());
                copied = scalar.end();
            }
        }
        if copied == 0 { json.into() } else { [&masked, &json[copied..]].concat().into() }
    }
}

/// A password such as `root` is not what `chroot` is about.
fn is_part_of_word(text: &str, span: &Range<usize>) -> bool {
    let (before, found, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
    let is_letter = |c: char| c.is_ascii_lowercase();
    let follows_letter = before.strip_suffix(is_letter).is_some_and(|rest| !rest.ends_with('\\'));
    found.len() < WORD_LIKE
        && found.chars().all(is_letter)
        && (follows_letter || after.starts_with(is_letter))
}

fn any_of<'a>(patterns: impl Iterator<Item = &'a str>) -> Regex {
    RegexBuilder::new(&patterns.collect::<Vec<_>>().join("|"))
        .unicode(false)
        .size_limit(usize::MAX)
        .build()
        .expect("the patterns are fixed or escaped")
}

/// A pattern for `secret` as it is, percent-encoded, or JSON-escaped any number of times.
fn in_any_spelling(secret: &str) -> String {
    let mut pattern = String::new();
    for c in secret.chars() {
        if c.is_ascii_alphanumeric() || c == '_' || c == '-' {
            pattern.push(c);
            continue;
        }
        let (mut plain, mut percent, mut escaped) = (String::new(), String::new(), String::new());
        for byte in c.encode_utf8(&mut [0; 4]).bytes() {
            let _ = (write!(plain, r"\x{byte:02x}"), write!(percent, "%{byte:02x}"));
        }
        for unit in c.encode_utf16(&mut [0; 2]) {
            let _ = write!(escaped, r"\\+u{unit:04x}");
        }
        let short = match c {
            '"' => r#"|\\+""#,
            '\\' => r"|\\+",
            '/' => r"|\\+/",
            '\n' => r"|\\+n",
            '\r' => r"|\\+r",
            '\t' => r"|\\+t",
            '\x08' => r"|\\+b",
            '\x0c' => r"|\\+f",
            _ => "",
        };
        let _ = write!(pattern, "(?:{plain}|(?i:{percent}|{escaped}){short})");
    }
    pattern
}

/// A masker that learns secrets as they become known.
#[derive(Clone, Default)]
pub struct SharedMasker(Arc<RwLock<Arc<Masker>>>);

impl SharedMasker {
    pub fn get(&self) -> Arc<Masker> {
        self.0.read().clone()
    }

    pub fn learn<'a>(&self, secrets: impl IntoIterator<Item = &'a str>) {
        self.change(|all| all.extend(secrets.into_iter().map(str::to_owned)));
    }

    /// For one that has expired.
    pub fn forget(&self, secret: &str) {
        self.change(|all| _ = all.remove(secret));
    }

    fn change(&self, change: impl FnOnce(&mut BTreeSet<String>)) {
        let current = self.0.upgradable_read();
        let mut all = current.secrets.clone();
        change(&mut all);
        if all.len() != current.secrets.len() {
            let masker =
                Arc::new(Masker { patterns: current.patterns.clone(), ..Masker::new(all) });
            *parking_lot::RwLockUpgradableReadGuard::upgrade(current) = masker;
        }
    }

    pub fn set_patterns(&self, patterns: Vec<regex::Regex>) {
        Arc::make_mut(&mut self.0.write()).patterns =
            patterns.into_iter().map(|regex| Pattern { regex, confirm: |_, _| true }).collect();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    #[track_caller]
    fn check(secrets: &[&str], json: &str, expected: &str) {
        let masker = Masker::new(secrets.iter().map(|secret| secret.to_string()).collect());
        assert_eq!(str::from_utf8(&masker.json(json.as_bytes())).unwrap(), expected);
    }

    #[test]
    fn only_the_secret_changes() {
        check(
            &["hunter22"],
            r#"{ "n": 1e400, "é": "\u00e9", "a": "is hunter22!" }"#,
            r#"{ "n": 1e400, "é": "\u00e9", "a": "is [masked]!" }"#,
        );
    }

    #[test]
    fn escapes_hide_nothing() {
        check(&["hunter22"], r#""\u0068unter22""#, r#""[masked]""#);
        check(&["pä/ss"], r#""p\u00E4\/ss""#, r#""[masked]""#);
        check(&["p@ss word"], r#""x=p%40ss%20word""#, r#""x=[masked]""#);
        check(&["hunter22"], r#""\ud800 hunter22""#, "\"\u{fffd}\u{fffd}\u{fffd} [masked]\"");
        check(&[], &format!(r#""a\nghp_{}""#, "x".repeat(36)), r#""a\n[masked]""#);
    }

    #[test]
    fn a_value_under_a_telling_name_is_masked_at_any_depth() {
        let mut pair =
            ["a b", MASK].map(|value| json!({ "dbPassword": value, "max_tokens": 9, "z": "" }));
        for _ in 0..4 {
            check(&[], &pair[0].to_string(), &pair[1].to_string());
            pair = pair.map(|inner| json!({ "text": inner.to_string() }));
        }
        let schema =
            r#"{"password":{"type":"string"},"secret":true,"api_key":"","nextPageToken":"a"}"#;
        check(&[], schema, schema);
    }

    #[test]
    fn a_users_pattern_is_found_through_escapes() {
        let masker = SharedMasker::default();
        masker.set_patterns(vec![regex::Regex::new(r"\b工号 \d+/\d|x*").unwrap()]);
        masker.learn(["another"]);
        let mut pair = [r"é\n\u5de5\u53f7 12\/3\t", r"é\n[masked]\t"].map(|it| json!(it));
        for _ in 0..3 {
            assert_eq!(
                masker.get().json(pair[0].to_string().as_bytes()),
                pair[1].to_string().as_bytes()
            );
            pair = pair.map(|inner| json!([inner.to_string()]));
        }
    }

    #[test]
    fn the_result_stays_json() {
        check(&["12345678"], "[12345678,true]", r#"["[masked]",true]"#);
        check(&["true"], r#"[true,"true"]"#, r#"[true,"[masked]"]"#);
        check(&["note"], r#""a\note""#, r#""a\note""#);
    }

    #[test]
    fn a_short_word_is_masked_only_where_it_stands_alone() {
        check(
            &["root"],
            r#""chroot roots =root \\nroot""#,
            r#""chroot roots =[masked] \\n[masked]""#,
        );
    }

    #[test]
    fn a_secret_that_starts_another_does_not_expose_its_end() {
        check(&["abcd", "abcdefgh"], r#""abcdefgh""#, r#""[masked]""#);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 48, ..Default::default() })]

        #[test]
        fn no_secret_survives_any_depth_of_json(
            secret in r#"Q[a-z"\\/\n\té漢😀&<%-]{4,12}Z"#,
            around in "[ -~é]{0,8}",
            depth in 0..3usize,
        ) {
            let mut document = json!({ "value": format!("{around}{secret}{around}") });
            for _ in 0..depth {
                document = json!({ "value": document.to_string() });
            }
            let masker = Masker::new([secret].into());
            let mut masked: Value = serde_json::from_slice(&masker.json(document.to_string().as_bytes())).unwrap();
            for _ in 0..depth {
                masked = serde_json::from_str(masked["value"].as_str().unwrap()).unwrap();
            }
            prop_assert_eq!(&masked["value"], &json!(format!("{around}{MASK}{around}")));
        }
    }
}

#[test]
fn the_token_in_a_stored_url_is_masked_alone_too() {
    let masker = Masker::new(["https://a.example/s/Zq3vT8mK1xW5nB7cR2dF9gH4/mcp".into()].into());
    assert_eq!(masker.text("POST /s/Zq3vT8mK1xW5nB7cR2dF9gH4/mcp"), "POST /s/[masked]/mcp");
}
