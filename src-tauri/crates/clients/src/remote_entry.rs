//! An entry that names a URL, and how it becomes one that starts a program and back.

use std::collections::BTreeMap;

use config::Server;
use serde::{Deserialize, Serialize};

use crate::Client;
use crate::client::Shape;
use crate::document::{Document, Format, Item, Node};
use crate::editor::Editor;
use crate::entry::{Literal, UNEDITABLE};
use crate::render::{Field, New};

/// In some clients any of these wins over a command.
pub const URL_KEYS: [&str; 4] = ["url", "httpUrl", "serverUrl", "uri"];
pub const HEADER_KEYS: [&str; 2] = ["headers", "http_headers"];
const TRANSPORT_KEYS: [&str; 3] = ["type", "transport", "transportType"];
/// These mean the same for a local server. Any other may be about signing in, which would be lost.
const NEUTRAL_KEYS: [&str; 22] = [
    "name",
    "description",
    "enabled",
    "disabled",
    "required",
    "bundled",
    "source",
    "gallery",
    "version",
    "timeout",
    "connectionTimeout",
    "startup_timeout_sec",
    "tool_timeout_sec",
    "trust",
    "autoApprove",
    "alwaysAllow",
    "tools",
    "includeTools",
    "excludeTools",
    "enabled_tools",
    "disabled_tools",
    "available_tools",
];

pub struct RemoteEntry<'a> {
    pub url: Literal<'a>,
    pub headers: Vec<(&'a str, Literal<'a>)>,
    pub form: RemoteForm,
    object: &'a Node,
}

/// The keys that an entry had for its address.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RemoteForm {
    url_key: String,
    headers_key: String,
    transport: BTreeMap<String, String>,
    had_empty_env: bool,
}

impl<'a> RemoteEntry<'a> {
    /// `None` if `object` names no URL. The error says why it cannot be routed.
    pub fn read(
        object: &'a Node,
        document: &Document,
        client: &Client,
    ) -> Option<Result<Self, String>> {
        let url = among(object, &URL_KEYS).next()?;
        Some(Self::check(object, url, document, client))
    }

    fn check(
        object: &'a Node,
        url_item: &'a Item,
        document: &Document,
        client: &Client,
    ) -> Result<Self, String> {
        if !client.takes_remote {
            return Err("It is a remote server, which this client does not read from this file. Add it under Servers, and give it to the client.".into());
        }
        let headers_item = among(object, &HEADER_KEYS).next();
        let transports = Vec::from_iter(among(object, &TRANSPORT_KEYS));
        let replaced =
            Vec::from_iter([url_item].into_iter().chain(headers_item).chain(transports.clone()));
        let says_nothing =
            |node: &Node| (node.is_map() || node.is_list()) && node.items().is_empty();
        let unknown = object.items().iter().find(|item| {
            !replaced.iter().any(|it| it.key == item.key)
                && !NEUTRAL_KEYS.contains(&&*item.key)
                && (!says_nothing(&item.node) || is_local_key(&client.shape, &item.key))
        });
        if let Some(Item { key, .. }) = unknown {
            return Err(format!(
                "It is a remote server with a setting that only the client understands: {key}."
            ));
        }
        // An old token may hide in a comment, which the way back would then hold.
        let has_comment = |item: &Item| !document.comments_within(&item.node.span).is_empty();
        if replaced.iter().any(|item| item.node.holds_fixed() || has_comment(item)) {
            return Err(UNEDITABLE.into());
        }

        let texts = |items: Vec<&'a Item>| {
            items
                .into_iter()
                .map(|it| Some((&*it.key, Literal::of(&it.node)?)))
                .collect::<Option<Vec<_>>>()
        };
        let headers = headers_item.map_or(Some(Vec::new()), |it| {
            texts(it.node.items().iter().collect()).filter(|_| it.node.is_map())
        });
        let ((url, headers), transports) =
            (Literal::of(&url_item.node).zip(headers).zip(texts(transports)))
                .ok_or("Its address and headers are not plain text.")?;
        if headers.iter().map(|(_, it)| it).chain([&url]).any(|it| client.expands(it.value)) {
            return Err(
                "It is a remote server, and the client fills in parts of its address or headers."
                    .into(),
            );
        }
        if !api::text::is_http_url(url.value) {
            return Err("It is a remote server that is not reached over HTTP.".into());
        }
        let form = RemoteForm {
            url_key: url_item.key.clone(),
            headers_key: headers_item
                .map_or(HEADER_KEYS[usize::from(document.format == Format::Toml)], |it| &it.key)
                .into(),
            transport: transports
                .iter()
                .map(|(key, it)| (key.to_string(), it.value.into()))
                .collect(),
            had_empty_env: object.get(client.shape.env).is_some(),
        };
        Ok(Self { url, headers, form, object })
    }

    /// What may be saved of it, and its tokens.
    pub fn extract(&self) -> (Server, BTreeMap<String, String>) {
        let headers = self.headers.iter().map(|(name, it)| (name.to_string(), it.value.into()));
        Server::extract_remote(self.url.value, headers.collect())
    }

    /// Puts `launch` in place of its address.
    pub fn rewrite(&self, editor: &mut Editor, shape: &Shape, mut launch: Vec<Field>) {
        let RemoteForm { url_key, headers_key, transport, .. } = &self.form;
        let needed = shape.extra.iter().find(|(key, _)| *key == "type").map(|(_, kind)| *kind);
        if let Some(kind) = needed.or(transport.contains_key("type").then_some("stdio")) {
            launch.insert(0, ("type".into(), New::Text(kind.into())));
        }
        let goes = |Item { key, .. }: &Item| {
            key == url_key || key == shape.env || key == headers_key || transport.contains_key(key)
        };
        editor.change(self.object, goes, &launch);
    }
}

impl RemoteForm {
    /// The reverse of [`RemoteEntry::rewrite`].
    pub fn restore(
        &self,
        editor: &mut Editor,
        (object, shape): (&Node, &Shape),
        (url, headers): (String, BTreeMap<String, String>),
    ) {
        let text = |(key, value): (String, String)| (key, New::Text(value));
        let mut fields = Vec::from_iter(self.transport.clone().into_iter().map(text));
        fields.push(text((self.url_key.clone(), url)));
        let added_since = object.get(&self.headers_key);
        let is_missing =
            |(name, _): &(String, _)| added_since.is_none_or(|it| it.get(name).is_none());
        let headers = Vec::from_iter(headers.into_iter().filter(is_missing).map(text));
        match added_since {
            Some(theirs) => editor.change(theirs, |_| false, &headers),
            None if headers.is_empty() => {}
            None => fields.push((self.headers_key.clone(), New::Object(headers))),
        }
        fields.extend(self.had_empty_env.then(|| (shape.env.into(), New::Literal("{}"))));
        let goes = |Item { key, .. }: &Item| {
            ["type", shape.env, &self.url_key].contains(&&**key)
                || self.transport.contains_key(key)
                || is_local_key(shape, key)
        };
        editor.change(object, goes, &fields);
    }
}

/// Whether someone has given a routed entry headers, which the client sends nowhere.
pub fn has_headers(object: &Node) -> bool {
    among(object, &HEADER_KEYS).next().is_some()
}

fn among<'a>(object: &'a Node, keys: &[&str]) -> impl Iterator<Item = &'a Item> {
    object.items().iter().filter(|item| keys.contains(&&*item.key))
}

fn is_local_key(shape: &Shape, key: &str) -> bool {
    key == shape.command || Some(key) == shape.args
}
