//! Servers as their READMEs show them.

use std::collections::BTreeMap;
use std::path::Path;

use api::text::is_http_url;
use api::{Error, Result, Unsaved};

use crate::document::{BOM, Document, Node};
use crate::remote_entry::{HEADER_KEYS, URL_KEYS};

/// Words of a package's name that say nothing about it.
const FILLER: [&str; 4] = ["mcp", "server", "modelcontextprotocol", "www"];
const LAUNCHERS: [&str; 14] = [
    "npx", "bunx", "pnpm", "dlx", "uvx", "uv", "pipx", "run", "node", "python", "python3",
    "docker", "podman", "deno",
];

/// A block of a client's file or part of one, a command line, an `mcp add` line, or a URL.
pub fn read_pasted(text: &str) -> Result<Vec<Unsaved>> {
    let lines =
        text.trim_start_matches(BOM).lines().filter(|line| !line.trim_start().starts_with("```"));
    let text = Vec::from_iter(lines).join("\n");
    let text = text.trim();
    let is_field = text
        .strip_prefix('"')
        .and_then(|it| it.split_once('"'))
        .is_some_and(|(_, rest)| rest.trim_start().starts_with(':'));
    let mut servers = if text.starts_with(['{', '/']) && text.ends_with('}') {
        read_block(text, "The pasted text")?
    } else if is_field {
        read_block(&format!("{{{text}\n}}"), "The pasted text")?
    } else if text.starts_with("[mcp_servers") {
        read_block(text, "pasted.toml")?
    } else if text.starts_with('{') {
        return Err(Document::parse(text, Path::new("The pasted text"))
            .err()
            .unwrap_or_else(nothing));
    } else {
        vec![read_line(text)?]
    };
    servers.retain(|server| server.url.is_some() || !server.command.is_empty());
    for server in servers.iter_mut().filter(|server| server.name.is_empty()) {
        server.name = guess_name(server);
    }
    if servers.is_empty() { Err(nothing()) } else { Ok(servers) }
}

fn nothing() -> Error {
    Error::invalid(
        "There is no server in that text.",
        "Paste an mcpServers block, a command line, a `claude mcp add` line or a URL.",
    )
}

fn read_block(text: &str, name: &str) -> Result<Vec<Unsaved>> {
    let (document, mut servers) = (Document::parse(text, Path::new(name))?, Vec::new());
    document.root.iter().for_each(|root| find_servers("", root, text, &mut servers));
    Ok(servers)
}

fn find_servers(name: &str, node: &Node, text: &str, servers: &mut Vec<Unsaved>) {
    // A number or switch is passed as it is written.
    let word = |node: &Node| node.text().unwrap_or(&text[node.span.clone()]).to_owned();
    let words = |node: &Node| match node.is_list() {
        true => node.items().iter().map(|item| word(&item.node)).collect(),
        false => vec![word(node)],
    };
    let first = |keys: &[&str]| {
        keys.iter().find_map(|key| node.get(key)).filter(|it| !it.span.is_empty() || it.is_map())
    };
    let pairs = |keys| {
        first(keys)
            .iter()
            .flat_map(|it| it.items())
            .map(|it| (it.key.clone(), word(&it.node)))
            .collect()
    };
    let command = first(&["command"]).filter(|it| !it.is_map());
    let url = first(&URL_KEYS).and_then(Node::text).map(String::from);
    if command.is_none() && url.is_none() {
        return node
            .items()
            .iter()
            .for_each(|item| find_servers(&item.key, &item.node, text, servers));
    }
    servers.push(Unsaved {
        name: name.into(),
        command: command
            .into_iter()
            .chain(first(&["args"]))
            .filter(|_| url.is_none())
            .flat_map(words)
            .collect(),
        env: pairs(&["env", "environment"]),
        // One such as ${workspaceFolder} means something only to its client.
        cwd: node
            .get("cwd")
            .and_then(Node::text)
            .filter(|it| api::is_anchored(it))
            .map(String::from),
        headers: pairs(&HEADER_KEYS),
        url,
    });
}

fn read_line(text: &str) -> Result<Unsaved> {
    let line = text.trim_start_matches("$ ").replace("\\\n", " ");
    // There, a backslash separates folders.
    let line = if cfg!(windows) { line.replace('\\', r"\\") } else { line };
    let words = shlex::split(&line).filter(|_| !line.contains('\n')).ok_or_else(|| {
        Error::invalid(
            "That is not one command: it has several lines, or a quote that is not closed.",
            "Paste the line that starts the server.",
        )
    })?;
    let mut server = Unsaved::default();
    let rest = match &words[..] {
        [_, mcp, add, rest @ ..] if mcp == "mcp" && add == "add" => read_add(rest, &mut server)?,
        _ => words.into_iter().skip_while(|word| take_variable(word, &mut server.env)).collect(),
    };
    match &rest[..] {
        [url] if is_http_url(url) => server.url = Some(url.clone()),
        _ => server.command = rest,
    }
    Ok(server)
}

/// What follows `claude mcp add`, or Codex's or Gemini's. Gives the command or URL.
fn read_add(words: &[String], server: &mut Unsaved) -> Result<Vec<String>> {
    let (mut words, mut rest) = (words.iter().peekable(), Vec::new());
    while let Some(word) = words.next() {
        let (flag, attached) =
            word.split_once('=').map_or((&**word, None), |(flag, it)| (flag, Some(it)));
        let mut value =
            || attached.or_else(|| words.next().map(String::as_str)).unwrap_or_default();
        match flag {
            "--" => rest.extend(words.by_ref().cloned()),
            "-e" | "--env" => {
                take_variable(value(), &mut server.env);
                while words.next_if(|word| take_variable(word, &mut server.env)).is_some() {}
            }
            "-H" | "--header" => {
                server.headers.extend(
                    value().split_once(':').map(|(name, it)| (name.into(), it.trim().into())),
                );
            }
            "--url" => rest.push(value().into()),
            "-t" | "--transport" | "-s" | "--scope" => _ = value(),
            // After a program, it is that program's own.
            _ if flag.starts_with('-') && rest.first().is_none_or(|it| is_http_url(it)) => {
                let cause = format!("{flag} is an option of that client, and means nothing here.");
                return Err(Error::invalid(cause, "Take it out, with its value if it has one."));
            }
            _ if server.name.is_empty() => server.name = word.clone(),
            _ => rest.push(word.clone()),
        }
    }
    Ok(rest)
}

fn take_variable(word: &str, env: &mut BTreeMap<String, String>) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let variable = word.split_once('=').filter(|(name, _)| is_name(name));
    env.extend(variable.map(|(name, value)| (name.into(), value.into())));
    variable.is_some()
}

fn guess_name(server: &Unsaved) -> String {
    let host = server.url.iter().filter_map(|url| url.split('/').nth(2)?.rsplit('@').next());
    let host = host.flat_map(|host| host.split(['.', ':']));
    let words = server.command.iter().filter(|word| {
        !word.starts_with('-') && !word.contains('=') && !redact::is_secret("", word)
    });
    let programs = words
        .flat_map(|word| word.rsplit(['/', '\\']).take(2))
        .filter_map(|it| it.trim_start_matches('@').split(['@', '.', ':']).next());
    let tidy = |word: &str| {
        Vec::from_iter(word.split(['-', '_']).filter(|part| !FILLER.contains(part))).join("-")
    };
    let mut names =
        host.chain(programs).filter(|word| !LAUNCHERS.contains(word) && *word != "bin").map(tidy);
    names.find(|name| name.starts_with(char::is_lowercase)).unwrap_or("server".into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn summary(text: &str) -> String {
        let describe = |it: Unsaved| {
            let pairs =
                it.env.iter().chain(&it.headers).map(|(name, value)| format!("{name}={value}"));
            format!(
                "{}: {}",
                it.name,
                Vec::from_iter(pairs.chain(it.command).chain(it.url).chain(it.cwd)).join("|")
            )
        };
        read_pasted(text).map_or_else(
            |error| error.cause,
            |all| Vec::from_iter(all.into_iter().map(describe)).join("; "),
        )
    }

    #[test]
    fn what_readmes_show() {
        for (text, expected) in [
            (
                "```json\r\n{\"mcpServers\":{\"a\":{\"command\":\"x\",\"args\":[\"-p\",80],},\r\n// c\r\n\"b\":{\"url\":\"https://b\"}}}\r\n```",
                "a: x|-p|80; b: https://b",
            ),
            (r#""a": { "command": "x", "env": { "K": "v" } },"#, "a: K=v|x"),
            (r#"{"mcp":{"servers":{"a":{"command":["x","y"]}}}}"#, "a: x|y"),
            (r#"{"command":"uvx","args":["mcp-server-git"]}"#, "git: uvx|mcp-server-git"),
            ("[mcp_servers.a]\ncommand = \"x\"\n[mcp_servers.a.env]\nK = \"v\"", "a: K=v|x"),
            (
                "$ K=v npx -y \\\n @modelcontextprotocol/server-filesystem@2 'my notes'",
                "filesystem: K=v|npx|-y|@modelcontextprotocol/server-filesystem@2|my notes",
            ),
            ("npx @playwright/mcp@latest", "playwright: npx|@playwright/mcp@latest"),
            ("claude mcp add -s user a -e K=v L=w -- npx -e x", "a: K=v|L=w|npx|-e|x"),
            (
                "claude mcp add --transport=http a https://b/?c=d --header 'X-Key: v'",
                "a: X-Key=v|https://b/?c=d",
            ),
            ("https://mcp.linear.app/mcp\n", "linear: https://mcp.linear.app/mcp"),
            ("{\n\"a\": {", "The pasted text, line 2"),
            ("npm install\nnpm start", "That is not one command"),
            (r#"{"a":{"command":"x","cwd":"~/srv"}}"#, "a: x|~/srv"),
            (r#"{"a":{"command":"x","cwd":"${workspaceFolder}"}}"#, "a: x"),
            ("gemini mcp add --trust db npx -y db", "--trust is an option"),
            ("codex mcp add a --url https://b --oauth-resource c", "--oauth-resource is an option"),
            (" ", "There is no server"),
        ] {
            assert!(summary(text).starts_with(expected), "{}", summary(text));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), ..Default::default() })]

        #[test]
        fn any_text_gives_named_servers_or_an_error(text in "(claude mcp add |-e |--|\"command\"|\"url\"|\\[mcp_servers|[]{}\":,= a漢\\\\\n]){0,14}") {
            prop_assert!(read_pasted(&text).unwrap_or_default().iter().all(|server| !server.name.is_empty()));
        }
    }
}
