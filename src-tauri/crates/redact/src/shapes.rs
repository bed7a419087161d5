//! Tokens that give themselves away by their form.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// A token that starts with a fixed prefix.
struct Shape {
    pattern: &'static str,
    /// A made-up token, in two parts so that secret scanners leave this file alone.
    #[cfg_attr(not(test), expect(dead_code))]
    sample: (&'static str, &'static str),
}

const fn shape(pattern: &'static str, prefix: &'static str, rest: &'static str) -> Shape {
    Shape { pattern, sample: (prefix, rest) }
}

const FILL: &str = "Zq3vT8mK1xW5nB7cR2dF9gH4jL6pS0aY1uE8";

const SHAPES: &[Shape] = &[
    // Our own HTTP endpoint
    shape(r"mcpt_[A-Za-z0-9]{32,}", "mcpt_", FILL),
    // GitHub
    shape(r"gh[pousr]_[A-Za-z0-9]{20,}", "ghp_", FILL),
    shape(r"github_pat_\w{20,}", "github_pat_11", FILL),
    // GitLab
    shape(r"glpat-[\w-]{20,}", "glpat-", FILL),
    // OpenAI, Anthropic, DeepSeek, OpenRouter. A plain hyphenated name has no run this long.
    shape(r"sk-[\w-]*?[A-Za-z0-9]{16}[\w-]*", "sk-ant-api03-", FILL),
    // Stripe
    shape(r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}", "sk_live_", FILL),
    // Slack
    shape(r"xox[abeprs]-[A-Za-z0-9-]{10,}", "xoxb-12-", FILL),
    shape(r"xapp-\d-[A-Za-z0-9-]{10,}", "xapp-1-", FILL),
    // AWS
    shape(r"A[KS]IA[A-Z0-9]{16}\b", "AKIA", "Q3T8K1W5B7R2F9H4"),
    // Google
    shape(r"AIza[\w-]{35,}", "AIza", FILL),
    shape(r"ya29\.[\w.-]{20,}", "ya29.", FILL),
    // npm, PyPI, Hugging Face
    shape(r"npm_[A-Za-z0-9]{36,}", "npm_", FILL),
    shape(r"pypi-AgE[\w-]{20,}", "pypi-AgE", FILL),
    shape(r"hf_[A-Za-z0-9]{30,}", "hf_", FILL),
    // Notion, Linear, Figma, Supabase, Tavily
    shape(r"ntn_[A-Za-z0-9]{30,}", "ntn_", FILL),
    shape(r"lin_api_[A-Za-z0-9]{30,}", "lin_api_", FILL),
    shape(r"figd_[\w-]{30,}", "figd_", FILL),
    shape(r"sbp_[A-Za-z0-9]{30,}", "sbp_", FILL),
    shape(r"tvly-[\w-]{20,}", "tvly-", FILL),
    // JSON Web Token
    shape(r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*", "eyJhbGciOiJub25l.eyJzdWIiOiIxMjMi.", FILL),
    // PEM private key. One that was cut short is masked as far as it goes.
    shape(
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[\w\s+/=:,.]|\\+[nr/]|-[\w])*(?:-----END [A-Z ]*-----)?",
        "-----BEGIN RSA PRIVATE",
        " KEY-----\nZq3vT8mK1xW5nB7c\nR2dF9gH4\n-----END RSA PRIVATE KEY-----",
    ),
];

/// The end of a name whose value is a secret. A bare `token` is more often a cursor or a word.
macro_rules! secret_name {
    () => {
        r"(?i:passw(?:or)?d|passphrase|secret|(?:api|secret|private|access)[_-]?key|(?:access|refresh|auth|api|session)[_-]?token|(?-i:[A-Z]_TOKEN))"
    };
}

/// The end of a JSON key whose value is a secret.
macro_rules! secret_key {
    () => {
        concat!("(?:", secret_name!(), r#"|(?i:authorization|cookie))\\*"\s*:\s*"#)
    };
}
pub const SECRET_KEY: &str = secret_key!();

/// Tokens known by what stands around them. The group that matches is the token.
const IN_CONTEXT: &[&str] = &[
    r#"://[^\s/:@"\\]*:([^\s/"\\]+)@"#,
    r"hooks\.slack\.com/services/([\w/]{20,})",
    r"discord(?:app)?\.com/api/webhooks/([\w/-]{20,})",
    concat!(secret_key!(), r#""((?:[^"\\]|\\.)+)""#),
    concat!(secret_key!(), r#"\\+"((?:[^"\\]|\\+[^"\\])+)\\+""#),
    concat!(secret_key!(), r"(\d+)"),
    // In quotes, as in YAML, TOML and code.
    concat!(secret_name!(), r#"'? *[:=] *\\*["']([^\s"'\\$<{),;+][^"'\\\n]{3,})\\*["']"#),
    // Bare to the end of a line, as in YAML and INI. A shorter word is more often a type, and
    // one that is not in Latin, Greek or Cyrillic letters a hint.
    concat!(
        secret_name!(),
        r#"(?:(?:: +| *= *)([\w@#+!\xc3-\xd3-][^\s"'\\,;()\[\]{}]{6,})|(?::| +=) +(\d{4,}))(?: +#| *(?:[\r\n"]|\\+[nr"]|$))"#
    ),
    r#"(?:PASSWORD|PASSWD|SECRET|TOKEN|(?:API|SECRET|ACCESS)_KEY)=\\*["']?([^\s"'\\$&;/][^\s"'\\&;]{5,})"#,
    r"[Aa]uthorization: *Basic +([\w+/]{8,}=*)",
    r"[Bb]earer +([\w.~+/-]{20,}=*)",
    r"[?&](?i:token)=([\w.~%+-]{8,})",
    // It starts before the name, so it wins over the bare value, which would run past the `&`.
    concat!(r"[?&][\w-]*", secret_name!(), r#"=([\w%+/.~-][^\s"'\\&<>,;\]]{3,})"#),
];

/// Every shape as a regex alternative, in a form that is quick to search for and may overmatch.
pub fn rough_patterns<'a>() -> impl Iterator<Item = &'a str> {
    SHAPES.iter().map(|shape| shape.pattern).chain(IN_CONTEXT.iter().copied())
}

/// The places in `text` that hold a token.
pub fn find(text: &[u8]) -> impl Iterator<Item = std::ops::Range<usize>> {
    static EXACT: LazyLock<Regex> = LazyLock::new(|| {
        let prefixed: Vec<_> = SHAPES.iter().map(|shape| shape.pattern).collect();
        // A token starts a word, or follows an escape in text that was itself JSON or a URL.
        let boundary = r"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2})";
        Regex::new(&format!("(?-u){boundary}({})|{}", prefixed.join("|"), IN_CONTEXT.join("|")))
            .expect("the shapes are valid patterns")
    });
    let token_from =
        |at| Some(EXACT.captures_at(text, at)?.iter().skip(1).flatten().next()?.range());
    // What ends one token may be the boundary of the next.
    std::iter::successors(token_from(0), move |last| token_from(last.end))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Masker;

    #[test]
    fn every_shape_masks_its_sample_and_nothing_around_it() {
        let masker = Masker::default();
        for Shape { sample: (prefix, rest), .. } in SHAPES {
            assert_eq!(masker.text(&format!("(use {prefix}{rest})")), "(use [masked])");
        }
    }

    #[test]
    fn tokens_are_found_by_their_surroundings() {
        let masker = Masker::default();
        for (text, masked) in [
            ("postgres://app:s3@cret@db/x", "postgres://app:[masked]@db/x"),
            ("Authorization: Bearer 0123456789abcdefghij", "Authorization: Bearer [masked]"),
            (
                "A=1\nDB_PASSWORD='hunter22'\nMAX_TOKEN=4096",
                "A=1\nDB_PASSWORD='[masked]'\nMAX_TOKEN=4096",
            ),
            (
                r#"{"GH_TOKEN": "a", "password": 1234}"#,
                r#"{"GH_TOKEN": "[masked]", "password": [masked]}"#,
            ),
            ("https://x.example/?apiKey=0123456789&a=1", "https://x.example/?apiKey=[masked]&a=1"),
            ("password=!Hunter2024\npassword: пароль123", "password=[masked]\npassword: [masked]"),
            (
                "?secret=.Ab3#d,200\npassword: 请输入密码",
                "?secret=[masked],200\npassword: 请输入密码",
            ),
            ("/mcp?exaApiKey=abcd/12&tools=search", "/mcp?exaApiKey=[masked]&tools=search"),
        ] {
            assert_eq!(masker.text(text), masked);
        }
    }

    #[test]
    fn a_password_in_a_settings_file_is_masked_also_within_json() {
        let masker = Masker::default();
        let token = format!("ghp_{FILL}");
        for masked in [
            "db:\n  password: [masked]\n  port: 5432",
            "POSTGRES_PASSWORD: [masked] # local\r\nclient_secret: [masked]\r\n",
            "api_key: \"[masked]\"",
            "[db]\npassword = [masked]",
            "[client]\npassword=[masked]\nspring.datasource.password=[masked]\r\n",
            "connect(user='app', password='[masked]')",
            "{'password': '[masked]'}",
            "password: [masked]\n<token>",
        ] {
            let text = masked.replace("[masked]", "hunter2!").replace("<token>", &token);
            let masked = masked.replace("<token>", "[masked]");
            assert_eq!(masker.text(&text), masked);
            let json = |text: &str| serde_json::json!({ "text": text }).to_string();
            assert_eq!(masker.json(json(&text).as_bytes()), json(&masked).as_bytes());
            assert_eq!(masker.json(json(&json(&text)).as_bytes()), json(&json(&masked)).as_bytes());
        }
    }

    #[test]
    fn ordinary_text_stays_readable() {
        let masker = Masker::default();
        for text in [
            "task-0123456789abcdef0123456789",
            "sk-learn-is-a-python-library-for-ml",
            "commit 3f786850e387550fdab836ed7e6dc881de23001b",
            "550e8400-e29b-41d4-a716-446655440000",
            "http://localhost:8080/users/@me",
            "the bearer of bad news",
            "def log_in(password: str, secret: Optional[str]):",
            "password: string\napi_key: ${API_KEY}\nsecret: \"{{ vault }}\"",
            "password = input(\"password: \") + \"suffix\"",
            "Wrong password: please try again",
        ] {
            assert_eq!(masker.text(text), text);
        }
    }
}
