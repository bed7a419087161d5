//! What install remembers so that it can be undone. It holds no token, only references to them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;

use api::{Context, Result, Unreached};
use config::{SecretId, Server, secret_placeholder};
use serde::{Deserialize, Serialize};

use crate::document::{BOM, may_stand_bare};
use crate::editor::{self, Splice};
use crate::remote_entry::RemoteForm;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The servers that install saved, by name, as their entries had them.
    pub servers: BTreeMap<String, Server>,
    /// The saved servers that it was given, whose entries uninstall removes.
    #[serde(default)]
    pub given: BTreeSet<String>,
    /// Each routed remote entry and how it was written, by its server's name, which may be shared.
    #[serde(default)]
    pub(crate) remotes: BTreeMap<String, (Server, RemoteForm)>,
    /// The names that install gave to servers that have been renamed, by their names now.
    #[serde(default)]
    pub first_names: BTreeMap<String, String>,
    /// The remote entries that the last install had to leave, by label.
    #[serde(default)]
    pub(crate) unreached: BTreeMap<String, Unreached>,
    /// The way back from each install that found the file as the one before had left it.
    reversals: Vec<Reversal>,
    /// Whether that chain is broken, so that uninstall has to go entry by entry.
    is_edited: bool,
}

/// Gives back the exact text from before an install, as long as nobody has changed it since.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reversal {
    written_hash: String,
    was_missing: bool,
    had_bom: bool,
    /// Ranges of the written text, and what stood there.
    edits: Vec<(Range<usize>, Vec<Piece>)>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Piece {
    Text(String),
    Token(TokenLiteral),
}

/// A string that held a token.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct TokenLiteral {
    server: String,
    key: String,
    /// Its value, with a placeholder for the token.
    template: String,
    /// The characters that were spelled otherwise than serde_json would, by position.
    spelling: BTreeMap<usize, Spelling>,
    #[serde(default)]
    quotes: Quotes,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Quotes {
    #[default]
    Double,
    Single,
    None,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Spelling {
    Slash,
    LowerHex,
    UpperHex,
    RawTab,
}

impl Record {
    pub fn load(path: &Path) -> Result<Self> {
        let text = files::read_if_present(path)?;
        text.map_or(Ok(Self::default()), |text| serde_json::from_str(&text).on_file("read", path))
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::replace(path, &serde_json::to_vec_pretty(self).on_file("write", path)?)
    }

    /// The saved servers that it has, or should have, an entry for.
    pub fn names(&self) -> BTreeSet<&String> {
        self.servers.keys().chain(&self.given).chain(self.remotes.keys()).collect()
    }

    pub fn knows(&self, server: &str) -> bool {
        self.servers.contains_key(server)
            || self.given.contains(server)
            || self.remotes.contains_key(server)
    }

    /// Whether that server was saved for signing in, and its entry never routed.
    pub fn awaits_sign_in(&self, server: &str) -> bool {
        self.servers.get(server).is_some_and(|it| it.url.is_some())
            && !self.remotes.contains_key(server)
    }

    pub(crate) fn rename(&mut self, from: &str, to: &str) {
        fn rekey<T>(map: &mut BTreeMap<String, T>, from: &str, to: &str) {
            if let Some(value) = map.remove(from) {
                map.insert(to.into(), value);
            }
        }
        if self.servers.contains_key(from) {
            let first = self.first_names.remove(from).unwrap_or(from.into());
            self.first_names.insert(to.into(), first);
        }
        rekey(&mut self.servers, from, to);
        rekey(&mut self.remotes, from, to);
        if self.given.remove(from) {
            self.given.insert(to.into());
        }
        let pieces = self.reversals.iter_mut().flat_map(|it| &mut it.edits).flat_map(|(_, it)| it);
        let of_tokens = pieces.filter_map(|piece| match piece {
            Piece::Token(token) => Some(&mut token.server),
            Piece::Text(_) => None,
        });
        let sign_ins = self.unreached.values_mut().flat_map(|it| &mut it.sign_in);
        of_tokens.chain(sign_ins).filter(|name| *name == from).for_each(|name| *name = to.into());
    }

    /// `found` is the text that the install began with, and `was_routed` whether any of its
    /// entries were ours.
    pub(crate) fn push(&mut self, found: &str, was_routed: bool, reversal: Reversal) {
        if !was_routed {
            (self.reversals, self.is_edited) = (Vec::new(), false);
        }
        if self.is_edited || self.reversals.last().is_some_and(|last| !last.fits(found)) {
            self.forget_text();
        } else {
            self.reversals.push(reversal);
        }
    }

    /// The file as it was before any install, if that is known. The inner `None` is no file.
    pub(crate) fn reverse(
        &self,
        current: &str,
        tokens: &HashMap<SecretId, String>,
    ) -> Option<Option<String>> {
        self.reversals.first()?;
        self.reversals.iter().rev().try_fold(Some(current.to_owned()), |text, reversal| {
            Some(reversal.apply(&text.filter(|text| reversal.fits(text))?, tokens))
        })
    }

    fn forget_text(&mut self) {
        (self.reversals, self.is_edited) = (Vec::new(), true);
    }

    /// Notes that a variable has turned out to be a secret. Returns whether it was kept here.
    pub fn reclassify(&mut self, id: &SecretId) -> bool {
        let remote = self.remotes.get_mut(&id.server).map(|(server, _)| server);
        let mut was_plain = false;
        for server in self.servers.get_mut(&id.server).into_iter().chain(remote) {
            if server.env.remove(&id.key).or(server.headers.remove(&id.key)).is_some() {
                server.secrets.push(id.key.clone());
                was_plain = true;
            }
        }
        if was_plain {
            self.forget_text();
        }
        was_plain
    }
}

impl Reversal {
    /// `splices` turned `text`, which is `original` without its BOM, into `written`. `tokens` are
    /// in the order of the text.
    pub fn of(
        original: Option<&str>,
        text: &str,
        splices: &[Splice],
        written: &str,
        tokens: Vec<(Range<usize>, TokenLiteral)>,
    ) -> Self {
        let mut tokens = tokens.into_iter().peekable();
        let (mut removed, mut inserted) = (0, 0);
        let reverse = |splice: &Splice| {
            let (mut pieces, mut copied) = (Vec::new(), splice.range.start);
            while let Some((range, token)) =
                tokens.next_if(|(range, _)| range.end <= splice.range.end)
            {
                pieces.extend([Piece::Text(text[copied..range.start].into()), Piece::Token(token)]);
                copied = range.end;
            }
            pieces.push(Piece::Text(text[copied..splice.range.end].into()));
            let start = splice.range.start + inserted - removed;
            (removed, inserted) = (removed + splice.range.len(), inserted + splice.text.len());
            (start..start + splice.text.len(), pieces)
        };
        Self {
            written_hash: hash(written),
            was_missing: original.is_none(),
            had_bom: original.is_some_and(|original| original.starts_with(BOM)),
            edits: splices.iter().map(reverse).collect(),
        }
    }

    fn fits(&self, text: &str) -> bool {
        self.written_hash == hash(text)
    }

    /// The text from before, with today's tokens. `None` if there was no file.
    fn apply(&self, written: &str, tokens: &HashMap<SecretId, String>) -> Option<String> {
        let render = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Token(literal) => literal.render(tokens),
        };
        let splices: Vec<Splice> = (self.edits.iter())
            .map(|(range, pieces)| Splice {
                range: range.clone(),
                text: pieces.iter().map(render).collect(),
            })
            .collect();
        let bom = if self.had_bom { BOM } else { "" };
        (!self.was_missing).then(|| bom.to_owned() + &editor::apply(written, &splices))
    }
}

impl TokenLiteral {
    /// `raw` is the literal as it stands in the file, and `value` what it means.
    pub fn new(id: SecretId, template: String, raw: &str, value: &str) -> Self {
        let (quotes, mut rest) = match raw.strip_prefix('"') {
            Some(rest) => (Quotes::Double, rest),
            None => (if raw.starts_with('\'') { Quotes::Single } else { Quotes::None }, ""),
        };
        let mut spelling = BTreeMap::new();
        for (position, character) in value.chars().enumerate() {
            let ways = [Spelling::Slash, Spelling::LowerHex, Spelling::UpperHex, Spelling::RawTab];
            let found = std::iter::once(None)
                .chain(ways.map(Some))
                .find_map(|way| Some((way, rest.strip_prefix(&spell(character, way))?)));
            let Some((way, after)) = found else { break };
            spelling.extend(way.map(|way| (position, way)));
            rest = after;
        }
        Self { server: id.server, key: id.key, template, spelling, quotes }
    }

    fn render(&self, tokens: &HashMap<SecretId, String>) -> String {
        let token = tokens.get(&SecretId::new(&self.server, &self.key)).map_or("", String::as_str);
        let value = self.template.replace(&secret_placeholder(&self.key), token);
        match self.quotes {
            Quotes::Single
                if !value.contains(|c: char| c == '\'' || (c.is_control() && c != '\t')) =>
            {
                return format!("'{value}'");
            }
            Quotes::None if may_stand_bare(&value) => return value,
            _ => {}
        }
        let spelled =
            value.chars().enumerate().map(|(at, c)| spell(c, self.spelling.get(&at).copied()));
        format!("\"{}\"", spelled.collect::<String>())
    }
}

fn spell(character: char, way: Option<Spelling>) -> String {
    let units = character.encode_utf16(&mut [0; 2]).to_vec().into_iter();
    match way {
        Some(Spelling::Slash) if character == '/' => r"\/".into(),
        Some(Spelling::RawTab) if character == '\t' => character.into(),
        Some(Spelling::LowerHex) => units.map(|unit| format!("\\u{unit:04x}")).collect(),
        Some(Spelling::UpperHex) => units.map(|unit| format!("\\u{unit:04X}")).collect(),
        _ => {
            let quoted = serde_json::json!(character).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        }
    }
}

fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_string()
}
