use std::process::{Command, Stdio};

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    self, AtomEnum, ConfigureWindowAux as Geometry, ConnectionExt, ImageFormat, MapState,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use crate::{Daemon, eventually, until};

const RETURN_KEY: u8 = 36;

/// An X server with no window manager.
pub struct Display {
    pub name: String,
    x: RustConnection,
    _server: Daemon,
}

impl Display {
    pub fn start() -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-screen", "0", "2560x1600x24", "-nolisten", "tcp"]);
        let mut server = Daemon::start(xvfb.stdout(Stdio::piped()).stderr(Stdio::null()));
        let name = format!(":{}", server.first_line());
        Self { x: x11rb::connect(Some(&name)).unwrap().0, name, _server: server }
    }

    /// The window that is shown with this title.
    pub fn find(&self, title: &str) -> Option<u32> {
        let is_it = |&window: &u32| {
            let name = self.x.get_property(false, window, AtomEnum::WM_NAME, AtomEnum::ANY, 0, 64);
            let attributes = self.x.get_window_attributes(window).unwrap().reply();
            name.unwrap().reply().is_ok_and(|name| name.value == title.as_bytes())
                && attributes.is_ok_and(|it| it.map_state == MapState::VIEWABLE)
        };
        let tree = self.x.query_tree(self.x.setup().roots[0].root).unwrap().reply().unwrap();
        tree.children.into_iter().find(is_it)
    }

    pub fn size(&self, title: &str) -> Option<[u16; 2]> {
        let geometry = self.x.get_geometry(self.find(title)?).unwrap().reply().ok()?;
        Some([geometry.width, geometry.height])
    }

    /// What the window shows. WebKit's driver would wait for it to be painted again.
    pub fn png(&self, title: &str) -> Option<Vec<u8>> {
        let (window, [width, height]) = (self.find(title)?, self.size(title)?);
        let image = self.x.get_image(ImageFormat::Z_PIXMAP, window, 0, 0, width, height, !0);
        let pixels = image.ok()?.reply().ok()?.data;
        let rgb = Vec::from_iter(pixels.chunks(4).flat_map(|bgr| [bgr[2], bgr[1], bgr[0]]));
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, width.into(), height.into());
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header().and_then(|mut writer| writer.write_image_data(&rgb)).ok()?;
        Some(png)
    }

    pub fn resize(&self, title: &str, [width, height]: [u16; 2]) {
        self.configure(title, Geometry::new().width(u32::from(width)).height(u32::from(height)));
    }

    /// As a window manager does with a new window. Only then does GTK report its size.
    pub fn place(&self, title: &str) {
        self.configure(title, Geometry::new().x(20).y(20));
    }

    fn configure(&self, title: &str, geometry: Geometry) {
        let window = eventually(title, || self.find(title));
        self.x.configure_window(window, &geometry).unwrap().check().unwrap();
    }

    /// Does what a window manager does for the close button.
    pub fn close(&self, title: &str) {
        let atom = |name: &[u8]| self.x.intern_atom(false, name).unwrap().reply().unwrap().atom;
        let window = eventually(title, || self.find(title));
        let data = [atom(b"WM_DELETE_WINDOW"), 0, 0, 0, 0];
        let close = xproto::ClientMessageEvent::new(32, window, atom(b"WM_PROTOCOLS"), data);
        self.x
            .send_event(false, window, xproto::EventMask::NO_EVENT, close)
            .unwrap()
            .check()
            .unwrap();
        until("the window to close", || self.find(title).is_none());
    }

    /// Presses a mouse button at one point of a window, and lets go at the other.
    pub fn drag(&self, title: &str, button: u8, points: [[i16; 2]; 2]) {
        let window = self.find(title).unwrap();
        for ([x, y], kind) in
            points.into_iter().zip([xproto::BUTTON_PRESS_EVENT, xproto::BUTTON_RELEASE_EVENT])
        {
            self.x.warp_pointer(0u32, window, 0, 0, 0, 0, x, y).unwrap().check().unwrap();
            self.x.xtest_fake_input(kind, button, 0, 0, 0, 0, 0).unwrap().check().unwrap();
        }
    }

    /// Presses Return in a dialog until it has closed.
    pub fn accept(&self, title: &str) {
        let dialog = eventually(title, || self.find(title));
        let _ = self.x.set_input_focus(xproto::InputFocus::NONE, dialog, 0u32);
        until("the dialog to close", || {
            for kind in [xproto::KEY_PRESS_EVENT, xproto::KEY_RELEASE_EVENT] {
                self.x.xtest_fake_input(kind, RETURN_KEY, 0, 0, 0, 0, 0).unwrap().check().unwrap();
            }
            std::thread::sleep(std::time::Duration::from_millis(300));
            self.find(title).is_none()
        });
    }
}
