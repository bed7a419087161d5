//! The hub's socket is a named pipe. Its default access list lets only its owner write to it.

use std::io;
use std::time::Duration;

use api::Home;
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};

use crate::{Link, Reader, Writer};

const ERROR_PIPE_BUSY: i32 = 231;

pub struct Listener {
    name: String,
    next: NamedPipeServer,
}

impl Listener {
    pub fn bind(home: &Home) -> io::Result<Self> {
        let name = pipe_name(home);
        let next = ServerOptions::new().first_pipe_instance(true).create(&name)?;
        Ok(Self { name, next })
    }

    pub async fn accept(&mut self) -> io::Result<Link> {
        self.next.connect().await?;
        let fresh = ServerOptions::new().create(&self.name)?;
        Ok(Link::over(std::mem::replace(&mut self.next, fresh)))
    }
}

pub async fn connect(home: &Home) -> io::Result<Link> {
    loop {
        match ClientOptions::new().open(pipe_name(home)) {
            // The hub is between two instances of the pipe.
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            opened => return opened.map(Link::over),
        }
    }
}

fn pipe_name(home: &Home) -> String {
    format!(r"\\.\pipe\mcp-tray-{}", home.key())
}

pub fn stdio() -> (Reader, Writer) {
    (Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()))
}
