//! Settings, and the app as a citizen of the desktop.

use mcp_tray_tests::{Tray, Window, World, eventually, repository, until};
use serde_json::json;

#[test]
fn settings_change_config_toml_and_what_starts_at_login() {
    let world = World::with_keyring();
    let config =
        || std::fs::read_to_string(world.home.join(".mcp-tray/config.toml")).unwrap_or_default();
    let window = Window::open(&world);
    window.command("sett");
    window.shows("main", "This desktop shows no tray icons");
    let autostart = world.home.join(".config/autostart/MCP Tray.desktop");
    assert!(!autostart.exists());
    window.click(&Window::labelled("Start at login"));
    until("the entry", || {
        std::fs::read_to_string(&autostart).is_ok_and(|it| it.contains("mcp-tray-app --at-login"))
    });
    until("the box", || {
        window.script("return document.querySelector('.option input').checked") == true
    });
    window.click(&Window::labelled("Start at login"));
    until("the entry to go", || !autostart.exists());

    for (label, typed, written) in [
        ("Days to keep calls", "30\u{e007}", "keep_days = 30"),
        ("Your own patterns to mask", "ACME-\\d+\u{e004}", "ACME-"),
        ("Saved filters", "Slow ones=slower:1s\u{e004}", r#""Slow ones" = "slower:1s""#),
    ] {
        window.type_in(&Window::labelled(label), typed);
        until(written, || config().contains(written));
    }
    window.type_in(&Window::labelled("Processes in a run"), "000\u{e007}");
    window.shows("[aria-label=mini-cc]", "from 1 to 4096");
    window.type_into("Name of the token", "dify\u{e007}");
    window.shows(".snippet", "Bearer ");
    assert!(world.ok(&["token", "list"]).contains("dify"));
}

#[test]
fn every_setting_has_its_row() {
    let read = |file: &str| std::fs::read_to_string(repository().join(file)).unwrap();
    let (world, rows) = (World::bare(), read("ui/src/settings/sections.ts"));
    // Tokens and secrets have controls of their own.
    let apart = ["http.tokens", "otlp.secrets"];
    for section in ["mini-cc", "log", "otlp", "http", "network"] {
        let refusal = world.fails(&["set", &format!("{section}.nothing"), "1"], "invalid_input");
        let keys = Vec::from_iter(
            refusal.split('`').skip(3).step_by(2).map(|it| format!("{section}.{it}")),
        );
        assert!(keys.len() >= 3, "{refusal}");
        for key in keys {
            assert!(rows.contains(&format!("\"{key}\"")) || apart.contains(&&*key), "{key}");
        }
    }
}

#[test]
fn with_no_tray_host_a_closed_window_is_told_of_and_comes_back_at_its_size() {
    let world = World::with_keyring();
    let notices = world.bus().notifications();
    let window = Window::open(&world);
    let tray = Tray::find(world.bus());
    window.resize([900, 600]);
    until("the new size", || {
        window.script("return [innerWidth, innerHeight]") == json!([900, 600])
    });
    window.close();
    assert_eq!(
        eventually("a notification", || notices.try_recv().ok()),
        "MCP Tray is still running"
    );
    window.launch_again(&world);
    until("the same size", || window.size() == Some([900, 600]));

    let app = tray.pid();
    tray.click("Quit");
    until("the app to end", || !mcp_tray_tests::is_alive(app));
    let window = Window::open(&world);
    until("the same size", || window.size() == Some([900, 600]));
}

#[test]
fn the_window_and_the_tray_follow_the_system_into_chinese() {
    let mut world = World::with_keyring();
    world.env.push(("LANG".into(), "zh_CN.UTF-8".into()));
    let window = Window::open(&world);
    Tray::find(world.bus()).shows("暂无调用");
    window.press("运行示例调用");
    window.shows("main", "5050");
    assert_eq!(window.script("return document.documentElement.lang"), "zh-CN");
    assert_eq!(window.accessibility_faults(), json!([]));
}
