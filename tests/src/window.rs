use std::path::Path;
use std::process::{Command, Stdio};

use base64::Engine;
use serde_json::{Value, json};

use crate::{Daemon, PATIENCE, World, eventually, program, until};

/// The real app on an X server of its own, driven through WebKit's WebDriver.
pub struct Window {
    http: ureq::Agent,
    session: String,
    display: String,
    _driver: Daemon,
    _x_server: Daemon,
}

impl Window {
    pub fn open(world: &World) -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-screen", "0", "2560x1600x24", "-nolisten", "tcp"]);
        let mut x_server = Daemon::start(xvfb.stdout(Stdio::piped()).stderr(Stdio::null()));
        let display = format!(":{}", x_server.first_line());

        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut driver = world.command("WebKitWebDriver");
        driver
            .arg(format!("--port={port}"))
            .env("DISPLAY", &display)
            .env("TAURI_WEBVIEW_AUTOMATION", "true");
        let driver = Daemon::start(
            driver.env("NO_AT_BRIDGE", "1").stdout(Stdio::null()).stderr(Stdio::null()),
        );
        until("WebDriver", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());

        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .timeout_global(Some(PATIENCE));
        let session = format!("http://127.0.0.1:{port}/session");
        let mut window = Self {
            http: config.build().into(),
            session,
            display,
            _driver: driver,
            _x_server: x_server,
        };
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

    pub fn script(&self, script: &str) -> Value {
        self.post("/execute/sync", json!({ "script": script, "args": [] })).unwrap_or_default()
    }

    /// The text of everything that `selector` matches.
    pub fn text(&self, selector: &str) -> String {
        let script = format!(
            "return [...document.querySelectorAll({})].map((e) => e.innerText).join('\\n')",
            json!(selector)
        );
        self.script(&script).as_str().unwrap_or_default().to_owned()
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

    fn act(&self, xpath: &str, action: &str, body: Value) {
        eventually(xpath, || {
            let found = self.post("/element", json!({ "using": "xpath", "value": xpath })).ok()?;
            let element = found.as_object()?.values().next()?.as_str()?;
            self.post(&format!("/element/{element}/{action}"), body.clone()).ok()
        });
    }

    pub fn press(&self, label: &str) {
        self.click(&format!("//button[normalize-space()='{label}' and not(@disabled)]"));
    }

    pub fn click(&self, xpath: &str) {
        self.act(xpath, "click", json!({}));
    }

    pub fn type_into(&self, label: &str, keys: &str) {
        self.act(&format!("//*[@aria-label='{label}']"), "value", json!({ "text": keys }));
    }

    pub fn screenshot(&self, file: &Path) {
        let painted =
            "const done = arguments[0]; requestAnimationFrame(() => setTimeout(done, 300))";
        self.post("/execute/async", json!({ "script": painted, "args": [] })).unwrap();
        let answer: Value = self
            .http
            .get(format!("{}/screenshot", self.session))
            .call()
            .unwrap()
            .body_mut()
            .read_json()
            .unwrap();
        let png = base64::engine::general_purpose::STANDARD
            .decode(answer["value"].as_str().unwrap())
            .unwrap();
        std::fs::create_dir_all(file.parent().unwrap())
            .and_then(|()| std::fs::write(file, png))
            .unwrap();
    }

    /// The X windows that the app shows.
    fn shown(&self) -> Vec<u32> {
        use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, MapState};
        let (x, screen) = x11rb::connect(Some(&self.display)).unwrap();
        let root = x11rb::connection::Connection::setup(&x).roots[screen].root;
        let is_ours = |&window: &u32| {
            let title = x
                .get_property(false, window, AtomEnum::WM_NAME, AtomEnum::ANY, 0, 64)
                .unwrap()
                .reply();
            let attributes = x.get_window_attributes(window).unwrap().reply();
            title.is_ok_and(|title| title.value == b"MCP Tray")
                && attributes.is_ok_and(|it| it.map_state == MapState::VIEWABLE)
        };
        x.query_tree(root).unwrap().reply().unwrap().children.into_iter().filter(is_ours).collect()
    }

    pub fn is_shown(&self) -> bool {
        !self.shown().is_empty()
    }

    /// Does what a window manager does for the close button.
    pub fn close(&self) {
        use x11rb::protocol::xproto::{ClientMessageEvent, ConnectionExt, EventMask};
        let (x, _) = x11rb::connect(Some(&self.display)).unwrap();
        let atom =
            |name: &str| x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let window = eventually("the window", || self.shown().pop());
        let close = ClientMessageEvent::new(
            32,
            window,
            atom("WM_PROTOCOLS"),
            [atom("WM_DELETE_WINDOW"), 0, 0, 0, 0],
        );
        x.send_event(false, window, EventMask::NO_EVENT, close).unwrap().check().unwrap();
        until("the window to close", || !self.is_shown());
    }

    /// Starts the app a second time, which returns at once.
    pub fn launch_again(&self, world: &World) {
        assert!(
            world
                .command(program("mcp-tray-app"))
                .env("DISPLAY", &self.display)
                .output()
                .unwrap()
                .status
                .success()
        );
    }
}
