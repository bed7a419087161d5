//! One server's entry in a client's file.

use std::path::Path;

use api::{EntryAction, EntryChange, Result};
use config::Server;
use redact::MASK;

use crate::Client;
use crate::client::Shape;
use crate::document::{Document, Node};
use crate::editor::Editor;
use crate::remote_entry::RemoteEntry;
use crate::render::{Field, New};
use crate::sections::Place;

pub const UNEDITABLE: &str =
    "It has an anchor, a block of text, a comment or dotted keys that cannot be edited in place.";

pub enum Reading<'a> {
    Local(Entry<'a>),
    Remote(RemoteEntry<'a>),
    /// Why it cannot be routed.
    Left(String),
}

/// An entry that starts a local program.
pub struct Entry<'a> {
    pub key: &'a str,
    pub label: String,
    pub command: Literal<'a>,
    pub args: Vec<Literal<'a>>,
    /// The variables that may move. One that is no string, or that the client expands, stays.
    pub env: Vec<(&'a str, Literal<'a>)>,
    /// The client expands something in its command line.
    pub has_placeholder: bool,
    /// Whether it can be launched here as the client would.
    pub can_be_checked: bool,
    pub shape: &'a Shape,
    pub object: &'a Node,
}

#[derive(Clone, Copy)]
pub struct Literal<'a> {
    pub value: &'a str,
    pub node: &'a Node,
}

impl<'a> Literal<'a> {
    pub fn of(node: &'a Node) -> Option<Self> {
        Some(Self { value: node.text()?, node })
    }
}

/// An entry's `connect NAME [-- COMMAND…]`.
#[derive(Default)]
pub struct Route {
    pub server: String,
    pub inline: Vec<String>,
    /// What someone has appended, meaning it for the server. `connect` refuses it.
    pub extra: Vec<String>,
}

impl Route {
    pub fn to(server: &str) -> Self {
        Self { server: server.to_owned(), ..Self::default() }
    }

    pub fn args(&self) -> Vec<String> {
        let separator = (!self.inline.is_empty()).then_some("--");
        let start = ["connect", &self.server].into_iter().chain(separator).map(str::to_owned);
        start.chain(self.inline.iter().cloned()).collect()
    }

    /// The server that it means, given the one that is saved under its name.
    pub fn meant(&self, saved: Option<&Server>) -> Option<Server> {
        let mut server = bare_server(&self.inline).or_else(|| saved.cloned())?;
        server.args.extend(self.extra.iter().cloned());
        Some(server)
    }
}

impl<'a> Entry<'a> {
    pub fn read(place: &Place<'a>, document: &Document, client: &'a Client) -> Result<Reading<'a>> {
        let (outer, shape) = (&place.item.node, &client.shape);
        let object = outer.get("transport").filter(|it| it.is_map()).unwrap_or(outer);
        let (command, env) = (object.get(shape.command), object.get(shape.env));
        [outer, object].into_iter().chain(env).try_for_each(|map| document.check_unique(map))?;
        let words = |list: &'a Node| {
            list.is_list().then(|| list.items().iter().map(|it| Literal::of(&it.node)).collect())?
        };
        let line: Option<Vec<_>> = match shape.args.map(|key| object.get(key)) {
            Some(args) => args
                .map_or(Some(Vec::new()), words)
                .zip(command.and_then(Literal::of))
                .map(|(args, command)| [vec![command], args].concat()),
            None => command.and_then(words),
        };
        let mut edited =
            [command, shape.args.and_then(|key| object.get(key)), env].into_iter().flatten();
        let is_fixed = outer.is_fixed
            || object.is_fixed
            || outer.get("<<").is_some()
            || edited.any(Node::holds_fixed);
        let left = |reason: &str| Ok(Reading::Left(reason.into()));
        let (command, args) = match line.as_deref() {
            _ if is_fixed => return left(UNEDITABLE),
            _ if !outer.is_map() => return left("It is not an object."),
            _ if let Some(remote) = RemoteEntry::read(object, document, client) => {
                return Ok(remote.map_or_else(Reading::Left, Reading::Remote));
            }
            _ if command.is_none_or(|it| it.text() == Some("")) => {
                return left("It has no command.");
            }
            _ if object.flag("sandboxEnabled") == Some(true) => {
                return left("The client's own sandbox would keep it from the hub.");
            }
            _ if env.is_some_and(|env| !env.is_map()) => {
                return left("Its variables are not an object.");
            }
            Some([command, ..]) if redact::is_secret("", command.value) => {
                return left("Its \"command\" holds a token. Move the arguments to \"args\".");
            }
            Some([command, args @ ..]) => (*command, args.to_vec()),
            _ => return left("Its command is not a string with a list of strings."),
        };
        let variables = env
            .iter()
            .flat_map(|env| env.items())
            .filter_map(|it| Some((&*it.key, Literal::of(&it.node)?)));
        let (expanded, env): (Vec<_>, _) = variables.partition(|(_, it)| client.expands(it.value));
        let has_placeholder = line.iter().flatten().any(|word| client.expands(word.value));
        let needs_client =
            place.is_for_project || ["cwd", "envFile"].iter().any(|key| object.get(key).is_some());
        Ok(Reading::Local(Self {
            key: place.key,
            label: place.label.clone(),
            can_be_checked: !(place.is_off || needs_client || has_placeholder)
                && expanded.is_empty(),
            command,
            args,
            env,
            has_placeholder,
            shape,
            object,
        }))
    }

    pub fn arg_values(&self) -> Vec<String> {
        self.args.iter().map(|arg| arg.value.to_string()).collect()
    }

    pub fn env_values(&self) -> impl Iterator<Item = (String, String)> {
        self.env.iter().map(|(name, value)| (name.to_string(), value.value.to_string()))
    }

    /// Where it leads, if it launches any `mcp-tray connect`.
    pub fn route(&self) -> Option<Route> {
        let is_ours = is_our_program(self.command.value);
        match &self.arg_values()[..] {
            [connect, server, rest @ ..] if is_ours && connect == "connect" => Some(match rest {
                [dashes, inline @ ..] if dashes == "--" => {
                    Route { inline: inline.into(), ..Route::to(server) }
                }
                extra => Route { extra: extra.into(), ..Route::to(server) },
            }),
            _ => None,
        }
    }

    /// Sets the command and its arguments. Takes out the variables in `unset` and adds
    /// those in `set` that the entry then lacks.
    pub fn rewrite(
        &self,
        editor: &mut Editor,
        command: &str,
        args: &[String],
        unset: &[&str],
        set: &[(String, String)],
    ) {
        let (shape, mut remove, mut add) = (self.shape, Vec::new(), Vec::<Field>::new());
        match (shape.args, self.object.get(shape.args.unwrap_or(shape.command))) {
            (None, Some(list))
                if self.arg_values().is_empty() || !args.ends_with(&self.arg_values()) =>
            {
                editor.set_list(list, &[&[command.into()], args].concat());
            }
            // The arguments stay in place, as they may hold a token.
            (None, _) => editor.set_texts(
                self.command.node,
                &[&[command.into()], &args[..args.len() - self.args.len()]].concat(),
            ),
            (Some(key), list) => {
                editor.set_text(self.command.node, command);
                match list {
                    Some(list)
                        if args.is_empty() && !shape.needs_args && editor.can_remove(list) =>
                    {
                        remove.push(key)
                    }
                    Some(list) => editor.set_list(list, args),
                    None => add.push((key.into(), New::texts(args))),
                }
            }
        }

        let env = self.object.get(shape.env);
        let kept =
            |name: &str| env.is_some_and(|env| env.get(name).is_some()) && !unset.contains(&name);
        let set: Vec<Field> = (set.iter().filter(|(name, _)| !kept(name)))
            .map(|(name, value)| (name.clone(), New::Text(value.clone())))
            .collect();
        match env {
            Some(env) => {
                let empties = set.is_empty() && !env.items().iter().any(|item| kept(&item.key));
                if empties && !env.items().is_empty() && editor.can_remove(env) {
                    remove.push(shape.env);
                } else {
                    editor.change(env, |item| unset.contains(&&*item.key), &set);
                }
            }
            None if set.is_empty() => {}
            None => add.push((shape.env.into(), New::Object(set))),
        }
        editor.change(self.object, |item| remove.contains(&&*item.key), &add);
    }
}

fn is_our_program(command: &str) -> bool {
    Path::new(command).file_stem().is_some_and(|stem| stem == "mcp-tray")
}

/// Whether an entry that cannot be read may be one of ours.
pub fn mentions_our_program(node: &Node) -> bool {
    let is_path = |text: &&str| text.contains(['/', '\\']);
    node.text().filter(is_path).is_some_and(is_our_program)
        || node.items().iter().any(|it| mentions_our_program(&it.node))
}

/// A row of a preview. No token shows in it.
pub fn describe(
    key: &str,
    action: EntryAction,
    server: Option<&Server>,
    note: Option<&str>,
) -> EntryChange {
    let shown = |server: &Server| {
        let (scrubbed, found) = Server::extract(&server.command, &server.args, []);
        let masks = found
            .into_keys()
            .chain(server.secrets.clone())
            .map(|key| (key, MASK.to_owned()))
            .collect();
        match server.url {
            Some(_) => vec![server.address(&masks).0],
            None => [vec![server.command.clone()], scrubbed.with_tokens(&masks).0].concat(),
        }
    };
    EntryChange {
        key: key.to_owned(),
        action,
        command: server.map(shown).unwrap_or_default(),
        secrets: server.map(|server| server.secrets.clone()).unwrap_or_default(),
        note: note.map(str::to_owned),
        unreached: None,
    }
}

/// A server that is only a command line.
pub fn bare_server(command_line: &[String]) -> Option<Server> {
    let (command, args) = command_line.split_first()?;
    Some(Server { command: command.clone(), args: args.to_vec(), ..Server::default() })
}
