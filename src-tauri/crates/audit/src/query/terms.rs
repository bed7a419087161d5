//! A query's text, as terms.

use api::QUERY_KEYS;

#[derive(Debug, PartialEq)]
pub struct Term {
    pub negated: bool,
    pub key: Option<&'static str>,
    pub value: String,
}

/// The text that [`split`] reads back as this key and value.
pub fn term(key: &str, value: &str) -> String {
    match value.starts_with('"') || value.contains(char::is_whitespace) {
        true => format!("{key}:\"{}\"", value.replace('"', "\"\"")),
        false => format!("{key}:{value}"),
    }
}

/// A quote that is never closed runs to the end, as it does while someone is still typing.
pub fn split(text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        // Two minuses start a flag that someone is looking for.
        let unsigned = rest
            .strip_prefix('-')
            .filter(|rest| rest.starts_with(|c: char| !c.is_whitespace() && c != '-'));
        rest = unsigned.unwrap_or(rest);
        let keyed = QUERY_KEYS
            .into_iter()
            .find_map(|(key, _)| Some((key, rest.strip_prefix(key)?.strip_prefix(':')?)));
        rest = keyed.map_or(rest, |(_, value)| value);
        let (value, after) = match rest.strip_prefix('"') {
            Some(quoted) => unquote(quoted),
            None => {
                let (value, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
                (value.to_owned(), after)
            }
        };
        terms.push(Term { negated: unsigned.is_some(), key: keyed.map(|(key, _)| key), value });
        rest = after.trim_start();
    }
    terms
}

/// Within quotes, two quotes stand for one.
fn unquote(mut rest: &str) -> (String, &str) {
    let mut value = String::new();
    loop {
        let (part, after) = rest.split_once('"').unwrap_or((rest, ""));
        value.push_str(part);
        let Some(more) = after.strip_prefix('"') else { return (value, after) };
        value.push('"');
        rest = more;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn terms_come_back_as_written(
            terms in prop::collection::vec((any::<bool>(), prop::sample::select(&QUERY_KEYS[..]), "[a-z: \"漢\\\\-]{1,8}"), 0..5),
        ) {
            let written: Vec<String> = terms.iter().map(|(negated, (key, _), value)| {
                format!("{}{}", if *negated { "-" } else { "" }, term(key, value))
            }).collect();
            let expected: Vec<Term> = terms.into_iter().map(|(negated, (key, _), value)| Term { negated, key: Some(key), value }).collect();
            prop_assert_eq!(split(&written.join("  ")), expected);
        }

        #[test]
        fn any_text_parses_or_is_explained(text in "(since:|slower:|larger:|is:|outcome:|[-\" a1é(])*") {
            if let Err(error) = crate::Query::parse(&text, &jiff::ZonedDateTime::now()) {
                prop_assert_eq!(error.code, api::Code::InvalidInput);
            }
        }
    }
}
