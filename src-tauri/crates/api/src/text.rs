//! Text for people. What comes from servers and models must stay text, in a terminal or a file.

/// As in `1 call` and `2 calls`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Cut to `chars`, with an ellipsis if that loses any.
pub fn shorten(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub fn byte_size(bytes: u64) -> String {
    match bytes as f64 {
        bytes @ ..1e6 => format!("{:.1} KB", bytes / 1e3),
        bytes => format!("{:.1} MB", bytes / 1e6),
    }
}

pub fn is_http_url(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

/// JSON escapes most control characters itself. The rest can only stand within its strings.
pub fn harmless_json(json: &str) -> String {
    escape(json, |c| c > '\x7e' && is_deceptive(c), |c| format!("\\u{:04x}", c as u32))
}

pub fn harmless(text: &str) -> String {
    escape(text, |c| is_deceptive(c) && c != '\n' && c != '\t', |c| c.escape_default().to_string())
}

/// Control characters, and those that reorder the text around them.
fn is_deceptive(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, needs_it: impl Fn(char) -> bool, spell: impl Fn(char) -> String) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_it(c) { escaped.push_str(&spell(c)) } else { escaped.push(c) }
    }
    escaped
}

/// A sentence with the nearest of `known`, and a space after it. Nothing if none is near.
pub fn did_you_mean(typed: &str, known: &[&str]) -> String {
    let typed = typed.to_lowercase();
    let likeness =
        known.iter().map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name));
    let nearest =
        likeness.filter(|(likeness, _)| *likeness > 0.8).max_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, name)| format!("Did you mean {name}? ")).unwrap_or_default()
}
