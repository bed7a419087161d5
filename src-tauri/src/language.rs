//! The language of the tray, its notifications and the window. English text is the key to any other.

use std::collections::HashMap;
use std::sync::LazyLock;

const CHINESE: &str = "zh-CN";

static TAG: LazyLock<&str> = LazyLock::new(|| choose(sys_locale::get_locales()));
static TRANSLATIONS: LazyLock<HashMap<String, String>> = LazyLock::new(|| match tag() {
    CHINESE => serde_json::from_str(include_str!("zh-CN.json")).expect("a test reads it"),
    _ => HashMap::new(),
});

pub fn tag() -> &'static str {
    if cfg!(test) { "en" } else { *TAG }
}

/// The first of the system's languages that we have.
fn choose(locales: impl IntoIterator<Item = String>) -> &'static str {
    let ours = |locale: String| match Vec::from_iter(locale.split('-'))[..] {
        ["en", ..] => Some("en"),
        ["zh"] | ["zh", "Hans" | "CN" | "SG", ..] => Some(CHINESE),
        _ => None,
    };
    locales.into_iter().find_map(ours).unwrap_or("en")
}

pub fn t(english: &str) -> String {
    TRANSLATIONS.get(english).map_or(english, String::as_str).into()
}

pub fn fill(english: &str, name: &str) -> String {
    t(english).replace("{name}", name)
}

pub fn counted(count: usize, one: &str, many: &str) -> String {
    t(if count == 1 { one } else { many }).replace("{count}", &count.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_systems_order_of_languages_decides() {
        for (locales, expected) in [
            ("zh-Hans-HK", CHINESE),
            ("de-DE zh-CN", CHINESE),
            ("en-GB zh-CN", "en"),
            ("zh-TW", "en"),
        ] {
            assert_eq!(choose(locales.split(' ').map(String::from)), expected, "{locales}");
        }
    }

    #[test]
    fn each_sentence_of_the_menu_and_the_notices_is_translated() {
        let chinese: HashMap<String, String> =
            serde_json::from_str(include_str!("zh-CN.json")).unwrap();
        for source in [include_str!("menu.rs"), include_str!("notices.rs")] {
            let code = source.split("#[cfg(test)]").next().unwrap();
            let is_sentence = |text: &&str| text.contains(|c: char| c.is_ascii_lowercase());
            for text in code.split('"').skip(1).step_by(2).filter(is_sentence) {
                assert!(chinese.contains_key(text), "{text}");
            }
        }
    }
}
