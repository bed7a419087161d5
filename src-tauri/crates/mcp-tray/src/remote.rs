//! Reaching the hub, which is started on demand.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::time::SystemTime;

use api::requests::{Ask, Request};
use api::{Code, Context, Error, Home, Result};
use ipc::{HubClient, Replies};
use serde::de::DeserializeOwned;
use upstream::Daemon;

/// All that the hub needs. Whatever else its starter has, tokens included, is not the hub's.
const HUB_VARIABLES: &[&str] = &[
    "HOME",
    "PATH",
    "USER",
    "SHELL",
    "TZ",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
    "SYSTEMROOT",
    "USERPROFILE",
    "TEMP",
];

#[derive(Clone)]
pub struct Remote {
    pub client: HubClient,
}

impl Remote {
    pub fn new() -> Result<Self> {
        Ok(Self { client: HubClient::current()? })
    }

    pub async fn ask<A: Ask>(&self, request: A) -> Result<A::Reply> {
        Ok(self.open(request.into()).await?.0)
    }

    pub async fn open<R: DeserializeOwned>(&self, request: Request) -> Result<(R, Replies<R>)> {
        refresh_program(&self.client.home)?;
        match self.client.open(request.clone()).await {
            Err(error) if matches!(error.code, Code::HubUnavailable | Code::HubOutdated) => {}
            answered => return answered,
        }
        let turn = take_turn(&self.client.home, "start.lock")?;
        if !self.client.is_running().await {
            self.start_hub()?;
        }
        drop(turn);
        self.client.open(request).await
    }

    /// Returns once the hub has reported that it listens, or why it cannot.
    fn start_hub(&self) -> Result<()> {
        let HubClient { home, caller } = &self.client;
        let (program, mut env) = (home.program(), caller.env.only(HUB_VARIABLES));
        env.set(Home::VARIABLE, home.root());
        let stderr = File::options().append(true).create(true).open(home.hub_log()).ok();
        let hub =
            Daemon { program: &program, args: &["hub", "run"], env, cwd: home.root(), stderr };
        let mut report = String::new();
        let _ = BufReader::new(hub.start().on_file("run", &program)?).read_line(&mut report);
        serde_json::from_str(&report).unwrap_or_else(|_| {
            let fix = format!("{} may say why.", home.hub_log().display());
            Err(Error::new(Code::HubUnavailable, "The MCP Tray hub ended as it started.", fix))
        })
    }
}

/// Waits for other programs that do the same thing, and keeps them waiting until it is dropped.
fn take_turn(home: &Home, lock: &str) -> Result<File> {
    let path = home.run().join(lock);
    let turn = files::open_private(&path).on_file("open", &path)?;
    turn.lock().on_file("lock", &path).map(|()| turn)
}

/// Keeps the data folder's copy of this program at least as new as this one. Clients and the hub
/// run that copy, so they work on when the app is moved or deleted.
fn refresh_program(home: &Home) -> Result<()> {
    let (copy, stamp) = (home.program(), home.program().with_file_name("version"));
    let built = |program: &std::path::Path| -> Option<SystemTime> {
        program.metadata().ok()?.modified().ok()
    };
    // If this program's own file has gone, a newer one has taken its place.
    let Some((own, own_time)) =
        std::env::current_exe().ok().and_then(|own| Some((own.clone(), built(&own)?)))
    else {
        return Ok(());
    };
    let is_current = || {
        let version = std::fs::read_to_string(&stamp)
            .ok()
            .and_then(|text| text.parse::<semver::Version>().ok());
        version.zip(built(&copy)) >= Some((api::version(), own_time))
    };
    if own == copy || is_current() {
        return Ok(());
    }
    let _turn = take_turn(home, "program.lock")?;
    if is_current() {
        return Ok(());
    }
    files::replace_program(&copy, |file| {
        let mut source = File::open(&own)?;
        std::io::copy(&mut source, file)?;
        file.set_permissions(source.metadata()?.permissions())?;
        file.set_modified(own_time).and_then(|()| file.sync_all())
    })?;
    files::replace(&stamp, api::version().to_string().as_bytes())
}
