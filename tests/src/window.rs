use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::display::Display;
use crate::{Daemon, World, eventually, program, until};

const TITLE: &str = "MCP Tray";

/// The real app on an X server of its own, driven through WebKit's WebDriver.
pub struct Window {
    http: ureq::Agent,
    session: String,
    _driver: Daemon,
    display: Display,
}

impl Window {
    pub fn open(world: &World) -> Self {
        let display = Display::start();
        let port = crate::free_port();
        let mut driver = world.command("WebKitWebDriver");
        driver
            .arg(format!("--port={port}"))
            .env("DISPLAY", &display.name)
            .env("TAURI_WEBVIEW_AUTOMATION", "true");
        let driver = Daemon::start(
            driver.env("NO_AT_BRIDGE", "1").stdout(Stdio::null()).stderr(Stdio::null()),
        );
        until("WebDriver", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());

        let session = format!("http://127.0.0.1:{port}/session");
        let mut window = Self { http: crate::http(), session, _driver: driver, display };
        let app = json!({ "webkitgtk:browserOptions": { "binary": program("mcp-tray-app"), "args": [] } });
        let opened = window.post("", json!({ "capabilities": { "alwaysMatch": app } })).unwrap();
        window.session = format!("{}/{}", window.session, opened["sessionId"].as_str().unwrap());
        window
    }

    fn post(&self, path: &str, body: Value) -> Result<Value, String> {
        let sent = self.http.post(format!("{}{path}", self.session)).send_json(body);
        let mut answer: Value = sent
            .and_then(|mut response| response.body_mut().read_json())
            .map_err(|error| error.to_string())?;
        if answer["value"]["error"].is_string() {
            Err(answer.to_string())
        } else {
            Ok(answer["value"].take())
        }
    }

    /// Null if it throws, as it may while the page is not ready.
    pub fn script(&self, script: &str) -> Value {
        self.post("/execute/sync", json!({ "script": script, "args": [] })).unwrap_or_default()
    }

    /// The text of everything that `selector` matches.
    pub fn text(&self, selector: &str) -> String {
        let script = format!(
            "return [...document.querySelectorAll({})].map((e) => e.innerText).join('\\n')",
            json!(selector)
        );
        eventually("the page", || self.script(&script).as_str().map(String::from))
    }

    #[track_caller]
    pub fn shows(&self, selector: &str, text: &str) {
        let mut last = String::new();
        until(&format!("{text:?} in {selector}"), || {
            let shown = self.text(selector);
            if shown != last && !shown.contains(text) {
                println!("{selector} shows {shown:?}");
            }
            last = shown;
            last.contains(text)
        });
    }

    #[track_caller]
    fn act(&self, xpath: &str, action: &str, body: Value) {
        eventually(xpath, || {
            let found = self.post("/element", json!({ "using": "xpath", "value": xpath })).ok()?;
            let element = found.as_object()?.values().next()?.as_str()?;
            self.post(&format!("/element/{element}/{action}"), body.clone()).ok()
        });
    }

    #[track_caller]
    pub fn press(&self, label: &str) {
        self.click(&format!(
            "//button[(normalize-space()='{label}' or @title='{label}') and not(@disabled)]"
        ));
    }

    /// Tries again if the page moved the element from under the pointer.
    #[track_caller]
    pub fn click(&self, xpath: &str) {
        let watch = format!(
            "window.wasMissed = false;
            addEventListener('pointerdown', ({{ target, button }}) => {{
                const wanted = document.evaluate({}, document).iterateNext();
                window.wasMissed = button === 0 && !wanted?.contains(target);
            }}, {{ capture: true, once: true }})",
            json!(xpath)
        );
        until(xpath, || {
            self.script(&watch);
            self.act(xpath, "click", json!({}));
            self.script("return window.wasMissed") != true
        });
    }

    #[track_caller]
    pub fn type_into(&self, label: &str, keys: &str) {
        self.type_in(&format!("//*[@aria-label='{label}']"), keys);
    }

    #[track_caller]
    pub fn type_in(&self, xpath: &str, keys: &str) {
        self.act(xpath, "value", json!({ "text": keys }));
    }

    /// The XPath of the control that a visible label is for.
    pub fn labelled(label: &str) -> String {
        format!("//*[@id=//label[.='{label}']/@for]")
    }

    /// Opens the palette by its shortcut, and runs the first command that `words` find.
    pub fn command(&self, words: &str) {
        self.type_in("//nav//button", "\u{e009}k");
        self.type_into("Command", words);
        until("a command", || self.text("#commands [role=option]").trim().contains('\n'));
        self.type_into("Command", "\u{e007}");
    }

    /// Selects all, then types.
    pub fn replace_text(&self, label: &str, keys: &str) {
        self.click(&format!("//*[@aria-label='{label}']"));
        self.type_into(label, "\u{e009}a");
        self.type_into(label, keys);
    }

    /// Picks from the menu that is open.
    #[track_caller]
    pub fn choose(&self, label: &str) {
        self.click(&format!("//*[@role='menuitem'][normalize-space()='{label}']"));
    }

    /// `from` and `to` are scripts that give elements.
    pub fn drag(&self, from: &str, to: &str) {
        self.use_mouse(1, from, to);
    }

    pub fn right_click(&self, element: &str) {
        self.use_mouse(3, element, element);
    }

    /// WebKit's driver never lets go of the right button, so this goes through X.
    fn use_mouse(&self, button: u8, from: &str, to: &str) {
        let middle = |element: &str| {
            let found = format!(
                "const it = {element}.getBoundingClientRect(); return [it.x + it.width / 2, it.y + it.height / 2]"
            );
            [0, 1].map(|axis| self.script(&found)[axis].as_f64().unwrap() as i16)
        };
        self.display.drag(TITLE, button, [from, to].map(middle));
    }

    /// What axe-core finds serious or critical in the page as it is.
    pub fn accessibility_faults(&self) -> Value {
        let axe =
            std::fs::read_to_string(crate::repository().join("node_modules/axe-core/axe.min.js"));
        let script = axe.unwrap() + ";window.axe.run().then(({ violations }) => arguments[0](violations
            .filter((it) => ['serious', 'critical'].includes(it.impact))
            .map((it) => `${it.id}: ${it.nodes.slice(0, 3).map((node) => node.html.slice(0, 150))}`)))";
        self.post("/execute/async", json!({ "script": script, "args": [] })).unwrap()
    }

    pub fn screenshot(&self, file: &Path) {
        let painted =
            "const done = arguments[0]; requestAnimationFrame(() => setTimeout(done, 300))";
        self.post("/execute/async", json!({ "script": painted, "args": [] })).unwrap();
        self.save(file).unwrap();
    }

    fn save(&self, file: &Path) -> Option<()> {
        std::fs::create_dir_all(file.parent()?).ok()?;
        std::fs::write(file, self.display.png(TITLE)?).ok()
    }

    pub fn is_shown(&self) -> bool {
        self.display.find(TITLE).is_some()
    }

    pub fn size(&self) -> Option<[u16; 2]> {
        self.display.size(TITLE)
    }

    pub fn resize(&self, size: [u16; 2]) {
        self.display.resize(TITLE, size);
    }

    pub fn close(&self) {
        self.display.close(TITLE);
    }

    pub fn accept_dialog(&self, title: &str) {
        self.display.accept(title);
    }

    /// Starts the app a second time, which returns at once.
    pub fn launch_again(&self, world: &World) {
        assert!(
            world
                .command(program("mcp-tray-app"))
                .env("DISPLAY", &self.display.name)
                .output()
                .unwrap()
                .status
                .success()
        );
        self.display.place(TITLE);
    }
}

impl Drop for Window {
    /// A failed test leaves a picture in target/screenshots.
    fn drop(&mut self) {
        if let Some(test) = std::thread::current().name().filter(|_| std::thread::panicking()) {
            self.save(&crate::target().join(format!("screenshots/failed-{test}.png")));
        }
    }
}
