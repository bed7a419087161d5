//! Remote entries, and changes to one entry alone.

use api::{Code, EntryAction, Error, Share};
use serde_json::json;

use crate::format_tests::meaning;
use crate::tests::{Machine, PROGRAM};
use crate::{Only, Reach};

const REMOTE: &str = r#"{"mcpServers":{"a":{"type":"http","url":"https://a.test/mcp"}}}"#;

fn claude_code() -> Machine {
    Machine { client: Some("claude-code"), ..Machine::default() }
}

fn try_with(machine: &mut Machine, failure: Option<Code>) -> String {
    let outcome = failure.map_or(Ok(()), |code| Err(Error::new(code, "No.", "")));
    let remotes = machine.plan(REMOTE).unwrap().remotes;
    machine.reach = Some(Reach::Tried(
        Vec::from_iter(remotes.into_iter().map(|it| (it, outcome.clone()))).leak(),
    ));
    let written = machine.install(REMOTE);
    machine.reach = Some(Reach::Remembered);
    written
}

#[test]
fn a_remote_entry_is_routed_only_once_its_server_has_answered() {
    let entry = |text: &str| meaning("", text)["mcpServers"]["a"].take();
    for (code, is_saved) in [(Code::RemoteUnreachable, false), (Code::SignInRequired, true)] {
        let mut machine = claude_code();
        let written = try_with(&mut machine, Some(code));
        assert_eq!((entry(&written), machine.servers.contains_key("a")), (entry(REMOTE), is_saved));
        let again = machine.plan(&written).unwrap();
        assert!(again.text.is_none() && again.entries[0].action == EntryAction::Skip);

        let routed = json!({ "type": "stdio", "command": PROGRAM, "args": ["connect", "a"] });
        assert_eq!(entry(&try_with(&mut machine, None)), routed);
    }
    let untried = Machine { reach: Some(Reach::Tried(&[])), ..claude_code() }.install(REMOTE);
    assert_eq!(entry(&untried), entry(REMOTE));
}

#[test]
fn giving_a_server_leaves_a_new_entry_alone() {
    let share = Box::leak(Box::new(Share { server: "b".into(), has: true }));
    let written = Machine { only: Some(Only::Share(share)), ..claude_code() }.install(REMOTE);
    let servers = &meaning("", &written)["mcpServers"];
    assert_eq!((&servers["a"]["type"], &servers["b"]["args"][1]), (&json!("http"), &json!("b")));
}

#[test]
fn a_renamed_server_keeps_its_key_and_comes_back_byte_for_byte() {
    let original = r#"{"mcpServers":{"a":{"command":"x","env":{"API_KEY":"hunter22hunter22"}}}}"#;
    let mut machine = claude_code();
    let written = machine.install(original);
    machine.only = Some(Only::Rename { from: "a", to: "b" });
    let renamed = machine.install(&written);
    assert_eq!(meaning("", &renamed)["mcpServers"]["a"]["args"], json!(["connect", "b"]));
    machine.keyring = [(config::SecretId::new("b", "API_KEY"), "hunter22hunter22".into())].into();
    assert_eq!(machine.uninstall(&renamed).unwrap(), original);
}

const WITH_TOKEN: &str = r#"{"mcpServers":{"a":{"url":"https://a.test","headers":{"X-Api-Key":"hunter22hunter22","Tenant":"ours"}}}}"#;

#[test]
fn two_keys_for_one_address_stay_two_servers() {
    let entry = json!({ "url": "https://a.test" });
    let written = claude_code()
        .install(&json!({ "mcpServers": { "home": entry, "work": entry } }).to_string());
    let mut machine = claude_code();
    machine.install(&json!({ "mcpServers": { "home": entry } }).to_string());
    let later = machine.install(&json!({ "mcpServers": { "work": entry } }).to_string());
    for text in [written, later] {
        assert_eq!(meaning("", &text)["mcpServers"]["work"]["args"][1], "work");
    }
}

#[test]
fn a_token_comes_back_with_the_address_that_it_is_for() {
    let mut machine = claude_code();
    let written = machine.install(WITH_TOKEN);
    machine.servers.get_mut("a").unwrap().url = Some("https://b.test".into());
    assert_eq!(
        meaning("", &machine.uninstall(&written).unwrap()),
        meaning("", &WITH_TOKEN.replace("a.test", "b.test"))
    );
}

#[test]
fn headers_that_were_added_since_win_and_stand_once() {
    let mut machine = claude_code();
    let edited =
        machine.install(WITH_TOKEN).replacen(r#""a":{"#, r#""a":{"headers":{"Tenant":"new"},"#, 1);
    assert_eq!(
        meaning("", &machine.uninstall(&edited).unwrap()),
        meaning("", &WITH_TOKEN.replace("ours", "new"))
    );
}

#[test]
fn a_header_that_turns_out_to_be_a_secret_leaves_the_record() {
    let mut machine = claude_code();
    machine.install(WITH_TOKEN);
    assert!(machine.record.reclassify(&config::SecretId::new("a", "Tenant")));
    assert!(!json!(machine.record).to_string().contains("ours"));
}
