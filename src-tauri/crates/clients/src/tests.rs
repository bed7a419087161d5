use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use api::{EntryAction, Result};
use config::{SecretId, Server};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::document::{BOM, Document};
use crate::{
    CLIENTS, Install, Only, Reach, Record, Setting, plan_install, plan_uninstall, without_tokens,
};

pub const PROGRAM: &str = "/data/bin/mcp-tray";
const FILE: &str = "config.json";

/// Stands for config.toml, the keyring and the record between two plans.
#[derive(Default)]
pub struct Machine {
    /// Its id. By default, Claude Desktop.
    pub client: Option<&'static str>,
    pub servers: BTreeMap<String, Server>,
    pub keyring: HashMap<SecretId, String>,
    pub record: Record,
    pub data_folder: Option<&'static str>,
    pub no_keyring: bool,
    pub only: Option<Only<'static>>,
    pub reach: Option<Reach<'static>>,
}

impl Machine {
    pub fn setting(&self) -> Setting<'_> {
        let file = match self.client {
            Some("codex") => "config.toml",
            Some("goose" | "continue") => "config.yaml",
            _ => FILE,
        };
        Setting {
            client: self.client.map_or(&CLIENTS[0], |id| crate::Client::of(id).unwrap()),
            file: Path::new(file),
            program: PROGRAM,
            data_folder: self.data_folder,
            servers: &self.servers,
            record: &self.record,
            only: self.only,
            reach: self.reach.unwrap_or(Reach::Assumed),
        }
    }

    pub fn plan(&self, text: &str) -> Result<Install> {
        plan_install(Some(text), &self.setting(), !self.no_keyring)
    }

    pub fn apply(&mut self, plan: Install) -> String {
        for import in plan.imports {
            self.keyring.extend(import.tokens);
            self.servers.insert(import.name, import.server);
        }
        self.record = plan.record;
        plan.text.unwrap_or_default()
    }

    pub fn install(&mut self, text: &str) -> String {
        self.apply(self.plan(text).unwrap())
    }

    pub fn uninstall(&self, text: &str) -> Option<String> {
        plan_uninstall(Some(text), &self.setting(), &self.keyring).unwrap().text
    }
}

/// What a JSONC text means.
pub fn meaning(text: &str) -> Value {
    jsonc_parser::parse_to_serde_value(text.trim_start_matches(BOM), &Default::default()).unwrap()
}

const TYPICAL: &str = r#"{
  "theme": "dark",
  "mcpServers": {
    "github": {
      "command": "npx",
      "args": [
        "-y",
        "server-github"
      ],
      "env": {
        "GITHUB_TOKEN": "hunter22",
        "HOST": "example.com"
      },
      "timeout": 5
    },
    "db": { "command": "db", "args": ["--password=p\u00E4ss\/word"] },
    "remote": { "url": "https://example.com", "headers": { "Authorization": "Basic aHVudGVy" } }
  }
}
"#;

#[test]
fn a_typical_file() {
    let mut machine = Machine::default();
    let written = machine.install(TYPICAL);
    assert_eq!(
        written,
        r#"{
  "theme": "dark",
  "mcpServers": {
    "github": {
      "command": "/data/bin/mcp-tray",
      "args": [
        "connect",
        "github"
      ],
      "timeout": 5
    },
    "db": { "command": "/data/bin/mcp-tray", "args": ["connect", "db"] },
    "remote": { "url": "https://example.com", "headers": { "Authorization": "Basic aHVudGVy" } },
    "mini-cc": {
      "command": "/data/bin/mcp-tray",
      "args": ["connect", "mini-cc"]
    }
  }
}
"#
    );
    assert_eq!(machine.keyring[&SecretId::new("github", "GITHUB_TOKEN")], "hunter22");
    assert_eq!(machine.servers["db"].args, ["--password=${secret:ARGUMENT_1}"]);
    assert!(machine.plan(&written).unwrap().text.is_none());
    assert_eq!(machine.uninstall(&written).unwrap(), TYPICAL);
}

#[test]
fn nothing_kept_or_shown_holds_a_token() {
    let original = TYPICAL.replace("\"theme\"", "// \"OLD_TOKEN\": \"hunter11\"\n\"theme\"");
    let plan = Machine::default().plan(&original).unwrap();
    let backup =
        without_tokens(&original, &Machine::default().setting(), &Default::default()).unwrap();
    assert_eq!(
        meaning(&backup)["mcpServers"]["github"]["env"],
        json!({ "GITHUB_TOKEN": "[masked]", "HOST": "example.com" })
    );
    let kept = format!("{backup}{}{:?}", json!(plan.record), plan.entries);
    for token in ["hunter", "ss/word", "ss\\/word", "aHVudGVy"] {
        assert!(!kept.replace("--password", "").contains(token), "{token} in {kept}");
    }
}

#[test]
fn tokens_return_with_their_current_values() {
    let mut machine = Machine::default();
    let written = machine.install(TYPICAL);
    machine.keyring.insert(SecretId::new("github", "GITHUB_TOKEN"), "new\"one".into());
    assert_eq!(machine.uninstall(&written).unwrap(), TYPICAL.replace("hunter22", r#"new\"one"#));
}

#[test]
fn after_an_edit_only_our_entries_are_undone() {
    let edit = |text: &str| {
        let mut file = meaning(text);
        file["theme"] = json!("light");
        file["mcpServers"]["github"]["timeout"] = json!(9);
        file["mcpServers"]["added"] = json!({ "command": "new" });
        file
    };
    let mut machine = Machine { data_folder: Some("/data"), ..Machine::default() };
    let edited = edit(&machine.install(TYPICAL)).to_string();
    assert_eq!(meaning(&machine.uninstall(&edited).unwrap()), edit(TYPICAL));

    let installed_again = machine.install(&edited);
    assert_eq!(meaning(&machine.uninstall(&installed_again).unwrap()), edit(TYPICAL));
}

#[test]
fn without_a_keyring_tokens_stay_in_the_entry() {
    let mut machine = Machine { no_keyring: true, ..Machine::default() };
    let plan = machine.plan(TYPICAL).unwrap();
    assert!(plan.entries[1..3].iter().all(|entry| entry.note.as_ref().unwrap().contains("stays")));
    let written = machine.apply(plan);
    let servers = &meaning(&written)["mcpServers"];
    assert_eq!(servers["github"]["env"], json!({ "GITHUB_TOKEN": "hunter22" }));
    assert_eq!(servers["db"]["args"], json!(["connect", "db", "--", "db", "--password=päss/word"]));
    let kept = format!("{:?}{}", machine.servers, json!(machine.record));
    assert!(
        machine.keyring.is_empty() && !kept.contains("hunter") && !kept.contains("password"),
        "{kept}"
    );
    assert_eq!(machine.uninstall(&written).unwrap(), TYPICAL);
}

#[test]
fn tokens_that_had_to_stay_move_on_a_later_install() {
    let mut machine = Machine { no_keyring: true, ..Machine::default() };
    let first = machine.install(TYPICAL);
    machine.no_keyring = false;
    let second = machine.install(&first);
    assert!(
        !format!("{second}{}", json!(machine.record)).contains("hunter")
            && !second.contains("password"),
        "{second}"
    );
    assert_eq!(machine.uninstall(&second).unwrap(), TYPICAL);
}

#[test]
fn edits_to_a_routed_entry_are_taken_in_or_given_back() {
    let mut machine = Machine::default();
    let mut file = meaning(&machine.install(TYPICAL));
    file["mcpServers"]["github"] = json!({
        "command": "/old/home/mcp-tray",
        "args": ["connect", "github", "/a", "--token=hunter33"],
        "env": { "GITHUB_TOKEN": "rotated", "HOST": "other" },
    });
    let expected = json!({
        "command": "npx",
        "args": ["-y", "server-github", "/a", "--token=hunter33"],
        "env": { "GITHUB_TOKEN": "rotated", "HOST": "other" },
    });
    assert_eq!(
        meaning(&machine.uninstall(&file.to_string()).unwrap())["mcpServers"]["github"],
        expected
    );

    let mended = machine.install(&file.to_string());
    assert_eq!(
        meaning(&mended)["mcpServers"]["github"],
        json!({ "command": PROGRAM, "args": ["connect", "github"] })
    );
    assert_eq!(machine.keyring[&SecretId::new("github", "GITHUB_TOKEN")], "rotated");
    assert!(!format!("{:?}{}", machine.servers, json!(machine.record)).contains("hunter"));
    assert_eq!(meaning(&machine.uninstall(&mended).unwrap())["mcpServers"]["github"], expected);
}

#[test]
fn an_entry_that_was_routed_before_the_install_is_not_said_to_be_given_back() {
    let mut machine = Machine::default();
    let routed = machine.install(TYPICAL).replacen("\"db\"", r#""new": {"command": "x"}, "db""#, 1);
    machine.record = Record::default();
    let written = machine.install(&routed);
    let plan = plan_uninstall(Some(&written), &machine.setting(), &machine.keyring).unwrap();
    let restored =
        plan.entries.iter().filter(|it| it.action != EntryAction::Keep).map(|it| &*it.key);
    assert_eq!((Vec::from_iter(restored), plan.text.as_ref()), (vec!["new"], Some(&routed)));
}

#[test]
fn names_that_are_taken_stay_apart() {
    let mut machine = Machine::default();
    machine
        .servers
        .insert("github".into(), Server { command: "other".into(), ..Server::default() });
    let written = machine.install(r#"{"mcpServers":{"github":{"command":"a"},"mini-cc":{"command":"b"},"-x":{"command":"c"}}}"#);
    let leads_to = |key: &str| meaning(&written)["mcpServers"][key]["args"][1].clone();
    assert_eq!(
        ["github", "mini-cc", "-x", "mini-cc-mcp-tray"].map(leads_to),
        ["github-claude-desktop", "mini-cc-claude-desktop", "server", "mini-cc"]
    );
    assert_eq!(machine.servers["github"].command, "other");
}

#[test]
fn an_entry_that_the_client_put_back_keeps_its_name() {
    let mut machine = Machine::default();
    assert_eq!(machine.install(TYPICAL), machine.install(TYPICAL));
}

#[test]
fn missing_and_empty_files() {
    let mut machine = Machine::default();
    let written = machine.apply(plan_install(None, &machine.setting(), true).unwrap());
    assert_eq!(machine.uninstall(&written), None);
    for original in ["", " \n", "// none", "{}", "{\n}", r#"{"mcpServers":{}}"#, BOM] {
        let written = machine.install(original);
        assert_eq!(meaning(&written)["mcpServers"]["mini-cc"]["command"], PROGRAM, "{original}");
        assert_eq!(machine.uninstall(&written).unwrap(), original);
    }
}

#[test]
fn odd_entries_are_left_with_a_reason() {
    let odd = r#"{"mcpServers":{"a":7,"b":{"command":""},"c":{"command":"x","args":[1]},"d":{"command":"x","env":[]}}}"#;
    let plan = Machine::default().plan(odd).unwrap();
    assert!(
        plan.entries[1..]
            .iter()
            .all(|entry| entry.action == EntryAction::Skip && entry.note.is_some())
    );
    assert_eq!(plan.entries.len(), 5);
}

#[test]
fn faults_name_their_line() {
    for (text, expected) in [
        ("{\n\"a\": 1\n\"b\": 2}", "line 2"),
        ("{\n\n\"path\": \"C:\\Users\"}", "line 3"),
        ("\n[]", "line 2: expected an object"),
        ("{\"mcpServers\":\n[]}", "line 2: \"mcpServers\" must be an object"),
        ("{\"mcpServers\":{\"a\":{},\n\"a\":{}}}", "line 2: the key \"a\" stands twice"),
        (&format!("{{\"a\":{}{}}}", "[".repeat(128), "]".repeat(128)), "128 levels"),
    ] {
        let error = Machine::default().plan(text).err().unwrap();
        assert!(error.cause.contains(expected), "{error}");
    }
}

/// JSON in which `~` marks where space or a comment may stand, and `^` a trailing comma.
const SKELETON: &str = r#"~{~"mcpServers":{~"a":{~"env":{~"API_TOKEN":"hunter22"~,~"N":1~,~"B":"漢"~^~}~,~"command":"x"~,~"args":[~"--token"~,~"hunter33"~^~]~^~}~,~"b":{~"command":"y"~,~"env":{~"C":"d"~^~}~^~}~^~}~^~}~"#;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

    #[test]
    fn any_layout_keeps_its_comments_and_comes_back(
        gaps in prop::collection::vec(prop::sample::select(&["", "", " ", "\n  ", "\r\n\t", " /* c */", " // c\n", "\r\n// c\r\n "][..]), 64),
        commas in prop::collection::vec(any::<bool>(), 8),
        (bom, no_keyring, custom_folder) in any::<(bool, bool, bool)>(),
    ) {
        let (mut gaps, mut commas) = (gaps.into_iter(), commas.into_iter());
        let mut original = if bom { BOM.to_owned() } else { String::new() };
        for c in SKELETON.chars() {
            match c {
                '~' => original.push_str(gaps.next().unwrap()),
                '^' => original.extend(commas.next().unwrap().then_some(',')),
                c => original.push(c),
            }
        }
        let comments = |text: &str| Document::parse(text.trim_start_matches(BOM), Path::new(FILE)).unwrap().comments.len();

        let mut machine = Machine { no_keyring, data_folder: custom_folder.then_some("/data"), ..Machine::default() };
        let written = machine.install(&original);
        prop_assert!(!written.starts_with(BOM));
        prop_assert_eq!(written.contains("hunter"), no_keyring);
        prop_assert!(!json!(machine.record).to_string().contains("hunter"));
        prop_assert_eq!(comments(&written), comments(&original));
        prop_assert_eq!(&meaning(&written)["mcpServers"]["b"]["args"], &json!(["connect", "b"]));
        prop_assert_eq!(&machine.uninstall(&written).unwrap(), &original);

        let after_edit = machine.uninstall(&format!("{written} ")).unwrap();
        prop_assert_eq!(meaning(&after_edit), meaning(&original));
        prop_assert_eq!(comments(&after_edit), comments(&original));
    }
}
